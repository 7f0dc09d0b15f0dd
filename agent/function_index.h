/* function_index.h: the functions in an ELF file's symbols, in order of address.
 *
 * Frames are named under the agent's lock, where reading a large library's whole table would hold
 * up the program. The file must outlive the index. A zeroed one is empty. */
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

/* From .symtab, or else .dynsym. It stays empty for a damaged file, or without memory. */
void function_index_init(struct function_index *index, struct bytes file);
void function_index_deinit(struct function_index *index);
/* Of several names for the function, it gives the one with the fewest leading underscores. */
bool function_index_find(const struct function_index *index, uint64_t vaddr,
                         struct function_symbol *out);
