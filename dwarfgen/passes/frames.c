/* frames.c: a method's body and funclets as the separate functions that they are. */
#include "dwarfgen/passes/pass.h"

/* Whether the frames from `first` on cover exactly the method's code, and how many they are. */
static size_t count_frames(const struct frames *frames, const struct frame *first, struct span code)
{
    const struct frame *last = first;
    if (!first || first->start != code.start)
        return 0;
    while (last + 1 < frames->items + frames->count && last[1].method_start == code.start &&
           last[1].start == last->end)
        last++;
    return last->end == code.end ? (size_t)(last - first) + 1 : 0;
}

/* lldb picks unwind data by where the function starts, so it fails in a funclet that lies inside
 * its method's range. */
size_t split_funclets(struct program *p)
{
    struct model *model = p->model;
    size_t count = 0;
    vec_each (item, &model->methods) {
        struct method *method = *item;
        method->frames.items = frames_find(&model->frames, method->code.start);
        method->frames.count = count_frames(&model->frames, method->frames.items, method->code);
        if (!method->frames.count) { /* a stub, which has no unwind data */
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
