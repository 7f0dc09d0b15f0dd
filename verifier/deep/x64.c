/* x64.c: what x64 instructions do, as far as stack frames are concerned. */
#include "verifier/deep/assembly.h"

#include <ctype.h>

#include "base/text.h"

enum { RBP = 6, RSP = 7, WORD = 8 };

struct operand x64_register(const char *word, size_t length)
{
    static const char names[8][4][4] = {
        {"rax", "eax", "ax", "al"},  {"rdx", "edx", "dx", "dl"},  {"rcx", "ecx", "cx", "cl"},
        {"rbx", "ebx", "bx", "bl"},  {"rsi", "esi", "si", "sil"}, {"rdi", "edi", "di", "dil"},
        {"rbp", "ebp", "bp", "bpl"}, {"rsp", "esp", "sp", "spl"},
    };
    if (length >= 2 && word[0] == 'r' && isdigit((unsigned char)word[1])) {
        char *suffix;
        unsigned long number = strtoul(word + 1, &suffix, 10);
        enum operand_kind kind = suffix == word + length ? OPERAND_REGISTER : OPERAND_PART_REGISTER;
        return (struct operand){.kind = number < 16 ? kind : OPERAND_OTHER, .reg = (uint8_t)number};
    }
    char name[4] = {0};
    if (length >= sizeof name)
        return (struct operand){0};
    memcpy(name, word, length);
    for (size_t width = 0; width < COUNT_OF(names[0]); width++)
        for (size_t reg = 0; reg < COUNT_OF(names); reg++)
            if (memcmp(name, names[reg][width], sizeof name) == 0)
                return (struct operand){.kind = width ? OPERAND_PART_REGISTER : OPERAND_REGISTER,
                                        .reg = (uint8_t)reg};
    return (struct operand){0};
}

static enum deep_flow flow_of(const struct deep_assembly *line)
{
    if (assembly_is(line, " jmp ret "))
        return FLOW_JUMP;
    if (line->mnemonic[0] == 'j')
        return FLOW_BRANCH;
    if (assembly_is(line, " int3 ud2 hlt "))
        return FLOW_TRAP;
    if (text_equal(line->mnemonic, "call"))
        return FLOW_CALL;
    return text_equal(line->mnemonic, "nop") ? FLOW_FILLER : FLOW_NEXT;
}

static void pop(struct instruction *out, const struct operand *target)
{
    if (target->kind == OPERAND_REGISTER)
        instruction_add(out, EFFECT_LOAD, target->reg, RSP, 0);
    instruction_add(out, EFFECT_OFFSET, RSP, RSP, WORD);
}

/* For an instruction whose first operand is a whole register. False if the result is unknown. */
static bool interpret_assignment(const struct deep_assembly *line, struct instruction *out)
{
    uint8_t reg = line->operands[0].reg;
    const struct operand *source = &line->operands[1];
    bool is_move = text_equal(line->mnemonic, "mov"), is_add = text_equal(line->mnemonic, "add");
    bool is_sum = is_add || text_equal(line->mnemonic, "sub");
    if (is_move && source->kind == OPERAND_REGISTER)
        instruction_add(out, EFFECT_OFFSET, reg, source->reg, 0);
    else if (is_move && source->kind == OPERAND_MEMORY)
        instruction_add(out, EFFECT_LOAD, reg, source->reg, source->number);
    else if (source->kind == OPERAND_MEMORY && text_equal(line->mnemonic, "lea"))
        instruction_add(out, EFFECT_OFFSET, reg, source->reg, source->number);
    else if (is_sum && source->kind == OPERAND_NUMBER)
        instruction_add(out, EFFECT_OFFSET, reg, reg, is_add ? source->number : -source->number);
    else
        return false;
    return true;
}

void x64_interpret(const struct deep_assembly *line, struct instruction *out)
{
    const struct operand *first = &line->operands[0], *second = &line->operands[1];
    out->flow = flow_of(line);
    if (out->flow != FLOW_NEXT) {
        if (!text_equal(line->mnemonic, "ret"))
            instruction_aim(out, line, out->size);
    } else if (text_equal(line->mnemonic, "push")) {
        if (first->kind == OPERAND_REGISTER)
            instruction_add(out, EFFECT_STORE, first->reg, RSP, -WORD);
        instruction_add(out, EFFECT_OFFSET, RSP, RSP, -WORD);
    } else if (text_equal(line->mnemonic, "pop")) {
        pop(out, first);
    } else if (text_equal(line->mnemonic, "leave")) {
        instruction_add(out, EFFECT_OFFSET, RSP, RBP, 0);
        pop(out, &(struct operand){.kind = OPERAND_REGISTER, .reg = RBP});
    } else if (first->kind == OPERAND_MEMORY && second->kind == OPERAND_REGISTER &&
               text_equal(line->mnemonic, "mov")) {
        instruction_add(out, EFFECT_STORE, second->reg, first->reg, first->number);
    } else if (first->kind != OPERAND_REGISTER || !interpret_assignment(line, out)) {
        bool reads_only = assembly_is(line, " cmp test bt mul div idiv ") ||
                          (line->count == 1 && text_equal(line->mnemonic, "imul"));
        if (!reads_only)
            instruction_clobber(out, first);
        if (assembly_is(line, " xchg xadd mulx "))
            instruction_clobber(out, second);
    }
}
