/* place_method.c: works out a method's placement, and from it the rows of its own lines.
 *
 * The passes over variables follow those rows. inlined_rows.c then adds what is inlined. */
#include "dwarfgen/lines/placement.h"
#include "dwarfgen/lines/row_marks.h"
#include "dwarfgen/rows.h"

/* The most bits that the sets of a method's blocks may have, since they grow with the square of its
 * size. A larger method is treated as one without IL. */
#define BLOCK_SET_LIMIT ((size_t)1 << 30)

/* The C# compiler's Debug code has a row for every statement, and a `nop` for each brace. */
static bool is_debug_il(const struct method_source *source)
{
    for (size_t i = 0; i < source->point_count; i++)
        if (source->points[i].il_offset < source->il.size &&
            source->il.data[source->points[i].il_offset] == IL_OP_NOP)
            return true;
    return false;
}

static bool read_steps(struct method_work *w, struct placement *p, const struct record_body **body)
{
    const struct record_join *join = w->program->join;
    const struct node_source **sources = arena_array(&w->scratch, const struct node_source *,
                                                     w->recorded ? w->recorded->node_count : 1);
    p->is_recorded = w->recorded != NULL;
    if (p->is_recorded) {
        for (size_t i = 0; i < w->recorded->node_count; i++)
            sources[i] = record_join_source(join, &w->recorded->nodes[i]);
        /* Another instance that shares the code may have inlined other methods there. */
        static const struct node_source hidden = {.is_stub = true};
        for (size_t i = catalog_certain_nodes(w->method->identity); i < w->recorded->node_count;
             i++)
            sources[i] = &hidden;
        *body = row_marks_complete(w, *sources);
        return steps_read(w, *body, join->record->ils.items, sources, &p->steps);
    }
    const struct stand_in *stand_in = row_marks_stand_in(w);
    if (!stand_in)
        return false;
    *body = &stand_in->body;
    *sources = &stand_in->source;
    return steps_read(w, *body, &stand_in->il, sources, &p->steps);
}

static struct placement *place_insns(struct method_work *w)
{
    struct placement *p = arena_new(&w->scratch, struct placement);
    const struct record_body *body = NULL;
    if (!w->code.insns.count || !read_steps(w, p, &body))
        return NULL;
    p->blocks = code_blocks_find(w);
    if (p->blocks.count * (p->steps.steps.count + body->mapping_count) > BLOCK_SET_LIMIT)
        return NULL;
    marks_read(&p->steps, &p->blocks, body, p->is_recorded, &p->marks);
    placement_pin(p);
    placement_pin_suspensions(p);
    placement_spread(p);
    placement_find_starts(p);
    return p;
}

/* Without a record, optimised code keeps the compiler's line or has none. */
static void keep_confirmed_lines(struct method_work *w, struct placement *p)
{
    struct source_place *nowhere = arena_new(&w->scratch, struct source_place);
    for (size_t i = 0; i < w->code.insns.count; i++) {
        const struct line_row *row = rows_at(w->method, w->code.insns.items[i].vaddr);
        const struct source_point *point = p->insns[i].place->point;
        if (point && (!row || row->line != point->line))
            p->insns[i].place = nowhere;
    }
}

/* A funclet's prologue takes the line of the statement that it runs straight into. */
static void line_funclet_prologues(struct method_work *w, struct placement *p)
{
    vec_each (block, &p->blocks) {
        uint32_t end = block->first;
        while (block->entry == BLOCK_BEGINS_FUNCLET && end < block->end &&
               !p->insns[end].is_pinned && !place_at_depth(p->insns[end].place, 0)->point)
            end++;
        for (uint32_t i = block->first; i < end && end < w->code.insns.count; i++)
            p->insns[i].place = place_at_depth(p->insns[end].place, 0);
    }
}

/* Hidden code at the entry gets no row, as from the compiler. Returns how many rows are new. */
static size_t write_own_rows(struct method_work *w, const struct placement *p)
{
    struct method *method = w->method;
    const struct statement_start *start = p->starts.items, *end = start + p->starts.count;
    row_list rows = {0};
    size_t count = 0;
    for (uint32_t i = 0; i < w->code.insns.count; i++) {
        const struct source_point *point = place_at_depth(p->insns[i].place, 0)->point;
        const struct code_block *block = &p->blocks.items[p->blocks.of_insn[i]];
        bool begins_frame = block->first == i && (block->entry == BLOCK_BEGINS_METHOD ||
                                                  block->entry == BLOCK_BEGINS_FUNCLET);
        bool starts = begins_frame;
        for (; start < end && start->insn == i; start++)
            starts |= !start->place->caller;
        struct line_row row = {w->code.insns.items[i].vaddr, point ? point->file : method->file,
                               point ? point->line : 0, .is_inferred = !p->insns[i].is_marked && i,
                               .is_continuation = point && !starts};
        bool continues = rows.count ? vec_last(&rows)->line == row.line &&
                                          (!point || vec_last(&rows)->file == row.file)
                                    : !point;
        if (continues && !(starts && (point || rows.count)))
            continue;
        const struct line_row *old = rows_at(method, row.vaddr);
        count += point && (!old || old->line != row.line);
        vec_push(&rows, row);
    }
    rows_replace(method, w->arena, &rows);
    return count;
}

size_t restore_lost_rows(struct method_work *w)
{
    bool is_optimized = w->program->model->is_optimized;
    bool needs_nothing = !is_optimized && w->source && is_debug_il(w->source);
    w->placement = needs_nothing ? NULL : place_insns(w);
    if (!w->placement)
        return 0;
    if (!w->placement->is_recorded && is_optimized)
        keep_confirmed_lines(w, w->placement);
    line_funclet_prologues(w, w->placement);
    return write_own_rows(w, w->placement);
}
