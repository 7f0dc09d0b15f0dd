/* Lengauer and Tarjan, "A fast algorithm for finding dominators in a flowgraph" (1979), with simple
 * linking. The leaner semi-NCA method is quadratic on a linked list whose items an array also
 * holds, which is what a cache looks like. */
#include "inspect/heap/dominators.h"

#include "base/vec.h"

enum { PROGRESS_STEP = 1 << 18 };

#define STAGE "finding what retains what"

/* All by rank, which is the order of a depth-first search. */
struct work {
    struct dominators *result;
    const struct heap_progress *progress;
    uint64_t done, total;
    uint32_t *ancestors; /* at first the parents in the search tree */
    uint32_t *semis;
    /* The edges from a higher rank to a lower. The others go into `semis` at once. */
    uint32_t *first_source, *sources;
    /* Until a rank is linked, the first of the ranks whose semidominator it is. `dominators` holds
     * the rest of that list. */
    uint32_t *labels;
};

static void advance(struct work *w)
{
    if (++w->done % PROGRESS_STEP == 0)
        progress_show(w->progress, STAGE, w->done, w->total);
}

static uint32_t give_rank(struct work *w, uint32_t node, uint32_t parent)
{
    uint32_t rank = w->result->rank_count++;
    w->ancestors[rank] = w->semis[rank] = parent;
    advance(w);
    return w->result->ranks[node] = rank;
}

struct visit {
    uint32_t node, next_edge;
};

static void search_from(struct work *w, const struct edges *edges, uint32_t start,
                        struct visit *path)
{
    const uint32_t *ranks = w->result->ranks;
    struct visit here = {start, edges->first[start]};
    size_t depth = 0;
    uint32_t rank = give_rank(w, start, 0);
    while (here.next_edge < edges->first[here.node + 1] || depth) {
        if (here.next_edge == edges->first[here.node + 1]) {
            here = path[--depth];
            rank = ranks[here.node];
            continue;
        }
        uint32_t target = edges->targets[here.next_edge++];
        if (target == NO_NODE)
            continue;
        if (!ranks[target]) {
            path[depth++] = here;
            here = (struct visit){target, edges->first[target]};
            rank = give_rank(w, target, rank);
        } else if (ranks[target] < rank) {
            w->first_source[ranks[target]]++;
        } else if (rank < w->semis[ranks[target]]) {
            w->semis[ranks[target]] = rank;
        }
    }
}

static void search(struct work *w, const struct edges *edges, struct starts starts)
{
    struct dominators *d = w->result;
    struct visit *path = memory_zeroed(edges->node_count + 1, sizeof *path); /* mostly untouched */
    d->rank_count = d->exact_count = 1;
    for (size_t i = 0; i < starts.count; i++) {
        uint32_t node = starts.nodes[i];
        if (node != NO_NODE && !d->ranks[node])
            search_from(w, edges, node, path);
        else if (node != NO_NODE && (i < starts.exact_count || d->ranks[node] >= d->exact_count))
            w->semis[d->ranks[node]] = 0;
        if (i < starts.exact_count)
            d->exact_count = d->rank_count;
    }
    free(path);
}

static void gather_sources(struct work *w, const struct edges *edges)
{
    const uint32_t *ranks = w->result->ranks;
    uint32_t total = 0;
    for (uint32_t rank = 0; rank <= w->result->rank_count; rank++)
        w->first_source[rank] = total += w->first_source[rank];
    w->sources = memory_zeroed((size_t)total + 1, sizeof *w->sources);
    for (uint32_t node = 0; node < edges->node_count; node++) {
        for (uint32_t e = edges->first[node]; ranks[node] && e < edges->first[node + 1]; e++) {
            uint32_t target = edges->targets[e];
            if (target != NO_NODE && ranks[target] < ranks[node])
                w->sources[--w->first_source[ranks[target]]] = ranks[node];
        }
        advance(w);
    }
}

/* Among `rank` and its ancestors above `unlinked`, the one with the least semidominator. The path
 * is compressed. It is turned round on the way up, so that the way back needs no stack. */
