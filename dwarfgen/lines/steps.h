/* steps.h: the IL of a method and of all that was inlined into it, as one graph.
 *
 * A step is an IL instruction that may show in the machine code, changes the flow, or begins a
 * statement. A call that was inlined leads into its callee's steps, and those lead back. Everything
 * lives in the work's scratch arena. */
#pragma once

#include "dwarfgen/lines/bits.h"
#include "dwarfgen/lines/graph.h"
#include "dwarfgen/lines/places.h"
#include "dwarfgen/passes/pass.h"

#define NO_STEP UINT32_MAX

struct il_step {
    uint32_t node, il_offset;
    uint32_t statement; /* the first of the steps that share its sequence point */
    /* The callee's definition, the field's offset, or RECORD_UNKNOWN. */
    uint32_t operand;
    uint32_t marked_at;               /* the first instruction that has its mark */
    uint32_t token;                   /* of a call */
    const struct source_point *point; /* NULL if it has no line */
    const struct source_place *place; /* once asked for, in a statement's first step */
    uint8_t action;                   /* enum il_action */
    uint8_t opcode;                   /* of a call or a field access: enum il_opcode */

    bool starts_statement : 1;
    bool follows_store : 1;                             /* of a local */
    bool statement_returns : 1, statement_branches : 1; /* in a statement's first step */
    bool may_use_this : 1;                              /* a field access */

    /* Of a call. */
    bool is_dead : 1;    /* the JIT never looked at it */
    bool is_virtual : 1; /* so the code may call a pointer, or another method of that name */
    bool may_expand : 1; /* into any code, with no record of that, as an intrinsic does */
    bool is_inlined : 1; /* for certain, and on every path */
    bool may_be_inlined : 1;
    bool has_call : 1;  /* some call in the code may be this one */
    bool must_show : 1; /* control gets past it only by a call in the code, or through an inlinee */

    bool is_marked : 1; /* the JIT tells where its code begins */
};

/* The method itself, which is node 0, or one inlined copy. */
struct step_node {
    const struct record_node *recorded;
    const struct record_il *il; /* NULL if unknown */
    const struct node_source *source;
    uint32_t first_step, end_step;
    uint32_t *step_at;                 /* for each IL offset, the first step from there on */
    uint32_t depth;                    /* zero for the method itself */
    uint32_t site;                     /* the step that calls it; NO_STEP if several may */
    const struct source_place *caller; /* as far as all of those agree */
};

struct steps {
    struct method_work *work;
    ARRAY(struct step_node) nodes;
    ARRAY(struct il_step) steps;
    ARRAY(uint32_t) handlers; /* their first steps */
    struct flow_graph graph;
    uint32_t *stack; /* room for a search */
};

/* `sources` has one for each node of the body. False if the IL is damaged, or too large. */
bool steps_read(struct method_work *w, const struct record_body *body, const struct record_il *ils,
                const struct node_source *const *sources, struct steps *out);

const struct source_place *steps_place(struct steps *steps, size_t step);
/* True if `inner` is that node, or inlined into it at any depth. */
bool steps_node_holds(const struct steps *steps, uint32_t node, uint32_t inner);

/* True if a call can go to this definition: it names it, is virtual with its name, or is unknown.
 */
bool steps_may_call(const struct steps *steps, const struct il_step *step, uint32_t definition);

/* Each adds to `set` the steps that can come with no call in the code between: from this one on,
 * after this call, or up to this one. */
void steps_add_from(const struct steps *steps, size_t step, struct bits set);
void steps_add_after(const struct steps *steps, size_t call, struct bits set);
void steps_add_before(const struct steps *steps, size_t step, struct bits set);

/* The call ends its node's steps only in damaged IL, which `steps_read` refuses. */
static inline size_t step_after_call(size_t call)
{
    return call + 1;
}
