/* types.h: the types of a heap's objects: their names, sizes and references, from MethodTables.
 *
 * Types live until the table is released, which is safe while it is zeroed. */
#pragma once

#include "base/map.h"
#include "clr/method_table.h"
#include "inspect/heap/continuations.h"

/* What the blocks that hold a type's static or thread-static fields are called. */
#define STATICS_NAME "<statics>"

/* A run of references that lie side by side. */
struct reference_run {
    uint32_t offset, count;
};

struct heap_type {
    uint64_t method_table;
    const char *name;
    uint32_t index; /* in `all` */
    uint32_t kind;  /* in `kinds`; types of one name are of one kind */
    uint32_t base_size, element_size;
    bool is_free, is_statics;
    /* For the MethodTable of continuations, which methods share: where an object points to its
     * ResumeInfo, from which heap_types_of_continuation tells them apart. Else zero. */
    uint32_t resume_info_offset;
    /* Where its references are: within the object or, for an array, within each element. */
    struct {
        struct reference_run *items;
        size_t count;
    } runs;
};

enum { RECENT_TYPE_COUNT = 1024 };

struct heap_types {
    VEC(const struct heap_type *) all;
    VEC(const char *) kinds;

    /* Private. */
    struct target *target;
    struct arena arena;
    struct intmap by_method_table, statics, by_resume_info;
    struct continuations continuations; /* once one is met */
    struct strmap by_name;
    const struct heap_type *recent[RECENT_TYPE_COUNT];
    uint64_t free_method_table, has_pointers_flag;
};

bool heap_types_init(struct heap_types *types, struct target *target, struct error *err);
void heap_types_deinit(struct heap_types *types);

/* The type whose MethodTable is at this address, or NULL if there is none. */
const struct heap_type *heap_types_load(struct heap_types *types, uint64_t method_table);
/* As heap_types_load, for a word that is unlikely to be a MethodTable. Of the types that were built
 * at run time it finds only those that were met before. */
const struct heap_type *heap_types_guess(struct heap_types *types, uint64_t word);
/* The type of a continuation with the MethodTable of `shared`, named after the method that waits in
 * it. It is `shared` itself if `resume_info` leads to no method. */
const struct heap_type *heap_types_of_continuation(struct heap_types *types,
                                                   const struct heap_type *shared,
                                                   uint64_t resume_info);

static inline const struct heap_type *heap_types_find(struct heap_types *types,
                                                      uint64_t method_table)
{
    const struct heap_type **recent = &types->recent[method_table / 8 % RECENT_TYPE_COUNT];
    if (!*recent || (*recent)->method_table != method_table)
        *recent = heap_types_load(types, method_table);
    return *recent;
}

/* An object's size, with the header word before it and the padding after it. */
static inline uint64_t heap_type_size(const struct heap_type *type, uint32_t length)
{
    return clr_object_size(type->base_size, type->element_size, length);
}

/* The offset of an array's first element. */
static inline uint32_t heap_type_data_offset(const struct heap_type *type)
{
    return type->base_size - 8;
}
