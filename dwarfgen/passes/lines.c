/* lines.c: rows that are not their method's own. */
#include "dwarfgen/passes/pass.h"
#include "dwarfgen/rows.h"

/* The compiler writes one sequence for all code, so a method without a row at its start went on in
 * the last line of the method before it. Rows now belong to their method; of several at one
 * address, only the last ever applied. */
size_t drop_inherited_lines(struct program *p)
{
    size_t count = 0;
    vec_each (item, &p->model->methods) {
        struct method *method = *item;
        size_t kept = 0;
        vec_each (row, &method->rows) {
            kept -= kept && method->rows.items[kept - 1].vaddr == row->vaddr;
            method->rows.items[kept++] = *row;
        }
        method->rows.count = kept;
        count += method->frames.items->kind == FRAME_BODY && !rows_at(method, method->code.start);
    }
    return count;
}

/* When .NET 9 folds a body into another it leaves a jump behind, with the rows of the lost body.
 * Some then fall inside that instruction, or on the next such jump. */
size_t clear_thunk_lines(struct program *p)
{
    size_t count = 0;
    vec_each (method, &p->model->methods) {
        if ((*method)->frames.items->kind == FRAME_NATIVE) {
            count += (*method)->rows.count;
            (*method)->rows.count = 0;
        }
    }
    return count;
}
