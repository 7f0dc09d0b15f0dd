/* cfi_row.h: runs call frame instructions to the rules for one address (DWARF 5, 6.4.2). */
#pragma once

#include "stacks/cfi_entry.h"
#include "stacks/registers.h"

enum { CFI_COLUMN_COUNT = REGISTER_COUNT + 1 }; /* higher ones hold no integer register */

enum cfi_rule_kind {
    RULE_SAME,
    RULE_UNDEFINED,
    RULE_AT_OFFSET,     /* in memory, at the CFA plus `value` */
    RULE_IS_OFFSET,     /* that sum itself */
    RULE_REGISTER,      /* register `number` plus `value` */
    RULE_AT_EXPRESSION, /* `value` is where the expression lies; see cfi_row_expression */
    RULE_IS_EXPRESSION,
};

struct cfi_rule {
    uint8_t kind, number;
    int32_t value;
};

struct cfi_row {
    uint64_t start, end;
    struct cfi_rule cfa; /* RULE_REGISTER or RULE_IS_EXPRESSION */
    struct cfi_rule columns[CFI_COLUMN_COUNT];
};

bool cfi_row_at(const struct cfi_entry *entry, uint64_t vaddr, struct cfi_row *out);
struct cursor cfi_row_expression(const struct cfi_entry *entry, struct cfi_rule rule);
