/* line_table.h: copies a native line table without its dead sequences and repeated files. */
#pragma once

#include "dwarfgen/native/native.h"
#include "dwarfgen/native/tree.h"

struct line_table {
    uint64_t offset; /* in the output */
    uint32_t *files; /* the new number of each file, by its old one */
    size_t file_count;
};

/* Copies the table at `offset`, which `unit` uses, and adds to `files`. The result lives in the
 * arena. */
bool line_table_carry(struct tree *tree, struct native_unit *unit, uint64_t offset,
                      struct buffer *output, struct arena *arena, struct sources *files,
                      struct native_counts *counts, struct line_table *out);

static inline uint64_t line_table_file(const struct line_table *table, uint64_t number)
{
    return table && number < table->file_count ? table->files[number] : number;
}
