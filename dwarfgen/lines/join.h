/* join.h: the JIT's record, with all that the passes over single methods need to know about the
 * methods in it. Those run in parallel, so it is looked up before them and only read after. */
#pragma once

#include "base/map.h"
#include "dwarfgen/model.h"

/* From this offset in the IL that the JIT got, up to the next point, the code has this line. */
struct source_point {
    uint32_t il_offset;
    uint32_t file, line;
    bool starts_statement;
};

struct node_source {
    bool is_stub; /* no stack shows it, so its code counts as its caller's */
    bool is_own;  /* it is the user's */
    ARRAY(struct source_point) points;
};

/* An inlinee that has no name yet, since most are never seen in a stack. */
struct joined_inlinee {
    struct inlinee inlinee; /* first, so that a pointer to it is one to the whole */
    uint32_t method;        /* index in the record */
    bool is_shared, is_named;
    const struct inlinee *kept; /* of those with its name, the one that is listed in the model */
};

/* Safe to deinit while zeroed. */
struct record_join {
    const struct record *record;     /* or NULL */
    struct recorded_callee *callees; /* by definition */
    struct intmap sources, inlinees;
};

void record_join_deinit(struct record_join *join);

/* Each takes a node of the body of one of the model's methods. */
const struct node_source *record_join_source(const struct record_join *join,
                                             const struct record_node *node);
const struct inlinee *record_join_inlinee(const struct record_join *join,
                                          const struct method *method,
                                          const struct record_node *node);
