#include "stacks/cfi_apply.h"

#include "stacks/cfi_constants.h"

enum { EXPRESSION_DEPTH_LIMIT = 8 };

struct evaluation {
    const struct address_space *space;
    const struct cfi_entry *entry;
    const struct registers *registers;
    uint64_t cfa;
};

static bool read_register(const struct evaluation *e, unsigned number, uint64_t *out)
{
    if (e->space->arch == ARCH_X64 && number == X64_PC_COLUMN)
        *out = e->registers->pc;
    else if (registers_know(e->registers, number))
        *out = e->registers->values[number];
    else
        return false;
    return true;
}

/* The operations that take nothing from the stack. */
static bool read_operand(const struct evaluation *e, struct cursor *c, uint8_t op, uint64_t *out)
{
    if (op >= EXPR_LIT0 && op <= EXPR_LIT31) {
        *out = op - EXPR_LIT0;
    } else if (op >= EXPR_CONST1U && op <= EXPR_CONST8S) {
        size_t size = 1U << (op - EXPR_CONST1U) / 2;
        *out = op & 1 ? (uint64_t)cursor_int(c, size) : cursor_uint(c, size);
    } else if (op == EXPR_CONSTU || op == EXPR_CONSTS) {
        *out = cursor_leb(c, op == EXPR_CONSTS);
    } else if (op >= EXPR_BREG0 && op <= EXPR_BREG31 && read_register(e, op - EXPR_BREG0, out)) {
        *out += (uint64_t)cursor_sleb(c);
    } else {
        return false;
    }
    return true;
}

static bool combine(uint8_t op, uint64_t *left, uint64_t right)
{
    switch (op) {
    case EXPR_AND:
        *left &= right;
        return true;
    case EXPR_MINUS:
        *left -= right;
        return true;
    case EXPR_MUL:
        *left *= right;
        return true;
    case EXPR_PLUS:
        *left += right;
        return true;
    case EXPR_SHL:
        *left <<= right & 63;
        return true;
    case EXPR_GE:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

/* What linkers, glibc and OpenSSL use of DWARF's expressions. It has no branches, so it ends. */
static bool evaluate(const struct evaluation *e, struct cfi_rule rule, uint64_t *out)
{
    struct cursor c = cfi_row_expression(e->entry, rule);
    uint64_t stack[EXPRESSION_DEPTH_LIMIT] = {e->cfa};
    size_t depth = 1;
    while (cursor_left(&c)) {
        uint8_t op = cursor_u8(&c);
        if (depth && op == EXPR_DEREF) {
            if (!address_space_word(e->space, stack[depth - 1], &stack[depth - 1]))
                return false;
        } else if (depth && op == EXPR_PLUS_UCONST) {
            stack[depth - 1] += cursor_uleb(&c);
        } else if ((depth && op == EXPR_DROP) ||
                   (depth > 1 && combine(op, &stack[depth - 2], stack[depth - 1]))) {
            depth--;
        } else if (depth == EXPRESSION_DEPTH_LIMIT || !read_operand(e, &c, op, &stack[depth++])) {
            return false;
        }
    }
    if (depth)
        *out = stack[depth - 1];
    return depth && !c.failed;
}

static bool follow(const struct evaluation *e, struct cfi_rule rule, unsigned column, uint64_t *out)
{
    switch (rule.kind) {
    case RULE_SAME:
        return read_register(e, column, out);
    case RULE_AT_OFFSET:
        return address_space_word(e->space, e->cfa + (uint64_t)rule.value, out);
    case RULE_IS_OFFSET:
        *out = e->cfa + (uint64_t)rule.value;
        return true;
    case RULE_REGISTER:
        if (!read_register(e, rule.number, out))
            return false;
        *out += (uint64_t)rule.value;
        return true;
    case RULE_AT_EXPRESSION:
        return evaluate(e, rule, out) && address_space_word(e->space, *out, out);
    case RULE_IS_EXPRESSION:
        return evaluate(e, rule, out);
    default:
        return false;
    }
}

bool cfi_apply(const struct address_space *space, const struct cfi_entry *entry,
               const struct cfi_row *row, const struct registers *registers, struct registers *out)
{
    struct evaluation e = {space, entry, registers};
    uint64_t value;
    if (!follow(&e, row->cfa, 0, &value))
        return false;
    e.cfa = value;
    *out = *registers;
    out->known &= preserved_registers_of(space->arch);
    registers_set(out, stack_pointer_of(space->arch), e.cfa);

    for (unsigned column = 0; column < register_count_of(space->arch); column++) {
        if (row->columns[column].kind == RULE_SAME || column == entry->return_column)
            continue;
        out->known &= ~(1U << column);
        if (follow(&e, row->columns[column], column, &value))
            registers_set(out, column, value);
    }
    struct cfi_rule rule = row->columns[entry->return_column];
    if (entry->return_column == ARM64_PC_COLUMN && row->columns[ARM64_LR].kind == RULE_SAME)
        out->known |= registers->known & 1U << ARM64_LR;
    out->pc = 0;
    return rule.kind == RULE_UNDEFINED || follow(&e, rule, entry->return_column, &out->pc);
}
