#include "inspect/heap/roots.h"

/* The queue is one array in parts: the finalizable objects of each generation, then those that
 * are ready for their critical finalizer, then for their plain one. Each pointer ends a part. */
enum { LAST_GENERATION_PART = PART_PINNED, LAST_READY_PART = LAST_GENERATION_PART + 2 };

static bool read_finalizer_queue(struct target *target, struct target_value queue,
                                 struct roots *out)
{
    struct target_value ends = fact_field(target, queue, CLR_FINALIZER_QUEUE_PARTS);
    uint64_t start, end, limit;
    if (!value_read(target, value_element(target, ends, LAST_GENERATION_PART), &start) ||
        !value_read(target, value_element(target, ends, LAST_READY_PART), &end) ||
        !fact_read(target, queue, CLR_FINALIZER_QUEUE_END, &limit) || !start || end < start ||
        end > limit)
        return false;
    for (uint64_t slot = start, object; slot < end; slot += 8) {
        if (!target_read(target, slot, &object, sizeof object))
            return false;
        vec_push(&out->all, (struct root){object, .kind = ROOT_FINALIZER_QUEUE});
    }
    return true;
}

static int compare_dependents(const void *left, const void *right)
{
    const struct dependent *a = left, *b = right;
    return a->key != b->key ? ORDER(a->key, b->key) : ORDER(a->value, b->value);
}

void roots_read(struct target *target, const struct gc *gc, struct roots *out)
{
    *out = (struct roots){0};
    roots_read_handles(target, out);
    roots_read_threads(target, gc, out);
    vec_each (queue, &gc->finalize_queues)
        out->lacks_finalizer_queue |= !read_finalizer_queue(target, *queue, out);
    vec_sort(&out->dependents, compare_dependents);
}

static int compare_roots(const void *left, const void *right)
{
    const struct root *a = left, *b = right;
    if (a->kind != b->kind)
        return ORDER(a->kind, b->kind);
    if (a->thread_id != b->thread_id)
        return ORDER(a->thread_id, b->thread_id);
    return a->address != b->address ? ORDER(a->address, b->address) : ORDER(a->place, b->place);
}

void roots_finish(struct roots *roots, const struct graph *graph)
{
    vec_sort(&roots->all, compare_roots);
    uint32_t *nodes = memory_zeroed(roots->all.count + 1, sizeof *nodes);
    size_t count = 0, exact_count = 0;
    vec_each (root, &roots->all) {
        bool is_exact = root->kind != ROOT_STACK;
        uint32_t node = is_exact ? graph_node_at(graph, root->address)
                                 : graph_node_around(graph, root->address);
        bool is_repeated = count > exact_count && nodes[count - 1] == node &&
                           roots->all.items[count - 1].thread_id == root->thread_id;
        /* A callee's frame has copies of its callers' registers, so the oldest is the holder. */
        if (is_repeated && root->depth > roots->all.items[count - 1].depth)
            roots->all.items[count - 1] = *root;
        if (!is_exact && (node == NO_NODE || is_repeated))
            continue;
        roots->all.items[count] = *root;
        nodes[count++] = node;
        exact_count += is_exact;
    }
    roots->all.count = count;
    roots->starts = (struct starts){nodes, count, exact_count};
}

void roots_deinit(struct roots *roots)
{
    vec_deinit(&roots->all);
    vec_deinit(&roots->dependents);
    free((void *)roots->starts.nodes);
    *roots = (struct roots){0};
}
