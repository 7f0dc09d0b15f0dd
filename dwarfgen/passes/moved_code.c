/* moved_code.c: the lines of optimised code that stands apart from its statement.
 *
 * A block that has no row would pass for part of whatever lies before it: the second half of a
 * condition, an inlined slow path, the throw for an index out of range. So lines follow control
 * flow instead of addresses. */
#include "dwarfgen/passes/row_flow.h"
#include "dwarfgen/rows.h"

size_t reline_moved_code(struct method_work *w)
{
    if (!w->program->model->is_optimized || !w->method->rows.count || !w->code.edges.count)
        return 0;
    const struct flow_line *lines = row_flow_trace(w);
    struct row_editor editor = row_editor_begin(w->method);
    for (size_t i = 0; i < w->code.insns.count; i++) {
        const struct insn *insn = &w->code.insns.items[i];
        const struct line_row *last = row_editor_seek(&editor, insn->vaddr);
        struct flow_line line = lines[i];
        if (!last || last->vaddr == insn->vaddr || insn->flow == FLOW_TRAP || !line.is_reached)
            continue;
        if (line.line != last->line || (line.line && line.file != last->file))
            row_editor_add(&editor, row_continuation(insn->vaddr, line.file, line.line));
    }
    return row_editor_end(&editor, w->arena);
}
