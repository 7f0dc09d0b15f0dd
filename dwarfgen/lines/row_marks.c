#include "dwarfgen/lines/row_marks.h"

#include "dwarfgen/passes/epilogues.h"
#include "dwarfgen/rows.h"

static bool copy_points(struct method_work *w, struct node_source *out)
{
    const struct method_source *source = w->source;
    out->points.items = arena_array(&w->scratch, struct source_point, source->point_count);
    for (const struct sequence_point *point = source->points;
         point < source->points + source->point_count; point++) {
        if (point->document != source->points->document)
            return false;
        out->points.items[out->points.count++] =
            (struct source_point){point->il_offset, w->method->file, point->line, true};
    }
    return true;
}

static void copy_clauses(struct method_work *w, struct record_il *out)
{
    VEC(struct record_clause) list = {0};
    struct il_clauses clauses = w->source->clauses;
    for (struct il_clause c; il_next_clause(&clauses, &c);)
        vec_push(&list, (struct record_clause){c.try_start, c.try_end, c.handler_start,
                                               c.handler_end, c.filter_start, c.is_finally});
    out->clauses = arena_copy(&w->scratch, list.items, list.count, sizeof *list.items);
    out->clause_count = list.count;
    vec_deinit(&list);
}

static int by_line(const void *a, const void *b)
{
    const struct source_point *first = a, *second = b;
    return first->line != second->line ? ORDER(first->line, second->line)
                                       : ORDER(first->il_offset, second->il_offset);
}

static struct node_source sort_by_line(struct method_work *w, const struct node_source *source)
{
    struct node_source sorted = {0};
    array_assign(&sorted.points, &w->scratch, &source->points);
    vec_sort(&sorted.points, by_line);
    return sorted;
}

/* A row may be that of any statement on its line. More than the limit means generated code. */
static bool map_rows(struct method_work *w, struct stand_in *out)
{
    enum { POINTS_PER_LINE_LIMIT = 64 };
    struct node_source sorted = sort_by_line(w, &out->source);
    VEC(struct record_mapping) list = {0};
    bool ok = true;
    vec_each (row, &w->method->rows) {
        size_t first =
            first_index(i, sorted.points.count, sorted.points.items[i].line >= row->line);
        size_t end = first_index(i, sorted.points.count, sorted.points.items[i].line > row->line);
        ok &= end - first <= POINTS_PER_LINE_LIMIT;
        for (size_t i = first; ok && i < end && row_starts_statement(w, row); i++)
            vec_push(&list, (struct record_mapping){RECORD_STATEMENT,
                                                    (uint32_t)(row->vaddr - w->method->code.start),
                                                    0, sorted.points.items[i].il_offset});
    }
    out->body.mappings = arena_copy(&w->scratch, list.items, list.count, sizeof *list.items);
    out->body.mapping_count = list.count;
    vec_deinit(&list);
    return ok;
}

struct stand_in *row_marks_stand_in(struct method_work *w)
{
    if (!w->source || !w->source->point_count || !w->source->il.size || !w->method->rows.count)
        return NULL;
    struct stand_in *s = arena_new(&w->scratch, struct stand_in);
    s->node.call_offset = RECORD_UNKNOWN;
    s->il.code = w->source->il;
    s->body = (struct record_body){.nodes = &s->node, .node_count = 1};
    copy_clauses(w, &s->il);
    return copy_points(w, &s->source) && map_rows(w, s) ? s : NULL;
}

const struct record_body *row_marks_complete(struct method_work *w, const struct node_source *own)
{
    const struct record_mapping *next = w->recorded->mappings,
                                *end = next + w->recorded->mapping_count;
    struct record_mapping *mappings = arena_array(
        &w->scratch, struct record_mapping, w->recorded->mapping_count + w->method->rows.count);
    struct node_source sorted = {0};
    size_t count = 0;
    vec_each (row, &w->method->rows) {
        uint32_t offset = (uint32_t)(row->vaddr - w->method->code.start);
        bool has_mapping = false;
        for (; next < end && next->code_offset <= offset; next++) {
            has_mapping |= next->code_offset == offset && next->kind != RECORD_UNMAPPED;
            mappings[count++] = *next;
        }
        if (has_mapping || !row_starts_statement(w, row))
            continue;
        if (!sorted.points.items)
            sorted = sort_by_line(w, own);
        size_t i = first_index(k, sorted.points.count, sorted.points.items[k].line >= row->line);
        const struct source_point *point = i < sorted.points.count ? &sorted.points.items[i] : NULL;
        if (point && point->line == row->line && point->file == row->file)
            mappings[count++] =
                (struct record_mapping){RECORD_STATEMENT, offset, 0, point->il_offset};
    }
    for (; next < end; next++)
        mappings[count++] = *next;
    struct record_body *body = arena_copy(&w->scratch, w->recorded, 1, sizeof *body);
    body->mappings = mappings;
    body->mapping_count = count;
    return body;
}
