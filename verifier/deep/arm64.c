/* arm64.c: what arm64 instructions do, as far as stack frames are concerned. */
#include "verifier/deep/assembly.h"

#include <ctype.h>

#include "base/text.h"

enum { LINK_REGISTER = 30, SP = 31, WORD = 8 };

struct operand arm64_register(const char *word, size_t length)
{
    if (length == 2 && word[0] == 's' && word[1] == 'p')
        return (struct operand){.kind = OPERAND_REGISTER, .reg = SP};
    if (length < 2 || (word[0] != 'x' && word[0] != 'w') || !isdigit((unsigned char)word[1]))
        return (struct operand){0};
    unsigned long number = strtoul(word + 1, NULL, 10);
    enum operand_kind kind = word[0] == 'x' ? OPERAND_REGISTER : OPERAND_PART_REGISTER;
    return (struct operand){.kind = number < SP ? kind : OPERAND_OTHER, .reg = (uint8_t)number};
}

static enum deep_flow flow_of(const struct deep_assembly *line)
{
    if (assembly_is(line, " b br ret retaa retab "))
        return FLOW_JUMP;
    if (text_after(line->mnemonic, "b.") || assembly_is(line, " cbz cbnz tbz tbnz "))
        return FLOW_BRANCH;
    if (assembly_is(line, " bl blr "))
        return FLOW_CALL;
    if (assembly_is(line, " brk udf hlt "))
        return FLOW_TRAP;
    return text_equal(line->mnemonic, "nop") ? FLOW_FILLER : FLOW_NEXT;
}

/* The forms are [base, #offset], the same with "!" to keep that address, and [base], #offset to
 * move the base afterwards. */
static void interpret_transfer(const struct deep_assembly *line, struct instruction *out)
{
    bool is_load = line->mnemonic[0] == 'l';
    size_t count = assembly_is(line, " ldp stp ") ? 2 : 1;
    const struct operand *memory = &line->operands[count], *after = memory + 1;
    bool is_exact = memory->kind == OPERAND_MEMORY;
    bool moves_words = is_exact && (count == 2 || assembly_is(line, " ldr ldur str stur "));
    for (size_t i = 0; i < count; i++) {
        const struct operand *value = &line->operands[i];
        if (moves_words && value->kind == OPERAND_REGISTER)
            instruction_add(out, is_load ? EFFECT_LOAD : EFFECT_STORE, value->reg, memory->reg,
                            memory->number + (int64_t)i * WORD);
        else if (is_load)
            instruction_clobber(out, value);
    }
    if (is_exact && (memory->writes_back || after->kind == OPERAND_NUMBER))
        instruction_add(out, EFFECT_OFFSET, memory->reg, memory->reg,
                        memory->writes_back ? memory->number : after->number);
}

static int64_t shift_of(const struct operand *operand)
{
    return operand->kind == OPERAND_SHIFT ? operand->number & 63 : 0;
}

/* For an instruction whose first operand is a register. False if the result is unknown. */
static bool interpret_assignment(const struct deep_assembly *line, struct instruction *out)
{
    const struct operand *target = &line->operands[0], *a = target + 1, *b = target + 2;
    bool is_whole = target->kind == OPERAND_REGISTER, is_move = text_equal(line->mnemonic, "mov");
    bool is_add = text_equal(line->mnemonic, "add");
    bool is_sum = is_whole && (is_add || text_equal(line->mnemonic, "sub"));
    if (is_move && a->kind == OPERAND_NUMBER && (is_whole || a->number >= 0)) {
        instruction_add(out, EFFECT_CONSTANT, target->reg, 0, a->number);
    } else if (is_move && is_whole && a->kind == OPERAND_REGISTER) {
        instruction_add(out, EFFECT_OFFSET, target->reg, a->reg, 0);
    } else if (text_equal(line->mnemonic, "movk") && a->kind == OPERAND_NUMBER) {
        instruction_add(out, EFFECT_HALFWORD, target->reg, (uint8_t)shift_of(b), a->number);
    } else if (is_sum && a->kind == OPERAND_REGISTER && b->kind == OPERAND_NUMBER) {
        uint64_t amount = (uint64_t)b->number << shift_of(b + 1);
        instruction_add(out, EFFECT_OFFSET, target->reg, a->reg,
                        (int64_t)(is_add ? amount : -amount));
    } else if (is_sum && a->kind == OPERAND_REGISTER && b->kind == OPERAND_REGISTER &&
               line->count == 3) {
        instruction_add_pair(out, is_add ? EFFECT_ADD : EFFECT_SUBTRACT, target->reg, a->reg,
                             b->reg);
    } else {
        return false;
    }
    return true;
}

void arm64_interpret(const struct deep_assembly *line, struct instruction *out)
{
    static const char *const atomics[] = {"ldadd", "ldclr", "ldeor", "ldset", "swp"};
    const struct operand *first = &line->operands[0];
    out->flow = flow_of(line);
    if (out->flow != FLOW_NEXT) {
        instruction_aim(out, line, 0);
        if (out->flow == FLOW_CALL)
            instruction_add(out, EFFECT_CLOBBER, LINK_REGISTER, 0, 0);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(atomics); i++) {
        if (text_after(line->mnemonic, atomics[i])) {
            instruction_clobber(out, first + 1);
            return;
        }
    }
    if (text_after(line->mnemonic, "ld") || text_after(line->mnemonic, "st"))
        interpret_transfer(line, out);
    else if (first->kind != OPERAND_REGISTER && first->kind != OPERAND_PART_REGISTER)
        return;
    else if (!interpret_assignment(line, out) && !assembly_is(line, " cmp cmn tst ccmp ccmn "))
        instruction_clobber(out, first);
}
