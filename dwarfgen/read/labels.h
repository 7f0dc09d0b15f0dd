/* labels.h: the linker's symbols, sorted by what the repair wants of them.
 *
 * Their names are most of a symbol file, and lie in no order. Their memory is handed back as soon
 * as they are copied to the output, so no pass may look at the name of a label's `symbol`. Starts
 * zeroed. */
#pragma once

#include "base/map.h"
#include "image/image.h"
#include "metadata/catalog.h"

struct code_label {
    uint64_t vaddr;
    const struct symbol *symbol;
    const struct managed_method *identity; /* or NULL */
};

struct table_label {
    uint64_t vaddr;
    const struct symbol *symbol;
    const char *name;       /* of the type: in C#, or else mangled */
    const char *array_name; /* the mangled one, if it is an array; or NULL */
    Elf64_Section section;
};

struct labels {
    VEC(struct code_label) code;           /* by address, then in the file's order */
    VEC(struct table_label) method_tables; /* likewise */
    VEC(const struct symbol *) rest; /* in the file's order, without the compiler's bookkeeping */
    symbol_list
        others; /* to look names up in: copies of all but methods, MethodTables and statics */
    symbol_list plain_statics; /* copies of the `__NONGCSTATICS` symbols, named by their type */
    VEC(const char *) initialized_types; /* the mangled names of those with a static constructor */
    struct intmap resumed;               /* see labels_is_resumed */
    /* Where each method's constants and switch tables end, if their symbol has a size. */
    struct intmap constant_ends;
    struct arena arena;
};

/* For each step of a walk through the names of `code` or `method_tables`: has those that come soon
 * fetched, each of which would otherwise be a wait for memory. */
#define labels_fetch_ahead(labels, label)                                                          \
    do {                                                                                           \
        if (vec_last(labels) - (label) > 16) {                                                     \
            __builtin_prefetch((label)[16].symbol);                                                \
            for (size_t line = 0; line < 4; line++)                                                \
                __builtin_prefetch((label)[8].symbol->name + 64 * line);                           \
        }                                                                                          \
    } while (0)

/* Fails if the catalog is that of another build. */
bool labels_read(const struct image *image, struct catalog *catalog, struct labels *out,
                 struct error *err);
/* Whether the method of this symbol has a resume stub: it is runtime async, and can be suspended.
 */
bool labels_is_resumed(const struct labels *labels, const char *symbol);
void labels_deinit(struct labels *labels);
