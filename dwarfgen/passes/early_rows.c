/* early_rows.c: keeps lldb's breakpoints at the start of their statement.
 *
 * lldb ignores `is_stmt`, and breaks at the lowest address that a line has in each lexical block.
 * So a later part of a statement that lies before its start would take the breakpoint. A call there
 * that is seldom made, as to throw, keeps its line in a block of its own. Other code gets none. */
#include "dwarfgen/passes/assignments.h"
#include "dwarfgen/passes/row_flow.h"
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

/* A call that does not return, or that a branch just before it jumps over. */
static bool is_off_the_usual_path(const struct code *code, size_t call)
{
    enum { ARGUMENT_INSNS = 3 };
    const struct insn *insns = code->insns.items;
    if (call + 1 == code->insns.count || insns[call + 1].flow == FLOW_TRAP)
        return true;
    for (size_t i = call; i-- > 0 && call - i <= ARGUMENT_INSNS;)
        if (insns[i].flow != FLOW_NEXT)
            return insns[i].flow == FLOW_BRANCH && insns[i].target == insns[call + 1].vaddr;
    return false;
}

static uint64_t first_rare_call(const struct code *code, struct span span)
{
    for (size_t i = code_index(code, span.start), end = code_index(code, span.end); i < end; i++)
        if (code->insns.items[i].flow == FLOW_CALL && is_off_the_usual_path(code, i))
            return code->insns.items[i].vaddr;
    return span.end;
}

size_t set_early_rows_apart(struct method_work *w)
{
    struct method *method = w->method;
    bool has_continuation = false;
    vec_each (row, &method->rows)
        has_continuation |= row->is_continuation;
    if (!has_continuation)
        return 0;
    struct intmap starts = {0}; /* by line */
    for (size_t i = method->rows.count; i-- > 0;)
        if (!method->rows.items[i].is_continuation)
            intmap_slot(&starts, method->rows.items[i].line)->number = method->rows.items[i].vaddr;

    struct line_set statements = statement_lines(w);
    size_t count = 0, block_count = 0;
    struct row_editor editor = row_editor_begin(method);
    vec_each (row, &method->rows) {
        if (!row->is_continuation || intmap_get(&starts, row->line).number < row->vaddr)
            continue;
        struct span span = row_span(method, row);
        if (span.end == intmap_get(&starts, row->line).number &&
            !line_set_has(statements, row->line) && code_runs_straight(&w->code, span)) {
            /* The start was only inferred, and this is a better one. */
            row->is_continuation = false;
            continue;
        }
        span.start = block_count < BLOCK_LIMIT ? first_rare_call(&w->code, span) : span.end;
        row_editor_seek(&editor, row->vaddr);
        row_editor_add(&editor, row_continuation(row->vaddr, row->file, 0));
        if (!span_is_empty(span)) {
            row_editor_add(&editor, row_continuation(span.start, row->file, row->line));
            add_block(w, span);
            block_count++;
        }
        count++;
    }
    row_editor_end(&editor, w->arena);
    intmap_deinit(&starts);
    return count;
}
