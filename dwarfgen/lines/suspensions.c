/* suspensions.c: places the code that suspends a runtime-async method.
 *
 * The JIT makes it from no IL, and marks its start with the await that it serves. The runtime takes
 * that start for the place of the suspended method, in its continuation and in an exception. */
#include "base/search.h"
#include "base/text.h"
#include "dwarfgen/lines/placement.h"

/* How many branches may lie between the start of that code and its first call. */
enum { DEPTH_LIMIT = 3 };

static bool calls_suspension_helper(const struct method_work *w, const struct insn *insn)
{
    static const char *const helpers[] = {"AllocContinuation", "FinishSuspension"};
    const struct method *callee = insn->flow == FLOW_CALL && insn->target
                                      ? model_method_at(w->program->model, insn->target)
                                      : NULL;
    const char *name = callee && callee->identity
                           ? text_after(callee->identity->full_name,
                                        "System.Runtime.CompilerServices.AsyncHelpers.")
                           : NULL;
    for (size_t i = 0; name && i < COUNT_OF(helpers); i++)
        if (text_after(name, helpers[i]))
            return true;
    return false;
}

static bool is_entered_only_from(const struct code_blocks *blocks, size_t block, size_t first)
{
    graph_each (before, blocks->graph.before, block)
        if (*before < first || *before > block)
            return false;
    return blocks->items[block].entry == BLOCK_FOLLOWS;
}

/* The end of the code that follows a marked instruction, and that nothing else leads into. */
static uint32_t end_of_marked_code(const struct placement *p, uint32_t start)
{
    const struct code_blocks *blocks = &p->blocks;
    uint32_t end = start + 1;
    for (; end < p->steps.work->code.insns.count && !p->insns[end].is_marked; end++) {
        size_t block = blocks->of_insn[end];
        if (blocks->items[block].first == end &&
            !is_entered_only_from(blocks, block, blocks->of_insn[start]))
            break;
    }
    return end;
}

/* Whether the code from this instruction on calls such a helper before it comes to another mark.
 * Several awaits may share that call. */
static bool suspends(const struct placement *p, uint32_t start, unsigned depth)
{
    size_t block = p->blocks.of_insn[start];
    for (uint32_t i = start; i < p->blocks.items[block].end; i++) {
        if (p->insns[i].is_marked && (depth || i > start))
            return false;
        if (calls_suspension_helper(p->steps.work, &p->steps.work->code.insns.items[i]))
            return true;
    }
    graph_each (next, p->blocks.graph.after, block)
        if (depth < DEPTH_LIMIT && suspends(p, p->blocks.items[*next].first, depth + 1))
            return true;
    return false;
}

/* The await that disposes for `await foreach` or `await using` is hidden. Like the runtime's own
 * traces, it takes the line of the statement before it. */
static const struct source_place *place_of_await(struct steps *steps, uint32_t index)
{
    const struct source_place *place = steps_place(steps, index);
    const struct il_step *step = &steps->steps.items[index];
    const struct node_source *source = steps->nodes.items[step->node].source;
    size_t next =
        first_index(i, source->points.count, source->points.items[i].il_offset > step->il_offset);
    if (place->point || place->node != step->node || !next)
        return place;
    struct source_place *copy = arena_copy(&steps->work->scratch, place, 1, sizeof *place);
    copy->point = &source->points.items[next - 1];
    return copy;
}

/* The place of the last call or mark of a block; or NULL. */
static const struct source_place *place_at_end(struct placement *p, size_t block)
{
    for (uint32_t i = p->blocks.items[block].end; i-- > p->blocks.items[block].first;) {
        if (p->insns[i].is_pinned && p->steps.work->code.insns.items[i].flow == FLOW_CALL)
            return p->insns[i].place;
        if (p->insns[i].is_marked)
            return steps_place(&p->steps, p->marks.list.items[p->marks.first[i + 1] - 1].step);
    }
    return NULL;
}

/* Awaits that save the same variables and go on alike share that code, under the mark of one. */
static const struct source_place *merge_awaits(struct placement *p, uint32_t start,
                                               const struct source_place *marked)
{
    struct arena *scratch = &p->steps.work->scratch;
    struct graph_vertices ways = graph_neighbours(p->blocks.graph.before, p->blocks.of_insn[start]);
    if (ways.count < 2)
        return marked;
    struct source_place lineless = *place_at_depth(marked, 0);
    lineless.point = NULL;
    vec_each (way, &ways) {
        const struct source_place *place = place_at_end(p, *way);
        if (!place)
            return arena_copy(scratch, &lineless, 1, sizeof lineless);
        marked = place_merge(marked, place, scratch);
    }
    return marked;
}

void placement_pin_suspensions(struct placement *p)
{
    const struct method_work *w = p->steps.work;
    if (!w->method->identity || !w->method->identity->is_runtime_async)
        return;
    for (uint32_t start = 0; start < w->code.insns.count; start++) {
        if (!p->insns[start].is_marked || !suspends(p, start, 0))
            continue;
        uint32_t end = end_of_marked_code(p, start);
        const struct mark *mark = &p->marks.list.items[p->marks.first[start + 1] - 1];
        const struct source_place *place =
            merge_awaits(p, start, place_of_await(&p->steps, mark->step));
        p->insns[start].is_pinned = p->insns[start].can_be_seen = true;
        for (uint32_t i = start; i < end; i++) {
            p->insns[i].place = place;
            p->insns[i].step = NO_STEP;
        }
    }
}
