/* recorded.h: ties the JIT's record to the build's assemblies: its types, methods and lines. */
#pragma once

#include "metadata/inputs.h"

/* Safe to close while zeroed. */
struct recorded {
    struct assembly_set *set;
    struct mapping file;
    struct record record;
    bool is_open;
    const char *problem; /* why a record that is there is not used; or NULL */

    struct ecma_type **types; /* by index in the record; NULL for what cannot be understood */
    struct intmap entries;    /* by method */
    sequence_points original_points;
    VEC(struct recorded_point) points;
    struct arena scratch;
};

/* Opens the record beside the compiler's object file, if there is one and it belongs to that. */
void recorded_open(struct recorded *recorded, struct inputs *inputs);
void recorded_close(struct recorded *recorded);

/* The entry of a method whose code, with any constants after it, has this size; or NULL. */
const struct record_entry *recorded_entry(struct recorded *recorded,
                                          const struct ecma_method *method, uint32_t size);
/* How many of the first nodes of a folded body's entry are those of each of its other users too.
 * Instances whose code is equal may still have inlined different methods. */
uint32_t recorded_common_nodes(struct recorded *recorded, struct inputs *inputs,
                               const struct mstat_method *listed, uint32_t row,
                               const struct record_entry *entry);
/* False for a method that the compiler made. Type arguments that cannot be understood are replaced
 * with the type parameters. */
bool recorded_method(struct recorded *recorded, uint32_t index, struct ecma_method *out);
/* Valid until the next call. */
struct recorded_source recorded_source(struct recorded *recorded, const struct record_node *node);
struct recorded_callee recorded_callee(struct recorded *recorded, uint32_t definition);
