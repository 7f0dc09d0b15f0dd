#include "inspect/heap/route.h"

#include <inttypes.h>

#include "inspect/heap/print.h"
#include "inspect/stack.h"

/* Of a longer path, this many hops at each end are shown. */
enum { END_LENGTH = 12 };

static void describe_guess(struct target *target, const struct root *root, struct buffer *out)
{
    struct named_frame frame = stack_name_frame(target, root->place, root->place);
    buffer_printf(out, "stack of thread %u (conservative)", root->thread_id);
    if (root->place && frame.name)
        buffer_printf(out, ", in %s", frame.name);
    if (root->place && frame.source.file)
        buffer_printf(out, " at %s:%u", frame.source.file, frame.source.line);
}

static void describe_static(const struct heap *heap, struct static_names *statics,
                            const struct root *root, struct buffer *out)
{
    uint64_t block = graph_address(&heap->graph, graph_node_around(&heap->graph, root->place));
    const char *name = static_name(statics, heap->target, root->place);
    const char *owner = static_owner(statics, heap->target, block);
    if (name)
        buffer_printf(out, "static %s", name);
    else
        buffer_printf(out, "static at +0x%" PRIx64 " of %s", root->place - block,
                      owner ? owner : "a type that was built at run time");
}

/* Returns how many hops the description covers. */
static size_t describe_root(const struct heap *heap, struct static_names *statics,
                            const struct route *route, struct buffer *out)
{
    const struct root *root = route->root;
    const char *name = NULL;
    switch (root->kind) {
    case ROOT_STATIC:
        describe_static(heap, statics, root, out);
        break;
    case ROOT_THREAD_STATICS:
    case ROOT_THREAD_TABLE:
        if (root->kind == ROOT_THREAD_STATICS && route->hops.count > 1)
            name = thread_static_name(statics, heap->target, root->place,
                                      8ULL * heap->graph.slots[route->hops.items[0].edge]);
        if (name)
            buffer_printf(out, "thread static %s of thread %u", name, root->thread_id);
        else
            buffer_printf(out, "thread statics of thread %u", root->thread_id);
        return name != NULL;
    case ROOT_STRONG_HANDLE:
    case ROOT_PINNED_HANDLE:
    case ROOT_COUNTED_HANDLE:
        buffer_printf(out, "%s handle 0x%" PRIx64,
                      root->kind == ROOT_STRONG_HANDLE   ? "strong"
                      : root->kind == ROOT_PINNED_HANDLE ? "pinned"
                                                         : "reference-counted",
                      root->place);
        break;
    case ROOT_FINALIZER_QUEUE:
        buffer_text(out, "the queue of objects whose finalizer is due");
        break;
    case ROOT_FROZEN:
        buffer_text(out, "the frozen heap, which is never collected");
        break;
    case ROOT_STACK:
        describe_guess(heap->target, root, out);
        break;
    }
    return 0;
}

static void print_hop(const struct heap *heap, const struct route *route, size_t index,
                      struct buffer *out)
{
    struct hop hop = route->hops.items[index];
    const struct heap_type *type = graph_type(&heap->graph, hop.node);
    struct buffer field = {0};
    if (index + 1 < route->hops.count) {
        uint32_t slot = heap->graph.slots[hop.edge];
        buffer_text(&field, "  ");
        if (slot == DEPENDENT_SLOT)
            buffer_text(&field, "as the key of a dependent handle");
        else
            fields_name(heap->target, type, 8ULL * slot, &field);
    }
    print_line(out, "    0x%" PRIx64 "  %s%s", graph_address(&heap->graph, hop.node), type->name,
               buffer_cstring(&field));
    buffer_deinit(&field);
}

void route_print(const struct heap *heap, struct static_names *statics, const struct route *route,
                 struct buffer *out)
{
    struct buffer root = {0};
    size_t count = route->hops.count, index = describe_root(heap, statics, route, &root);
    print_line(out, "  %s", buffer_cstring(&root));
    buffer_deinit(&root);
    for (; index < count; index++) {
        if (index == END_LENGTH && count > 2 * END_LENGTH + 1) {
            print_line(out, "    ... %s more", figure(count - END_LENGTH - index).text);
            index = count - END_LENGTH;
        }
        print_hop(heap, route, index, out);
    }
}
