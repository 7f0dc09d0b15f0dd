#include "dwarfgen/table/lines.h"

#include "base/map.h"

/* What the table says of the code from one address on. */
struct table_row {
    struct table_line outer, inner;
    uint32_t copy;
};

struct line_gatherer {
    struct table_contents *contents;
    struct arena arena;
    struct strmap copy_numbers; /* by their table_copy */
    VEC(struct table_row) rows; /* by the number of a copy in the current method; without `inner` */
    struct table_row last, next; /* `next` is not yet written, since another may replace it */
};

static uint32_t number_of(struct line_gatherer *g, struct table_copy copy)
{
    uint32_t number = (uint32_t)strmap_get(&g->copy_numbers, &copy, sizeof copy).number;
    if (!number) {
        vec_push(&g->contents->inlining.copies, copy);
        number = (uint32_t)g->contents->inlining.copies.count;
        const void *key = arena_copy(&g->arena, &copy, 1, sizeof copy);
        strmap_slot(&g->copy_numbers, key, sizeof copy)->number = number;
    }
    return number;
}

static void number_copies(struct line_gatherer *g, const struct method *method)
{
    g->rows.count = 0;
    vec_push(&g->rows, (struct table_row){0});
    vec_each (copy, &method->copies) {
        uint32_t file = copy->call_line ? copy->call_file : 0;
        struct table_row row = {.outer = {.file = file, .line = copy->call_line}};
        struct table_copy stored = {copy->inlinee->index};
        if (copy->caller) {
            row = g->rows.items[copy->caller];
            stored = (struct table_copy){stored.inlinee, row.copy, file, copy->call_line};
        }
        row.copy = number_of(g, stored);
        vec_push(&g->rows, row);
    }
}

static bool differ(struct table_line a, struct table_line b)
{
    return a.line != b.line || (a.line && a.file != b.file);
}

/* After a call, any change gets an outer line, whose flag says that the call ends there. */
static void write_next(struct line_gatherer *g)
{
    struct table_contents *contents = g->contents;
    const struct table_row *row = &g->next;
    bool changes_copy = row->copy != g->last.copy;
    bool changes_inlining = changes_copy || differ(row->inner, g->last.inner);
    if (differ(row->outer, g->last.outer) || (row->outer.follows_call && changes_inlining))
        vec_push(&contents->lines, row->outer);
    if (changes_copy)
        vec_push(&contents->inlining.code,
                 (struct table_inlined_code){row->outer.vaddr, row->copy});
    table_line_list *inner = &contents->inlined_lines;
    if (row->copy && differ(row->inner, inner->count ? *vec_last(inner) : (struct table_line){0}))
        vec_push(inner, row->inner);
    g->last = *row;
}

static void add_row(struct line_gatherer *g, const struct line_row *row)
{
    if (row->vaddr != g->next.outer.vaddr)
        write_next(g);
    g->next = g->rows.items[row->copy];
    *(row->copy ? &g->next.inner : &g->next.outer) =
        (struct table_line){.file = row->file, .line = row->line};
    g->next.outer.vaddr = g->next.inner.vaddr = row->vaddr;
    g->next.outer.follows_call = row->follows_call;
}

void table_add_lines(const struct model *model, struct table_contents *contents)
{
    struct line_gatherer g = {contents};
    vec_each (method, &model->methods) {
        number_copies(&g, *method);
        vec_each (row, &(*method)->rows)
            add_row(&g, row);
        add_row(&g, &(struct line_row){(*method)->code.end});
    }
    write_next(&g);
    vec_deinit(&g.rows);
    strmap_deinit(&g.copy_numbers);
    arena_deinit(&g.arena);
}
