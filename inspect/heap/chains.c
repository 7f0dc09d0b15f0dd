#include "inspect/heap/chains.h"

#include <inttypes.h>

#include "base/search.h"
#include "inspect/heap/print.h"

enum { CHAIN_LINE_LIMIT = 200 };

static uint32_t find_link(const struct chains *chains, uint64_t box)
{
    size_t index = first_index(i, chains->links.count, chains->links.items[i].box >= box);
    return index < chains->links.count && chains->links.items[index].box == box ? (uint32_t)index
                                                                                : NO_LINK;
}

static void link_awaiters(struct tasks *tasks, struct chains *chains)
{
    struct awaiters awaiters = {0};
    vec_each (link, &chains->links) {
        if (link->next != NO_LINK) /* by its caller in the same box */
            continue;
        tasks_find_awaiters(tasks, link->box, &awaiters);
        link->has_blocked_thread = awaiters.has_blocked_thread;
        vec_each (box, &awaiters.boxes) {
            uint32_t awaiter = find_link(chains, *box);
            if (awaiter != NO_LINK)
                chains->links.items[awaiter].awaited = (uint32_t)(link - chains->links.items);
            link->next = link->next == NO_LINK ? awaiter : link->next;
        }
    }
    vec_deinit(&awaiters.boxes);
}

/* Of several awaiters, the one that closes a cycle goes first, so that the deadlock shows. */
static void prefer_cycles(struct chain_link *links, size_t count)
{
    uint32_t *walks = memory_zeroed(count + 1, sizeof *walks); /* which reached each link, from 1 */
    for (uint32_t start = 0; start < count; start++) {
        uint32_t at = start;
        for (; at != NO_LINK && !walks[at]; at = links[at].awaited)
            walks[at] = start + 1;
        for (; at != NO_LINK && walks[at] == start + 1; at = links[at].awaited) {
            links[links[at].awaited].next = at;
            walks[at] = NO_LINK;
        }
    }
    free(walks);
}

static void add_links(struct chains *chains, uint64_t box, const async_call_list *calls)
{
    for (size_t i = 0; i < calls->count; i++) {
        uint32_t own = (uint32_t)chains->links.count;
        vec_push(&chains->links,
                 (struct chain_link){box, calls->items[i],
                                     .next = i + 1 < calls->count ? own + 1 : NO_LINK,
                                     .awaited = i ? own - 1 : NO_LINK});
    }
}

void chains_read(struct tasks *tasks, const uint64_t *boxes, size_t count, struct chains *out)
{
    *out = (struct chains){0};
    async_call_list calls = {0};
    if (count)
        tasks_find_running(tasks);
    for (size_t i = 0; i < count; i++) {
        calls.count = 0;
        tasks_read(tasks, boxes[i], &calls);
        add_links(out, boxes[i], &calls);
    }
    vec_deinit(&calls);
    link_awaiters(tasks, out);
    prefer_cycles(out->links.items, out->links.count);
    vec_each (link, &out->links)
        if (link->next != NO_LINK)
            out->links.items[link->next].is_continued = true;
    vec_each (link, &out->links)
        if (!link->is_continued && link->awaited != NO_LINK && !link->call.awaited)
            link->call.awaited = out->links.items[link->awaited].call.name;
}

void chains_deinit(struct chains *chains)
{
    vec_deinit(&chains->links);
}

/* A call with all that follows it. Equal ones are one object, so their addresses can be compared.
 */
struct shape {
    struct shape_key {
        const char *name, *awaited;
        const struct shape *next;
        int32_t state;
        uint32_t line, has_blocked_thread, closes_cycle;
    } key;
    const struct chain_link *example;
    size_t count; /* of the chains that start so */
};

struct grouper {
    const struct chains *chains;
    struct arena arena;
    struct strmap by_key;
    struct shape **shapes; /* by link */
    bool *is_visited;
    VEC(uint32_t) path;
    VEC(struct shape *) groups;
};

