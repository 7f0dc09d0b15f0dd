/* Dominators, retained sizes and shortest paths of seeded graphs, against their definitions. */
#include "tests/unit/unit.h"

#include <string.h>

#include "base/memory.h"
#include "inspect/heap/dominators.h"
#include "inspect/heap/paths.h"

enum { MOST_NODES = 24, MOST_EDGES = 5, KINDS = 3, ROUNDS = 3000 };

struct sample {
    uint32_t count, first[MOST_NODES + 1], targets[MOST_NODES * MOST_EDGES];
    uint32_t starts[4], kinds[MOST_NODES];
    size_t exact_count;
    uint64_t sizes[MOST_NODES];
};

static struct sample make_sample(uint64_t *seed)
{
    struct sample s = {1 + (uint32_t)random_below(seed, MOST_NODES)};
    uint64_t density = 2 + random_below(seed, MOST_EDGES - 1);
    for (uint32_t node = 0; node < s.count; node++) {
        s.first[node + 1] = s.first[node] + (uint32_t)random_below(seed, density + 1);
        for (uint32_t e = s.first[node]; e < s.first[node + 1]; e++)
            s.targets[e] = random_below(seed, 20) ? (uint32_t)random_below(seed, s.count) : NO_NODE;
        s.sizes[node] = 1ULL << node; /* so that a sum tells which nodes are in it */
        s.kinds[node] = (uint32_t)random_below(seed, KINDS);
    }
    for (size_t i = 0; i < COUNT_OF(s.starts); i++)
        s.starts[i] = random_below(seed, 3) ? (uint32_t)random_below(seed, s.count) : NO_NODE;
    s.exact_count = random_below(seed, COUNT_OF(s.starts) + 1);
    return s;
}

static struct edges edges_of(const struct sample *s)
{
    return (struct edges){
        s->count, memcpy(memory_zeroed(1, sizeof s->first), s->first, sizeof s->first),
        memcpy(memory_zeroed(1, sizeof s->targets), s->targets, sizeof s->targets)};
}

static struct starts starts_of(const struct sample *s)
{
    return (struct starts){s->starts, COUNT_OF(s->starts), s->exact_count};
}

/* Sets of nodes are bits. */
static uint64_t set_of(const uint32_t *nodes, size_t first, size_t end)
{
    uint64_t set = 0;
    for (size_t i = first; i < end; i++)
        set |= nodes[i] == NO_NODE ? 0 : 1ULL << nodes[i];
    return set;
}

static uint64_t step(const struct sample *s, uint64_t set)
{
    uint64_t next = set;
    for (uint32_t node = 0; node < s->count; node++)
        next |= set >> node & 1 ? set_of(s->targets, s->first[node], s->first[node + 1]) : 0;
    return next;
}

static uint64_t reached(const struct sample *s, uint64_t set, uint64_t removed)
{
    set &= ~removed;
    for (uint64_t next; (next = step(s, set) & ~removed) != set;)
        set = next;
    return set;
}

static void check_retained(const struct sample *s)
{
    uint64_t exact = set_of(s->starts, 0, s->exact_count), sure = reached(s, exact, 0);
    uint64_t roots = exact | (set_of(s->starts, s->exact_count, COUNT_OF(s->starts)) & ~sure);
    uint64_t live = reached(s, roots, 0);

    struct edges edges = edges_of(s);
    struct dominators d;
    dominators_find(&edges, starts_of(s), NULL, &d);
    uint64_t retained[MOST_NODES + 1] = {0}, totals[KINDS] = {0}, expected[KINDS] = {0};
    uint32_t kinds[MOST_NODES + 1] = {0};
    for (uint32_t node = 0; node < s->count; node++) {
        uint32_t rank = d.ranks[node];
        assert_int_equal(rank != 0, live >> node & 1);
        assert_int_equal(rank && rank < d.exact_count, sure >> node & 1);
        retained[rank] = rank ? s->sizes[node] : 0;
        kinds[rank] = s->kinds[node];
    }
    dominators_retain(&d, retained);
    dominators_retain_by_kind(&d, retained, kinds, KINDS, totals);
    for (uint32_t node = 0; node < s->count; node++) {
        uint64_t freed = live & ~reached(s, roots, 1ULL << node);
        assert_int_equal(d.ranks[node] ? retained[d.ranks[node]] : 0, freed);
        expected[s->kinds[node]] |= freed;
    }
    assert_memory_equal(totals, expected, sizeof totals);
    dominators_deinit(&d);
}

