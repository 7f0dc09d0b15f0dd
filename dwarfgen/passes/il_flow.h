/* il_flow.h: which parts of a method's IL can run next, before anything shows in the machine code.
 *
 * A site is an IL instruction that may become a call, a fault or a return. Some things are sure to
 * be seen in the machine code: a statement that has its row, a call that was not inlined. The sets
 * given here hold the sites up to the next nodes of that kind.
 *
 * Everything lives in the work's scratch arena. */
#pragma once

#include "dwarfgen/passes/pass.h"

/* A site, a branch, or the start of a statement. */
struct il_node {
    struct il_use use;
    bool is_point, shows_in_code;
    bool follows_store; /* a statement, after one that ends by setting a local */
    bool is_cleanup; /* hidden code that runs after the statement, such as the end of a `using` */
    uint32_t line;   /* zero in hidden code that no statement leads to */
};

struct il_site {
    struct il_node *node;
    const struct source_call *call; /* for IL_CALL */
};

struct il_edge {
    uint32_t from, to;
};

struct il_flow {
    ARRAY(struct il_node) nodes; /* by offset */
    ARRAY(struct il_site) sites;
    ARRAY(struct il_edge) edges; /* by `from` */
    ARRAY(struct il_clause) clauses;
    ARRAY(struct il_node *) points; /* by line */

    size_t words;    /* in a set of sites, which has a bit for each */
    uint64_t *ahead; /* for each node, the set of those after it */
    uint32_t *site_numbers;
};

/* False if there is no IL, or it is damaged, too large, or from several files. */
bool il_flow_read(struct method_work *w, struct il_flow *out);
/* To be called once `shows_in_code` is set on the nodes, and before what follows. */
void il_flow_solve(struct method_work *w, struct il_flow *flow);

/* Each adds to `set` the sites that can be next. */
void il_flow_from_entry(const struct il_flow *flow, uint64_t *set);
/* At a row of this line. `before` has the sites that could be next up to there. */
void il_flow_from_line(const struct il_flow *flow, uint32_t line, const uint64_t *before,
                       uint64_t *set);
/* At the start of a funclet whose first row has this line; zero if it has no row. */
void il_flow_from_handler(const struct il_flow *flow, uint32_t line, uint64_t *set);
void il_flow_after(const struct il_flow *flow, const struct il_node *node, uint64_t *set);

static inline void site_set_add(uint64_t *set, size_t site)
{
    set[site / 64] |= (uint64_t)1 << site % 64;
}

static inline bool site_set_has(const uint64_t *set, size_t site)
{
    return set[site / 64] >> site % 64 & 1;
}

/* The first member from `site` on, or the number of sites. */
static inline size_t site_set_next(const struct il_flow *flow, const uint64_t *set, size_t site)
{
    for (; site < flow->sites.count; site = (site | 63) + 1) {
        uint64_t rest = set[site / 64] >> site % 64;
        if (rest)
            return site + (size_t)__builtin_ctzll(rest);
    }
    return flow->sites.count;
}

#define site_set_each(site, flow, set)                                                             \
    for (size_t site = site_set_next(flow, set, 0); site < (flow)->sites.count;                    \
         site = site_set_next(flow, set, site + 1))