static struct shape *intern(struct grouper *g, const struct chain_link *link)
{
    const struct shape *next = link->next == NO_LINK ? NULL : g->shapes[link->next];
    struct shape_key key = {link->call.name,
                            link->call.awaited,
                            next,
                            link->call.state,
                            link->call.source.line,
                            link->has_blocked_thread,
                            link->next != NO_LINK && !next};
    struct shape *shape = strmap_get(&g->by_key, &key, sizeof key).pointer;
    if (!shape) {
        shape = arena_copy(&g->arena, &(struct shape){key, link}, 1, sizeof *shape);
        strmap_slot(&g->by_key, &shape->key, sizeof key)->pointer = shape;
    }
    return shape;
}

static void add_chain(struct grouper *g, uint32_t first)
{
    const struct chain_link *links = g->chains->links.items;
    for (uint32_t at = first; at != NO_LINK && !g->is_visited[at]; at = links[at].next) {
        g->is_visited[at] = true;
        vec_push(&g->path, at);
    }
    while (g->path.count) {
        uint32_t at = g->path.items[--g->path.count];
        g->shapes[at] = intern(g, &links[at]);
    }
    if (!g->shapes[first]->count++)
        vec_push(&g->groups, g->shapes[first]);
}

static int compare_groups(const void *left, const void *right)
{
    const struct shape *a = *(struct shape *const *)left, *b = *(struct shape *const *)right;
    int names = strcmp(a->key.name, b->key.name);
    return a->count != b->count ? ORDER(b->count, a->count)
           : names              ? names
                                : ORDER(a->example->box, b->example->box);
}

static bool is_same_call(const struct shape *a, const struct shape *b)
{
    return b && a->key.name == b->key.name && a->key.state == b->key.state &&
           a->key.line == b->key.line && a->key.awaited == b->key.awaited;
}

static void print_group(const struct shape *shape, struct buffer *out)
{
    print_line(out, "%s, such as 0x%" PRIx64 ":", figure_of(shape->count, "chain").text,
               shape->example->box);
    for (size_t lines = 0; shape && lines < CHAIN_LINE_LIMIT; lines++, shape = shape->key.next) {
        size_t repeats = 0;
        async_call_print(&shape->example->call, out);
        for (; is_same_call(shape, shape->key.next); shape = shape->key.next)
            repeats++;
        if (repeats)
            print_line(out, "  ... and %s more of the same", figure(repeats).text);
        if (shape->key.has_blocked_thread)
            print_line(out, BLOCKED_THREAD_LINE);
        if (shape->key.closes_cycle)
            print_line(out, "  ... and one of these again: a deadlock");
    }
    if (shape)
        print_line(out, "  ... and more");
}

void chains_print(const struct chains *chains, size_t top, struct buffer *out)
{
    size_t count = chains->links.count, chain_count = 0;
    struct grouper g = {chains};
    g.shapes = arena_array(&g.arena, struct shape *, count);
    g.is_visited = arena_array(&g.arena, bool, count);
    for (int is_cycle = 0; is_cycle < 2; is_cycle++) /* what has no start is left for last */
        for (uint32_t i = 0; i < count; i++)
            if (!g.is_visited[i] && (is_cycle || !chains->links.items[i].is_continued))
                add_chain(&g, i);
    vec_each (group, &g.groups)
        chain_count += (*group)->count;
    vec_sort(&g.groups, compare_groups);

    if (count)
        print_line(out, "%s pending in %s. Each is awaited by the one under it.",
                   figure_of(count, "async method").text, figure_of(chain_count, "chain").text);
    for (size_t i = 0; i < g.groups.count && i < top; i++) {
        buffer_u8(out, '\n');
        print_group(g.groups.items[i], out);
    }
    print_rest(out, g.groups.count, top, "kinds of chain");
    vec_deinit(&g.path);
    vec_deinit(&g.groups);
    strmap_deinit(&g.by_key);
    arena_deinit(&g.arena);
}