static void a_node_retains_what_its_removal_frees(void **state)
{
    (void)state;
    for (uint64_t seed = 1, round = 0; round < ROUNDS; round++) {
        struct sample s = make_sample(&seed);
        check_retained(&s);
    }
}

/* -1 if there is no way. */
static int distance(const struct sample *s, uint64_t from, uint32_t to)
{
    for (int steps = 0; steps < MOST_NODES; steps++, from = step(s, from))
        if (from >> to & 1)
            return steps;
    return -1;
}

static int length_back(const struct sample *s, const struct paths *paths, uint32_t node,
                       bool leads_forward)
{
    int length = paths_reach(paths, node) ? 0 : -1;
    for (; length >= 0 && paths->back[node] != node; node = paths->back[node], length++) {
        uint32_t source = leads_forward ? node : paths->back[node], edge = paths->via[node];
        assert_in_range(edge, s->first[source], s->first[source + 1] - 1);
        assert_int_equal(s->targets[edge], leads_forward ? paths->back[node] : node);
    }
    return length;
}

static void paths_are_real_and_shortest(void **state)
{
    (void)state;
    for (uint64_t seed = 2, round = 0; round < ROUNDS / 3; round++) {
        struct sample s = make_sample(&seed);
        struct edges edges = edges_of(&s);
        struct paths from, to;
        uint32_t goal = (uint32_t)random_below(&seed, s.count);
        paths_from_starts(&edges, starts_of(&s), &from);
        paths_to_node(&edges, goal, &to);
        for (uint32_t node = 0; node < s.count; node++) {
            int exact = distance(&s, set_of(s.starts, 0, s.exact_count), node);
            int any = distance(&s, set_of(s.starts, 0, COUNT_OF(s.starts)), node);
            assert_int_equal(length_back(&s, &from, node, false), exact >= 0 ? exact : any);
            assert_int_equal(length_back(&s, &to, node, true), distance(&s, 1ULL << node, goal));
        }
        paths_deinit(&from);
        paths_deinit(&to);
        edges_deinit(&edges);
    }
}

/* A root, a doubly linked list, an item on each link, and an array of all items. Recursion would
 * overflow on this, and a quadratic method would not end. */
static void a_cache_of_a_million_items_is_no_trouble(void **state)
{
    (void)state;
    enum { ITEMS = 500000, ARRAY = 2 * ITEMS + 1, COUNT = ARRAY + 1 };
    struct edges edges = {COUNT, memory_zeroed(COUNT + 1, 4), memory_zeroed(4 * ITEMS + 2, 4)};
    uint32_t e = 0, root = 0;
    edges.targets[e++] = 1;
    edges.targets[e++] = ARRAY;
    for (uint32_t node = 1; node < COUNT; node++) {
        edges.first[node] = e;
        if (node <= ITEMS) {
            edges.targets[e++] = node < ITEMS ? node + 1 : NO_NODE;
            edges.targets[e++] = node > 1 ? node - 1 : NO_NODE;
            edges.targets[e++] = ITEMS + node;
        }
    }
    for (uint32_t item = 1; item <= ITEMS; item++)
        edges.targets[e++] = ITEMS + item;
    edges.first[COUNT] = e;

    struct dominators d;
    dominators_find(&edges, (struct starts){&root, 1, 1}, NULL, &d);
    for (uint32_t node = 1; node < COUNT; node++)
        assert_int_equal(d.dominators[d.ranks[node]], d.ranks[node <= ITEMS ? node - 1 : root]);
    dominators_deinit(&d);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_retains_what_its_removal_frees),
        cmocka_unit_test(paths_are_real_and_shortest),
        cmocka_unit_test(a_cache_of_a_million_items_is_no_trouble),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
