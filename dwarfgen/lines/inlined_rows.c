/* inlined_rows.c: a method's final rows, in which inlined code has its own lines and its copy. */
#include "dwarfgen/lines/placement.h"
#include "dwarfgen/rows.h"

struct row_writer {
    struct method_work *work;
    const struct placement *p;
    row_list rows;
    VEC(struct inlined_copy) copies;
    struct intmap copy_numbers;
    uint32_t neutral_line; /* or zero */
};

static uint32_t copy_of(struct row_writer *r, const struct source_place *place)
{
    if (!place->caller)
        return 0;
    const struct source_point *call = place->caller->point;
    struct inlined_copy copy = {.caller = copy_of(r, place->caller),
                                .call_file = call ? call->file : r->work->method->file,
                                .call_line = call ? call->line : 0};
    const uint32_t identity[] = {place->node, copy.caller, copy.call_file, copy.call_line};
    union map_value *number = intmap_slot(
        &r->copy_numbers, slice_key((struct slice){(const char *)identity, sizeof identity}, 0));
    if (!number->number) {
        copy.inlinee = record_join_inlinee(r->work->program->join, r->work->method,
                                           r->p->steps.nodes.items[place->node].recorded);
        vec_push(&r->copies, copy);
        number->number = r->copies.count;
    }
    return (uint32_t)number->number;
}

/* The line of the method's name, or else of its closing brace, if no statement is on it. */
static uint32_t find_neutral_line(const struct method_work *w, const struct placement *p)
{
    const struct step_node *root = p->steps.nodes.items;
    const struct il_step *last = &p->steps.steps.items[root->end_step - 1];
    if (!p->is_recorded || !root->source->points.count)
        return 0;
    bool is_header_free = true;
    vec_each (point, &root->source->points)
        is_header_free &= point->line > w->method->line || point->file != w->method->file;
    if (is_header_free)
        return w->method->line;
    bool is_brace = last->action == IL_RETURN && last->starts_statement && last->point &&
                    last->point->file == w->method->file;
    return is_brace ? last->point->line : 0;
}

/* gdb's `next` stops in every stretch without a line. So where an instruction is not pinned, an
 * inlinee without a line counts as its caller, and the method's own code has a line that is no
 * statement's.
 */
static struct line_row row_of_insn(struct row_writer *r, size_t index)
{
    const struct insn *insn = &r->work->code.insns.items[index];
    const struct source_place *place = r->p->insns[index].place;
    bool is_loose = !r->p->insns[index].is_pinned || insn->flow == FLOW_RETURN;
    while (is_loose && place->caller && !place->point &&
           r->p->steps.nodes.items[place->node].source->points.count)
        place = place->caller;
    struct line_row row = row_continuation(insn->vaddr, r->work->method->file, 0);
    if (place->point)
        row = row_continuation(insn->vaddr, place->point->file, place->point->line);
    else if (is_loose && !place->caller)
        row = row_continuation(insn->vaddr, row.file, r->neutral_line);
    row.copy = copy_of(r, place);
    return row;
}

static bool is_same_line(const struct line_row *a, const struct line_row *b)
{
    return a->line == b->line && (!a->line || a->file == b->file);
}

static void add_row(struct row_writer *r, struct line_row row, bool begins_frame)
{
    const struct line_row *last = r->rows.count ? vec_last(&r->rows) : NULL;
    bool says_more = begins_frame || row.ends_prologue || (row.line && !row.is_continuation);
    if (last ? says_more || last->copy != row.copy || !is_same_line(last, &row)
             : row.line || row.copy)
        vec_push(&r->rows, row);
}

/* A statement that found no instruction of its own gets a row of no length. gdb stops there, unless
 * the next row is in another file, and shows the address's last row that starts a statement. */
static const struct statement_start *add_starts(struct row_writer *r, size_t index,
                                                const struct statement_start *start,
                                                struct line_row *row)
{
    for (; start < r->p->starts.items + r->p->starts.count && start->insn <= index; start++) {
        const struct source_point *point = start->place->point;
        if (start->insn < index || !point || !row->line || point->file != row->file ||
            !r->p->insns[index].place->point)
            continue;
        if (point->line != row->line)
            vec_push(&r->rows,
                     (struct line_row){row->vaddr, row->file, point->line, .copy = row->copy});
        row->is_continuation = false;
    }
    return start;
}