static uint32_t evaluate(struct work *w, uint32_t rank, uint32_t unlinked)
{
    uint32_t below = 0, top = rank;
    while (w->ancestors[top] > unlinked) {
        uint32_t above = w->ancestors[top];
        w->ancestors[top] = below;
        below = top;
        top = above;
    }
    while (below) {
        uint32_t next = w->ancestors[below];
        if (w->semis[w->labels[top]] < w->semis[w->labels[below]])
            w->labels[below] = w->labels[top];
        w->ancestors[below] = w->ancestors[top];
        top = below;
        below = next;
    }
    return w->labels[rank];
}

/* Gives each rank whose semidominator is `rank` its dominator, or a rank that has the same one. */
static void empty_bucket(struct work *w, uint32_t rank)
{
    uint32_t *dominators = w->result->dominators;
    for (uint32_t item = w->labels[rank], next; item; item = next) {
        uint32_t least = evaluate(w, item, rank);
        next = dominators[item];
        dominators[item] = w->semis[least] < rank ? least : rank;
    }
}

static void settle(struct work *w)
{
    uint32_t *dominators = w->result->dominators;
    for (uint32_t rank = w->result->rank_count - 1; rank; rank--) {
        empty_bucket(w, rank);
        uint32_t semi = w->semis[rank];
        for (uint32_t i = w->first_source[rank]; i < w->first_source[rank + 1]; i++) {
            uint32_t other = w->semis[evaluate(w, w->sources[i], rank)];
            semi = other < semi ? other : semi;
        }
        w->semis[rank] = semi;
        w->labels[rank] = rank;
        dominators[rank] = w->labels[semi];
        w->labels[semi] = rank;
        advance(w);
    }
    empty_bucket(w, 0);
    for (uint32_t rank = 1; rank < w->result->rank_count; rank++)
        if (dominators[rank] != w->semis[rank])
            dominators[rank] = dominators[dominators[rank]];
}

static uint32_t *numbers(size_t count)
{
    return memory_zeroed(count, sizeof(uint32_t));
}

void dominators_find(struct edges *edges, struct starts starts,
                     const struct heap_progress *progress, struct dominators *out)
{
    size_t room = (size_t)edges->node_count + 2;
    *out = (struct dominators){numbers(room)};
    struct work w = {out, progress, 0, 3 * room, numbers(room), numbers(room), numbers(room)};
    search(&w, edges, starts);
    gather_sources(&w, edges);
    edges_deinit(edges);

    out->dominators = numbers(out->rank_count);
    w.labels = numbers(out->rank_count);
    settle(&w);
    free(w.ancestors);
    free(w.semis);
    free(w.first_source);
    free(w.sources);
    free(w.labels);
}

void dominators_deinit(struct dominators *dominators)
{
    free(dominators->ranks);
    free(dominators->dominators);
    *dominators = (struct dominators){0};
}

void dominators_retain(const struct dominators *dominators, uint64_t *sizes)
{
    for (uint32_t rank = dominators->rank_count - 1; rank; rank--)
        sizes[dominators->dominators[rank]] += sizes[rank];
}

void dominators_retain_by_kind(const struct dominators *dominators, const uint64_t *retained,
                               const uint32_t *kinds, size_t kind_count, uint64_t *totals)
{
    /* Lines the ranks up so that each is followed by those that it dominates, up to `ends`. */
    const uint32_t *above = dominators->dominators;
    uint32_t count = dominators->rank_count, *ends = numbers(count), *line = numbers(count);
    for (uint32_t rank = count - 1; rank; rank--)
        ends[above[rank]] += ends[rank] + 1; /* for now, how many it dominates */
    ends[0] = 1;
    for (uint32_t rank = 1; rank < count; rank++) {
        uint32_t place = ends[above[rank]];
        ends[above[rank]] += ends[rank] + 1;
        ends[rank] = place + 1;
        line[place] = rank;
    }

    uint32_t *counted_until = numbers(kind_count + 1);
    for (uint32_t place = 1; place < count; place++) {
        uint32_t rank = line[place], kind = kinds[rank];
        if (place >= counted_until[kind]) {
            totals[kind] += retained[rank];
            counted_until[kind] = ends[rank];
        }
    }
    free(counted_until);
    free(line);
    free(ends);
}
