#include "dwarfgen/lines/blocks.h"

static bool goes_on(const struct insn *insn)
{
    return insn_falls_through(insn) && !insn->throws;
}

static bool *find_leaders(struct method_work *w)
{
    const struct code *code = &w->code;
    bool *is_leader = arena_array(&w->scratch, bool, code->insns.count + 1);
    is_leader[0] = true;
    vec_each (frame, &w->method->frames)
        is_leader[code_index(code, frame->start)] = true;
    vec_each (edge, &code->edges)
        is_leader[edge->to] = true;
    for (size_t i = 0; i < code->insns.count; i++) {
        const struct insn *insn = &code->insns.items[i];
        is_leader[i + 1] |= insn->flow > FLOW_CALL || insn->throws;
    }
    return is_leader;
}

static void connect_blocks(struct method_work *w, struct code_blocks *blocks)
{
    graph_edges edges = {0};
    for (uint32_t i = 1; i < blocks->count; i++)
        if (blocks->items[i].entry == BLOCK_FOLLOWS &&
            goes_on(&w->code.insns.items[blocks->items[i].first - 1]))
            vec_push(&edges, (struct graph_edge){i - 1, i});
    vec_each (edge, &w->code.edges) {
        struct graph_edge link = {blocks->of_insn[edge->from], blocks->of_insn[edge->to]};
        if (!edge->is_exceptional || blocks->items[link.to].entry == BLOCK_FOLLOWS)
            vec_push(&edges, link);
    }
    blocks->graph = graph_make(&edges, blocks->count, &w->scratch);
    vec_deinit(&edges);
}

static bool is_padding(const struct code *code, const struct code_block *block)
{
    for (uint32_t i = block->first; i < block->end; i++) {
        const struct insn *insn = &code->insns.items[i];
        if (insn->flow != FLOW_TRAP &&
            (insn->flow != FLOW_NEXT || insn->writes || (insn->memory.access & ACCESS_WRITE)))
            return false;
    }
    return true;
}

static bool only_throws(const struct code *code, const struct code_block *block)
{
    const struct insn *last = &code->insns.items[block->end - 1];
    if (last->flow == FLOW_TRAP)
        return block->end - block->first > 1 && last[-1].flow == FLOW_CALL;
    return last->throws || (last->flow == FLOW_CALL && block->end == code->insns.count);
}

/* Such as the call that runs a static constructor the first time. */
static bool is_detour(const struct method_work *w, const struct code_blocks *blocks, size_t index,
                      size_t back)
{
    const struct code_block *block = &blocks->items[index];
    const struct insn *first = &w->code.insns.items[block->first];
    struct graph_vertices after = graph_neighbours(blocks->graph.after, index);
    if (first->flow != FLOW_CALL || !first->target || after.count != 1 || *after.items != back ||
        graph_neighbours(blocks->graph.before, index).count != 1)
        return false;
    const struct method *callee = model_method_at(w->program->model, first->target);
    return !callee || callee->frames.items->kind == FRAME_NATIVE;
}

static bool leads_on(const struct method_work *w, const struct code_blocks *blocks, size_t index)
{
    size_t ways = 0;
    bool falls_in = false;
    graph_each (next, blocks->graph.after, index) {
        falls_in |= *next == index + 1 && !blocks->items[*next].only_throws;
        blocks->items[*next].is_detour |= is_detour(w, blocks, *next, index + 1);
        if (*next == index + 1 || blocks->items[*next].is_detour)
            ways++;
        else if (!blocks->items[*next].only_throws)
            return false;
    }
    return falls_in && graph_neighbours(blocks->graph.before, index + 1).count == ways;
}

struct code_blocks code_blocks_find(struct method_work *w)
{
    const struct code *code = &w->code;
    const bool *is_leader = find_leaders(w);
    struct code_blocks blocks = {.of_insn = arena_array(&w->scratch, uint32_t, code->insns.count)};
    for (size_t i = 0; i < code->insns.count; i++) {
        blocks.count += is_leader[i];
        blocks.of_insn[i] = (uint32_t)blocks.count - 1;
    }
    blocks.items = arena_array(&w->scratch, struct code_block, blocks.count);
    for (uint32_t i = 0; i < code->insns.count; i++) {
        struct code_block *block = &blocks.items[blocks.of_insn[i]];
        block->first = is_leader[i] ? i : block->first;
        block->end = i + 1;
    }
    vec_each (frame, &w->method->frames)
        if (code_index(code, frame->start) < code->insns.count)
            blocks.items[blocks.of_insn[code_index(code, frame->start)]].entry =
                BLOCK_BEGINS_FUNCLET;
    blocks.items->entry = BLOCK_BEGINS_METHOD;

    connect_blocks(w, &blocks);
    for (size_t i = 0; i < blocks.count; i++) {
        struct code_block *block = &blocks.items[i];
        block->only_throws = only_throws(code, block);
        if (block->entry == BLOCK_FOLLOWS && !graph_neighbours(blocks.graph.before, i).count &&
            !is_padding(code, block))
            block->entry = BLOCK_IS_STRAY;
    }
    for (size_t i = 0; i < blocks.count; i++)
        blocks.items[i].leads_on = leads_on(w, &blocks, i);
    return blocks;
}
