#include "verifier/deep/assembly.h"

#include <ctype.h>

#include "base/text.h"

typedef struct operand register_reader(const char *word, size_t length);

static const char *skip_blanks(const char *p)
{
    while (*p == ' ' || *p == '\t')
        p++;
    return p;
}

static size_t word_length(const char *p)
{
    size_t length = 0;
    while (isalnum((unsigned char)p[length]))
        length++;
    return length;
}

/* Reads "12", "#-0x10" or "- 8", and moves `*p` past it. */
static bool read_number(const char **p, int64_t *out)
{
    const char *q = *p + (**p == '#');
    bool is_negative = *q == '-';
    q = skip_blanks(q + (is_negative || *q == '+'));
    if (!isdigit((unsigned char)*q))
        return false;
    uint64_t magnitude = strtoull(q, (char **)p, 0);
    *out = (int64_t)(is_negative ? -magnitude : magnitude);
    return true;
}

/* `p` is just inside "[rbp - 8]" or "[sp, #-16]!". */
static struct operand read_memory(const char *p, register_reader *read_register)
{
    size_t length = word_length(p);
    struct operand memory = read_register(p, length);
    p += length;
    p = skip_blanks(p + (*p == ','));
    read_number(&p, &memory.number);
    if (memory.kind != OPERAND_REGISTER || *p != ']')
        return (struct operand){0};
    memory.kind = OPERAND_MEMORY;
    memory.writes_back = p[1] == '!';
    return memory;
}

static struct operand read_operand(const char *p, const char *end, register_reader *read_register)
{
    const char *bracket = memchr(p, '[', (size_t)(end - p));
    if (bracket) {
        bool is_whole_word = bracket == p || text_after(p, "qword ptr [");
        return is_whole_word ? read_memory(bracket + 1, read_register) : (struct operand){0};
    }
    const char *shift = text_after(p, "lsl ");
    struct operand number = {.kind = shift ? OPERAND_SHIFT : OPERAND_NUMBER};
    const char *digits = shift ? shift : p;
    return read_number(&digits, &number.number) ? number : read_register(p, word_length(p));
}

static const char *operand_end(const char *p)
{
    for (int depth = 0; *p && (*p != ',' || depth); p++)
        depth += (*p == '[' || *p == '{') - (*p == ']' || *p == '}');
    return p;
}

struct instruction instruction_from_text(enum arch arch, const char *text, size_t size)
{
    struct deep_assembly line = {0};
    const char *p = skip_blanks(text);
    size_t length = strcspn(p, " \t\n");
    memcpy(line.mnemonic, p, length < sizeof line.mnemonic ? length : sizeof line.mnemonic - 1);
    for (p = skip_blanks(p + length); *p && line.count < COUNT_OF(line.operands); line.count++) {
        const char *end = operand_end(p);
        line.operands[line.count] =
            read_operand(p, end, arch == ARCH_X64 ? x64_register : arm64_register);
        p = skip_blanks(end + (*end == ','));
    }

    struct instruction instruction = {.size = (uint8_t)size};
    if (arch == ARCH_X64)
        x64_interpret(&line, &instruction);
    else
        arm64_interpret(&line, &instruction);
    return instruction;
}

bool assembly_is(const struct deep_assembly *line, const char *words)
{
    size_t length = strlen(line->mnemonic);
    for (const char *p = words; length && (p = strstr(p + 1, line->mnemonic));)
        if (p[-1] == ' ' && p[length] == ' ')
            return true;
    return false;
}

static void add_effect(struct instruction *instruction, struct effect effect)
{
    for (size_t i = 0; i < EFFECT_LIMIT; i++) {
        if (instruction->effects[i].kind == EFFECT_NONE) {
            instruction->effects[i] = effect;
            return;
        }
    }
}

void instruction_add(struct instruction *instruction, enum effect_kind kind, uint8_t reg,
                     uint8_t base, int64_t amount)
{
    if (amount != (int32_t)amount)
        kind = kind == EFFECT_STORE ? EFFECT_NONE : EFFECT_CLOBBER;
    add_effect(instruction, (struct effect){kind, reg, base, base, (int32_t)amount});
}

void instruction_add_pair(struct instruction *instruction, enum effect_kind kind, uint8_t reg,
                          uint8_t base, uint8_t other)
{
    add_effect(instruction, (struct effect){kind, reg, base, other, 0});
}

void instruction_clobber(struct instruction *instruction, const struct operand *operand)
{
    if (operand->kind == OPERAND_REGISTER || operand->kind == OPERAND_PART_REGISTER)
        instruction_add(instruction, EFFECT_CLOBBER, operand->reg, 0, 0);
}

void instruction_aim(struct instruction *instruction, const struct deep_assembly *line, int origin)
{
    const struct operand *last = &line->operands[line->count ? line->count - 1 : 0];
    instruction->has_target = last->kind == OPERAND_NUMBER && last->number > INT32_MIN &&
                              last->number < INT32_MAX - origin;
    instruction->target = instruction->has_target ? (int32_t)last->number + origin : 0;
}
