/* function_index.h: the functions among an ELF file's symbols, in order of address.
 *
 * The agent names frames under its lock, where reading a large library's whole table would hold up
 * the program, so the index is made beforehand. It is the only part of stacks/ that allocates. The
 * files must outlive the index. A zeroed index is empty. */
#pragma once

#include "base/cursor.h"

struct function_index {
    struct indexed_function *functions;
    size_t count;
    struct bytes strings;
};

struct function_symbol {
    const char *name; /* borrowed from the file */
    uint64_t start, end;
};

/* Indexes the fullest table at hand: the `.symtab` of the separate `debug_file`, which may be
 * empty, else that of `file`, else its `.dynsym`. The index stays empty for a damaged file, or
 * without memory. */
void function_index_init(struct function_index *index, struct bytes file, struct bytes debug_file);
void function_index_deinit(struct function_index *index);
/* Finds the function that holds `vaddr`. Of several names for it, one without a leading underscore
 * comes first (`read`, not `__read`), then a global one (`raise`, not the weak `gsignal`), and then
 * the first in the alphabet. */
bool function_index_find(const struct function_index *index, uint64_t vaddr,
                         struct function_symbol *out);
