/* early_rows.c: keeps lldb's breakpoints at the start of their statement.
 *
 * lldb ignores `is_stmt`, and breaks at the lowest address that a line has in each lexical block.
 * So a later part of a statement that lies before its start would take the breakpoint. A call
 * there, or what can fault, keeps its line in a block of its own. Other code gets none. */
#include "dwarfgen/lines/placement.h"
#include "dwarfgen/rows.h"

/* Each new block is one more to search through. */
enum { BLOCK_LIMIT = 256 };

static bool scope_holds(const struct scope *scope, uint64_t vaddr)
{
    size_t next = first_index(i, scope->spans.count, scope->spans.items[i].start > vaddr);
    return next && span_holds(scope->spans.items[next - 1], vaddr);
}

static void add_block(struct method_work *w, struct span span)
{
    struct scope **siblings = &w->method->scopes;
    for (struct scope *scope = *siblings; scope;) {
        if (scope_holds(scope, span.start))
            siblings = &scope->children;
        scope = siblings == &scope->children ? scope->children : scope->next;
    }
    struct scope *block = arena_new(w->arena, struct scope);
    *block = (struct scope){*siblings, .spans = {arena_copy(w->arena, &span, 1, sizeof span), 1},
                            .is_for_lines = true};
    *siblings = block;
}

static uint64_t first_to_be_seen(const struct method_work *w, struct span span)
{
    for (size_t i = code_index(&w->code, span.start), end = code_index(&w->code, span.end); i < end;
         i++)
        if (w->placement->insns[i].can_be_seen)
            return w->code.insns.items[i].vaddr;
    return span.end;
}

static uint64_t line_key(const struct line_row *row)
{
    return (uint64_t)row->file << 32 | row->line;
}

size_t set_early_rows_apart(struct method_work *w)
{
    struct method *method = w->method;
    if (!w->placement)
        return 0;
    struct intmap starts = {0};
    for (size_t i = method->rows.count; i-- > 0;)
        if (!method->rows.items[i].is_continuation && !method->rows.items[i].copy)
            intmap_slot(&starts, line_key(&method->rows.items[i]))->number =
                method->rows.items[i].vaddr;

    size_t count = 0, block_count = 0;
    struct row_editor editor = row_editor_begin(method);
    vec_each (row, &method->rows) {
        if (!row->is_continuation || row->copy ||
            intmap_get(&starts, line_key(row)).number < row->vaddr)
            continue;
        struct span span = row_span(method, row);
        span.start = first_to_be_seen(w, span);
        if (span.start > row->vaddr) {
            row_editor_seek(&editor, row->vaddr);
            row_editor_add(&editor, row_continuation(row->vaddr, row->file, 0));
            if (!span_is_empty(span))
                row_editor_add(&editor, row_continuation(span.start, row->file, row->line));
        }
        if (!span_is_empty(span) && block_count++ < BLOCK_LIMIT)
            add_block(w, span);
        count++;
    }
    row_editor_end(&editor, w->arena);
    intmap_deinit(&starts);
    return count;
}
