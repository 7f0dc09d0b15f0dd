/* rows.h: finding and replacing a method's line rows. */
#pragma once

#include "base/search.h"
#include "dwarfgen/model.h"

/* The index of the first row at or after `vaddr`, or their count. */
static inline size_t rows_index(const struct method *method, uint64_t vaddr)
{
    return first_index(i, method->rows.count, method->rows.items[i].vaddr >= vaddr);
}

/* The row in force at `vaddr`, or NULL. */
static inline struct line_row *rows_at(const struct method *method, uint64_t vaddr)
{
    size_t next = rows_index(method, vaddr + 1);
    return next ? &method->rows.items[next - 1] : NULL;
}

typedef VEC(struct line_row) row_list;

/* Moves the list into the arena, as the method's rows. */
static inline void rows_replace(struct method *method, struct arena *arena, row_list *rows)
{
    array_assign(&method->rows, arena, rows);
    vec_deinit(rows);
}

static inline struct span row_span(const struct method *method, const struct line_row *row)
{
    bool is_last = row + 1 == method->rows.items + method->rows.count;
    return (struct span){row->vaddr, is_last ? method->code.end : row[1].vaddr};
}

/* A row for code that goes on with a statement, or has no line. */
static inline struct line_row row_continuation(uint64_t vaddr, uint32_t file, uint32_t line)
{
    return (struct line_row){vaddr, file, line, .is_inferred = true, .is_continuation = line != 0};
}

/* Adds rows to a method's, in the order of their addresses. */
struct row_editor {
    struct method *method;
    row_list rows;
    size_t copied, added;
};

static inline struct row_editor row_editor_begin(struct method *method)
{
    return (struct row_editor){method};
}

/* Moves on to `vaddr`. Returns the row in force there, or NULL. */
static inline const struct line_row *row_editor_seek(struct row_editor *e, uint64_t vaddr)
{
    while (e->copied < e->method->rows.count && e->method->rows.items[e->copied].vaddr <= vaddr)
        vec_push(&e->rows, e->method->rows.items[e->copied++]);
    return e->rows.count ? vec_last(&e->rows) : NULL;
}

/* At the address last sought. It replaces a row that starts there. */
static inline void row_editor_add(struct row_editor *e, struct line_row row)
{
    if (e->rows.count && vec_last(&e->rows)->vaddr == row.vaddr)
        e->rows.count--;
    vec_push(&e->rows, row);
    e->added++;
}

/* Returns how many rows were added. */
static inline size_t row_editor_end(struct row_editor *e, struct arena *arena)
{
    row_editor_seek(e, UINT64_MAX);
    if (e->added)
        array_assign(&e->method->rows, arena, &e->rows);
    vec_deinit(&e->rows);
    return e->added;
}
