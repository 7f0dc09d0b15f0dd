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
