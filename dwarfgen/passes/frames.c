/* frames.c: a method's body and funclets as the separate functions that they are. */
#include "base/text.h"
#include "dwarfgen/code/helper_rules.h"
#include "dwarfgen/passes/pass.h"

/* lldb picks unwind data by where the function starts, so it fails in a funclet that lies inside
 * its method's range. */
size_t split_funclets(struct program *p)
{
    struct model *model = p->model;
    size_t count = 0;
    vec_each (item, &model->methods) {
        struct method *method = *item;
        const struct frame *body = frames_find(&model->frames, method->code.start);
        const struct frame *last = body ? frames_last_funclet(&model->frames, body) : NULL;
        if (body && body->start == method->code.start && last->end <= method->code.end) {
            method->frames.items = body;
            method->frames.count = (size_t)(last - body) + 1;
            method->code.end = last->end; /* on arm64 its constants and jump tables follow */
        } else {                          /* a stub, which has no unwind data */
            struct frame whole = {method->code.start, method->code.end, method->code.start,
                                  .kind = FRAME_NATIVE};
            method->frames.items = arena_copy(&model->arena, &whole, 1, sizeof whole);
            method->frames.count = 1;
        }
        count += method->frames.count - 1;
    }
    return count;
}

/* Nested clauses overlap as siblings, they hold no variables, and no debugger reads them. A handler
 * now has an entry of its own. */
size_t drop_try_blocks(struct method_work *w)
{
    size_t count = w->method->clauses.count * 2;
    w->method->clauses.count = 0;
    return count;
}

size_t rewrite_unwind_rows(struct method_work *w)
{
    struct method *method = w->method;
    struct buffer rows = {0};
    size_t count = 0;
    method->unwind = arena_array(w->arena, struct bytes, method->frames.count);
    for (size_t i = 0; i < method->frames.count; i++) {
        const struct frame *frame = &method->frames.items[i];
        rows.size = 0;
        if (!unwind_describe(&w->code, frame, &rows, &w->layouts[i]) || frame->kind == FRAME_NATIVE)
            continue;
        method->unwind[i] =
            (struct bytes){arena_copy(w->arena, rows.data, rows.size, 1), rows.size};
        count++;
    }
    buffer_deinit(&rows);
    return count;
}

/* A backtrace would end at the routine that throws a hardware exception, which is entered without a
 * call. And on arm64 the routines that call a funclet say that their frame is found by x29, and
 * then load the method's x29, so that a backtrace from a handler would skip the frames that threw.
 */
size_t rewrite_dispatcher_rows(struct program *p)
{
    struct model *model = p->model;
    struct helper_request request = {model->image, model->runtime.facts, true, &model->arena};
    vec_each (symbol, &model->labels.others)
        if (text_equal(symbol->name, FAULT_STUB) ||
            (text_after(symbol->name, "RhpCall") && text_ends_with(symbol->name, "Funclet")))
            helper_rules_describe(&request, symbol, &model->runtime_unwind);
    return model->runtime_unwind.count;
}
