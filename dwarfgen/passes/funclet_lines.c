/* funclet_lines.c: the rows of the prologues and epilogues of handlers.
 *
 * The compiler gives every prologue the line of the method's first IL instruction, and every
 * epilogue that of its last, in funclets too. */
#include "dwarfgen/passes/epilogues.h"
#include "dwarfgen/rows.h"

/* The line that the compiler gives this method's epilogues, or zero if its body has none. */
static uint32_t last_line(const struct method_work *w)
{
    uint32_t line = 0;
    vec_each (row, &w->method->rows)
        if (row->vaddr < w->method->frames.items->end && row->line > line &&
            row_epilogue_exit(w, row))
            line = row->line;
    return line;
}

/* A breakpoint on a method's first or last line must not stop in its handlers. A funclet's prologue
 * takes the line of the statement that it runs straight into, and its epilogue goes on in the line
 * before, unless a closing brace has its row there. */
size_t reline_funclets(struct method_work *w)
{
    struct method *method = w->method;
    if (method->frames.count == 1 || !method->rows.count)
        return 0;
    row_list rows = {0};
    size_t next = 0, count = 0;
    uint32_t last = last_line(w);
    for (size_t i = 0; i < method->frames.count; i++) {
        const struct frame *frame = &method->frames.items[i];
        size_t start = rows.count;
        if (i > 0)
            vec_push(&rows, (struct line_row){frame->start, method->file, 0, false});
        for (; next < method->rows.count && method->rows.items[next].vaddr < frame->end; next++) {
            const struct line_row *row = &method->rows.items[next];
            if (i > 0 && (row->vaddr == frame->start ||
                          ((!last || row->line == last) && row_epilogue_exit(w, row))))
                count++;
            else
                vec_push(&rows, *row);
        }
        if (i > 0 && rows.count > start + 1 &&
            code_runs_straight(&w->code,
                               (struct span){frame->start, rows.items[start + 1].vaddr})) {
            rows.items[start] = rows.items[start + 1];
            rows.items[start].vaddr = frame->start;
            rows.items[start].is_inferred = true;
        }
    }
    rows_replace(w->method, w->arena, &rows);
    return count;
}