/* The passes over prologues have had their say on the rows up to each frame's first statement. */
static void write_frame(struct row_writer *r, size_t frame_index,
                        const struct statement_start **start)
{
    const struct method_work *w = r->work;
    const struct frame *frame = &w->method->frames.items[frame_index];
    for (size_t i = code_index(&w->code, frame->start), end = code_index(&w->code, frame->end);
         i < end; i++) {
        uint64_t vaddr = w->code.insns.items[i].vaddr;
        const struct line_row *own = rows_at(w->method, vaddr);
        bool is_own_start = own && own->vaddr == vaddr;
        const struct insn_place *placed = &r->p->insns[i];
        struct line_row row = row_continuation(vaddr, w->method->file, 0);
        /* Runtime async begins with inlined code of the runtime, where no breakpoint should stop.
         */
        bool begins_call = w->dispatch.call && i == w->dispatch.call && !placed->can_be_seen;
        if (own && (vaddr < w->layouts[frame_index].prologue_end || begins_call ||
                    (own->line && !placed->place->caller && !placed->place->point))) {
            row = is_own_start ? *own : row_continuation(vaddr, own->file, own->line);
        } else {
            row = row_of_insn(r, i);
            *start = add_starts(r, i, *start, &row);
            row.ends_prologue = is_own_start && own->ends_prologue && row.line;
            row.is_continuation &= !row.ends_prologue && vaddr > frame->start;
        }
        add_row(r, row, vaddr == frame->start);
    }
}

/* A debugger moves a breakpoint in a prologue to its end. If another statement has the instruction
 * there, and the prologue's own starts later, the prologue takes that other's line. */
static void match_prologue(struct row_writer *r, size_t first)
{
    struct line_row *entry = r->rows.items + first, *end = r->rows.items + r->rows.count;
    if (end - entry < 2 || !entry[1].ends_prologue || entry[1].copy ||
        is_same_line(entry, entry + 1))
        return;
    for (const struct line_row *row = entry + 2; row < end; row++) {
        if (!row->is_continuation && !row->copy && is_same_line(row, entry)) {
            entry->file = entry[1].file;
            entry->line = entry[1].line;
            return;
        }
    }
}

/* Half of a program's copies are a library's getters and the like, in which nothing can be called
 * or fail. Each would cost every debugger time as it starts, so their code counts as the caller's.
 */
static void drop_small_copies(struct method_work *w, struct placement *p)
{
    enum { SMALLEST_COPY = 8 }; /* in instructions */
    uint32_t *sizes = arena_array(&w->scratch, uint32_t, p->steps.nodes.count);
    for (size_t i = 0; i < w->code.insns.count; i++) {
        bool matters = p->insns[i].can_be_seen;
        for (const struct source_place *place = p->insns[i].place; place->caller;
             place = place->caller) {
            matters |= p->steps.nodes.items[place->node].source->is_own;
            sizes[place->node] += matters ? SMALLEST_COPY : 1;
        }
    }
    for (size_t i = 0; i < w->code.insns.count; i++)
        while (p->insns[i].place->caller && sizes[p->insns[i].place->node] < SMALLEST_COPY)
            p->insns[i].place = p->insns[i].place->caller;
    size_t kept = 0;
    vec_each (start, &p->starts)
        if (!start->place->caller || sizes[start->place->node] >= SMALLEST_COPY ||
            p->steps.nodes.items[start->place->node].source->is_own)
            p->starts.items[kept++] = *start;
    p->starts.count = kept;
}

size_t add_inlined_frames(struct method_work *w)
{
    if (!w->placement)
        return 0;
    if (w->placement->is_recorded) {
        drop_small_copies(w, w->placement);
        placement_separate_starts(w->placement);
    }
    struct row_writer r = {w, w->placement, .neutral_line = find_neutral_line(w, w->placement)};
    const struct statement_start *start = r.p->starts.items;
    for (size_t i = 0; i < w->method->frames.count; i++) {
        size_t first = r.rows.count;
        write_frame(&r, i, &start);
        if (r.rows.count > first)
            match_prologue(&r, first);
    }
    rows_replace(w->method, w->arena, &r.rows);
    array_assign(&w->method->copies, w->arena, &r.copies);
    vec_deinit(&r.copies);
    intmap_deinit(&r.copy_numbers);
    return w->method->copies.count;
}
