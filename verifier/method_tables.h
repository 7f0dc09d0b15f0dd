/* method_tables.h: what the runtime itself knows of each type's size.
 *
 * A MethodTable is found by the name of its type, through its `typeof(T)` symbol or else its
 * mangled `_ZTV` one. Safe to release while zeroed. */
#pragma once

#include "base/map.h"
#include "image/image.h"

struct method_tables {
    const struct image *image;
    struct intmap by_name; /* addresses */
    uint64_t hydrated_vaddr;
    uint8_t *hydrated;
    size_t hydrated_size;
    bool is_stream_unreadable; /* the dehydrated data does not fill its section exactly */
};

struct method_table {
    uint64_t vaddr;
    uint32_t component_size; /* of an array or string, else 0 */
    uint32_t base_size;      /* of an object, with its header */
    bool is_class, is_struct;
};

void method_tables_init(struct method_tables *tables, const struct image *image);
void method_tables_deinit(struct method_tables *tables);
bool method_tables_find(const struct method_tables *tables, const char *type_name,
                        struct method_table *out);

/* The type's name within a symbol of each kind, or NULL for any other symbol. That of a `typeof(T)`
 * symbol still has its closing parenthesis. */
const char *method_table_mangled_name(const char *symbol);
const char *method_table_typeof_name(const char *symbol);
