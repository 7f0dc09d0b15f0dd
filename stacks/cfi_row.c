#include "stacks/cfi_row.h"

#include "stacks/cfi_constants.h"

enum { REMEMBERED_LIMIT = 2 }; /* compilers use one */

struct machine {
    const struct cfi_entry *entry;
    struct cfi_row *row;
    struct cfi_rule initial[CFI_COLUMN_COUNT];
    struct cfi_row remembered[REMEMBERED_LIMIT];
    size_t remembered_count;
    bool in_cie;
};

static void set_rule(struct machine *m, uint64_t column, enum cfi_rule_kind kind, int32_t value)
{
    if (column < CFI_COLUMN_COUNT)
        m->row->columns[column] = (struct cfi_rule){(uint8_t)kind, 0, value};
}

static void restore(struct machine *m, uint64_t column)
{
    if (column < CFI_COLUMN_COUNT)
        m->row->columns[column] = m->initial[column];
}

static uint8_t read_register(struct cursor *c)
{
    uint64_t number = cursor_uleb(c);
    return number < UINT8_MAX ? (uint8_t)number : UINT8_MAX;
}

static int32_t read_factored(const struct machine *m, struct cursor *c, bool is_signed)
{
    return (int32_t)(cursor_leb(c, is_signed) * (uint64_t)m->entry->data_alignment);
}

/* Its position: from zero up in the FDE, from -1 down in the CIE. */
static int32_t skip_expression(const struct machine *m, struct cursor *c)
{
    int32_t pos = (int32_t)c->pos;
    cursor_take(c, cursor_uleb(c));
    return m->in_cie ? ~pos : pos;
}

struct cursor cfi_row_expression(const struct cfi_entry *entry, struct cfi_rule rule)
{
    struct cursor c = rule.value < 0 ? cursor_at(entry->initial_instructions, (uint32_t)~rule.value)
                                     : cursor_at(entry->instructions, (uint32_t)rule.value);
    return cursor_sub(&c, cursor_uleb(&c));
}

static bool change_column(struct machine *m, struct cursor *c, uint8_t op)
{
    uint8_t column = read_register(c);
    switch (op) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        set_rule(m, column, RULE_AT_OFFSET, read_factored(m, c, op == CFA_OFFSET_EXTENDED_SF));
        return true;
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        set_rule(m, column, RULE_IS_OFFSET, read_factored(m, c, op == CFA_VAL_OFFSET_SF));
        return true;
    case CFA_RESTORE_EXTENDED:
        restore(m, column);
        return true;
    case CFA_UNDEFINED:
    case CFA_SAME_VALUE:
        set_rule(m, column, op == CFA_UNDEFINED ? RULE_UNDEFINED : RULE_SAME, 0);
        return true;
    case CFA_REGISTER: {
        struct cfi_rule rule = {RULE_REGISTER, read_register(c)};
        if (column < CFI_COLUMN_COUNT)
            m->row->columns[column] = rule;
        return true;
    }
    case CFA_EXPRESSION:
    case CFA_VAL_EXPRESSION:
        set_rule(m, column, op == CFA_EXPRESSION ? RULE_AT_EXPRESSION : RULE_IS_EXPRESSION,
                 skip_expression(m, c));
        return true;
    default:
        return false;
    }
}

static bool change_row(struct machine *m, struct cursor *c, uint8_t op)
{
    struct cfi_rule *cfa = &m->row->cfa;
    switch (op >= CFA_OFFSET ? op & CFA_RESTORE : op) {
    case CFA_OFFSET:
        set_rule(m, op - CFA_OFFSET, RULE_AT_OFFSET, read_factored(m, c, false));
        return true;
    case CFA_RESTORE:
        restore(m, op - CFA_RESTORE);
        return true;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
        *cfa = (struct cfi_rule){RULE_REGISTER, read_register(c)};
        /* fall through */
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
        cfa->value = op >= CFA_DEF_CFA_SF ? read_factored(m, c, true) : (int32_t)cursor_uleb(c);
        return cfa->kind == RULE_REGISTER;
    case CFA_DEF_CFA_REGISTER:
        *cfa = (struct cfi_rule){RULE_REGISTER, read_register(c), cfa->value};
        return true;
    case CFA_DEF_CFA_EXPRESSION:
        *cfa = (struct cfi_rule){RULE_IS_EXPRESSION, 0, skip_expression(m, c)};
        return true;
    case CFA_REMEMBER_STATE:
        if (m->remembered_count == REMEMBERED_LIMIT)
            return false;
        m->remembered[m->remembered_count++] = *m->row;
        return true;
    case CFA_RESTORE_STATE:
        if (!m->remembered_count)
            return false;
        m->remembered[--m->remembered_count].start = m->row->start;
        *m->row = m->remembered[m->remembered_count];
        return true;
    case CFA_GNU_ARGS_SIZE:
        cursor_uleb(c);
        return true;
    case CFA_NOP:
    case CFA_AARCH64_NEGATE_RA_STATE: /* the walk strips every return address */
        return true;
    default:
        return change_column(m, c, op);
    }
}

static bool run(struct machine *m, struct bytes instructions, uint64_t vaddr)
{
    struct cursor c = cursor_at(instructions, 0);
    while (cursor_left(&c)) {
        uint8_t op = cursor_u8(&c);
        uint64_t distance = 0;
        if (op >= CFA_ADVANCE_LOC && op < CFA_OFFSET)
            distance = op - CFA_ADVANCE_LOC;
        else if (op >= CFA_ADVANCE_LOC1 && op <= CFA_ADVANCE_LOC4)
            distance = cursor_uint(&c, 1U << (op - CFA_ADVANCE_LOC1));
        else if (!change_row(m, &c, op))
            return false;

        uint64_t next = m->row->start + distance * m->entry->code_alignment;
        if (next > vaddr) {
            m->row->end = next < m->row->end ? next : m->row->end;
            break;
        }
        m->row->start = next;
    }
    return !c.failed;
}

bool cfi_row_at(const struct cfi_entry *entry, uint64_t vaddr, struct cfi_row *out)
{
    struct machine m; /* not zeroed, since it is large and this runs for every frame */
    m.entry = entry;
    m.row = out;
    m.remembered_count = 0;
    m.in_cie = true;
    *out = (struct cfi_row){entry->start, entry->end};
    memset(m.initial, 0, sizeof m.initial);
    if (!run(&m, entry->initial_instructions, vaddr))
        return false;
    memcpy(m.initial, out->columns, sizeof m.initial);
    m.in_cie = false;
    return run(&m, entry->instructions, vaddr) && out->cfa.kind != RULE_SAME &&
           entry->return_column < CFI_COLUMN_COUNT;
}
