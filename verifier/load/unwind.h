/* unwind.h: the records of `.debug_frame` or `.eh_frame`, and the rows that they work out to. */
#pragma once

#include "verifier/audit.h"
#include "verifier/registers.h"

struct unwind_record {
    struct extent extent;
    struct Dwarf_Fde_s *handle;
};

/* Safe to close while zeroed. */
struct unwind_table {
    VEC(struct unwind_record) records; /* live ones, by address */
    struct unwind_source *source;
};

enum recovery {
    RECOVERY_UNCHECKED, /* undefined, or by a rule that managed code has no need for */
    RECOVERY_SAME,      /* the register still has the caller's value */
    RECOVERY_SAVED,     /* that value is at an offset from the frame's address */
};

struct unwind_row {
    uint64_t vaddr; /* where it takes effect */
    /* The frame's address is a register plus an offset, or else an expression. */
    bool has_base;
    uint32_t base;
    int64_t offset;
    struct {
        enum recovery how;
        int32_t offset;
    } registers[GENERAL_REGISTER_LIMIT];
};

struct unwind_rows {
    struct unwind_row *items; /* by address */
    size_t count, capacity;
};

/* A section that is absent gives an empty table. So does one that is malformed, with a finding. */
void unwind_open_debug_frame(struct unwind_table *table, struct audit *audit);
void unwind_open_eh_frame(struct unwind_table *table, struct audit *audit);
void unwind_close(struct unwind_table *table);

/* The record that holds `vaddr`, or NULL. */
const struct unwind_record *unwind_find(const struct unwind_table *table, uint64_t vaddr);
/* Replaces the contents of `out`. False, after a finding, if the record is malformed. */
bool unwind_read_rows(const struct unwind_table *table, const struct unwind_record *record,
                      struct unwind_rows *out);
