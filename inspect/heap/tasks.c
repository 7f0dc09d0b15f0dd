/* Fields are looked up once for each type, because a hung service has many boxes, and is paused. */
#include "inspect/heap/tasks.h"

#include "base/text.h"
#include "inspect/facts.h"
#include "inspect/heap/fields.h"
#include "inspect/heap/print.h"
#include "inspect/heap/runs.h"
#include "stacks/type_name.h"

enum {
    TASK_COMPLETED_MASK = 0x1600000, /* Task.TaskStateFlags.CompletedMask */
    NESTING_LIMIT = 32,
    LIST_LENGTH_LIMIT = 1 << 24,
};

#define COMPILER "System.Runtime.CompilerServices."
#define UNKNOWN_METHOD "an unknown method"

/* The fields in which each class keeps what is to run after it. A pooled box has it in a struct. */
static const enum clr_fact continuation_fields[] = {
    CLR_TASK_CONTINUATION,    CLR_AWAIT_ACTION,   CLR_CONTINUE_WITH_TASK,
    CLR_WRAPPER_CONTINUATION, CLR_DELEGATE_FIRST, CLR_TASK_AWAIT_AWAITER,
};

/* The fields in which the continuation at the head of a list keeps what the list awaits. */
static const enum clr_fact awaited_fields[] = {CLR_TASK_AWAIT_AWAITED, CLR_SOURCE_AWAIT_AWAITED};

/* Offsets are zero for what a class lacks: that is where its MethodTable is. */
struct class
{
    const char *name;
    const struct layout *layout;
    uint64_t continuation, state_flags, machine;
    uint64_t first_continuation; /* of a RuntimeAsyncTask */
    uint64_t awaited;
    const struct layout *machine_layout;
    bool is_list, is_blocking;
};

/* A state machine is a struct in optimised code, so zero is an offset like any other there. */
#define NO_FIELD UINT64_MAX

/* The offsets of a state machine's fields, or NO_FIELD. */
struct machine_shape {
    const struct state_machine *machine;
    uint64_t state, own_box, continuation;
    struct {
        uint64_t *items;
        size_t count;
    } awaited;
};

void tasks_init(struct tasks *tasks, struct target *target)
{
    *tasks = (struct tasks){.target = target};
    tasks->has_machines = machines_init(&tasks->machines, target);
}

void tasks_deinit(struct tasks *tasks)
{
    machines_deinit(&tasks->machines);
    intmap_deinit(&tasks->classes);
    intmap_deinit(&tasks->machine_shapes);
    intmap_deinit(&tasks->visits);
    intmap_deinit(&tasks->runs);
    vec_deinit(&tasks->frames);
    arena_deinit(&tasks->arena);
}

static bool contains(const char *name, enum clr_fact part)
{
    clr_each_spelling (spelling, part)
        if (strstr(name, spelling.text))
            return true;
    return false;
}

bool tasks_is_box_name(const char *name)
{
    return text_after(name, COMPILER) && contains(name, CLR_BOX_NAME) &&
           (text_after(name, COMPILER "AsyncTaskMethodBuilder<") ||
            text_after(name, COMPILER "PoolingAsyncValueTaskMethodBuilder<"));
}

bool tasks_is_box_type(const char *name)
{
    return tasks_is_box_name(name) || clr_is_spelled(CLR_RUNTIME_TASK, name);
}

bool tasks_is_mangled_box_name(const char *name)
{
    const char *rest = core_name_after(name, COMPILER);
    return rest && contains(rest, CLR_BOX_MANGLED_NAME) && !tasks_is_box_name(name) &&
           (text_after(rest, "AsyncTaskMethodBuilder_") ||
            text_after(rest, "PoolingAsyncValueTaskMethodBuilder_"));
}

/* The offset of a field of the runtime's, within the struct that `outer` is at `outer_offset`.
 * NO_FIELD if there is no such field, or if `outer` is NULL. */
static uint64_t offset_within(struct tasks *tasks, const struct member *outer,
                              uint64_t outer_offset, enum clr_fact field)
{
    const struct layout *layout = layouts_of_member(tasks->target->layouts, outer);
    uint64_t offset;
    return fact_member(tasks->target, layout, field, &offset) ? outer_offset + offset : NO_FIELD;
}

/* The same where the struct is a field of a state machine. */
static uint64_t offset_in_machine(struct tasks *tasks, const struct layout *layout,
                                  enum clr_fact holder, enum clr_fact field)
{
    uint64_t offset = 0;
    const struct member *outer = fact_try_member(tasks->target, layout, holder, &offset);
    return offset_within(tasks, outer, offset, field);
}

/* The offset of the first of these fields that the class has, or zero. */
static uint64_t offset_of_any(struct tasks *tasks, const struct layout *layout,
                              const enum clr_fact *fields, size_t count)
{
    uint64_t offset;
    for (size_t i = 0; i < count; i++)
        if (fact_is_base(clr_facts[fields[i]].owner, layout) &&
            fact_member(tasks->target, layout, fields[i], &offset))
            return offset;
    return 0;
}

static uint64_t continuation_offset(struct tasks *tasks, const struct layout *layout)
{
    uint64_t offset =
        offset_of_any(tasks, layout, continuation_fields, COUNT_OF(continuation_fields));
    if (offset || !fact_is_base(CLR_POOLED_BOX, layout))
        return offset;
    const struct member *source =
        fact_member(tasks->target, layout, CLR_POOLED_BOX_SOURCE, &offset);
    offset = offset_within(tasks, source, offset, CLR_TASK_SOURCE_CONTINUATION);
    return offset == NO_FIELD ? 0 : offset;
}

static void describe_runtime_task(struct tasks *tasks, struct class *class)
{
    struct target *target = tasks->target;
    uint64_t offset;
    if (fact_member(target, class->layout, CLR_TASK_STATE, &offset))
        class->first_continuation = offset;
    else
        facts_note_missing(target, CLR_TASK_STATE);
    if (!tasks->continuations.target)
        continuations_init(&tasks->continuations, target);
    if (!fact_type(target, CLR_DISPATCHER))
        facts_note_missing(target, CLR_DISPATCHER);
}

static void describe_class(struct tasks *tasks, struct class *class)
{
    struct target *target = tasks->target;
    class->continuation = continuation_offset(tasks, class->layout);
    class->is_list = text_equal(class->name, "System.Collections.Generic.List<object>");
    class->is_blocking = clr_is_spelled(CLR_BLOCKED_WAITER, class->name);
    class->awaited = offset_of_any(tasks, class->layout, awaited_fields, COUNT_OF(awaited_fields));
    if (!tasks_is_box_type(class->name))
        return;
    uint64_t offset;
    if (fact_member(target, class->layout, CLR_TASK_FLAGS, &offset))
        class->state_flags = offset;
    if (!tasks_is_box_name(class->name))
        describe_runtime_task(tasks, class);
    else
        class->machine_layout = layouts_of_member(
            target->layouts, fact_member(target, class->layout, CLR_BOX_MACHINE, &class->machine));
}

/* NULL if there is no object at this address. */
static const struct class *class_of(struct tasks *tasks, uint64_t object)
{
    uint64_t method_table = object_method_table(tasks->target, object);
    struct class *class = intmap_get(&tasks->classes, method_table).pointer;
    char name[NAME_SIZE_LIMIT];
    if (class || !method_table || !type_name(&tasks->target->space, method_table, name))
        return class;
    class = intmap_slot(&tasks->classes, method_table)->pointer =
        arena_new(&tasks->arena, struct class);
    class->name = arena_strdup(&tasks->arena, name);
    class->layout = fields_nearest_layout(tasks->target, method_table);
    describe_class(tasks, class);
    return class;
}

/* An awaiter is a struct around a reference to what is awaited, or that reference itself. */
static uint64_t first_reference(struct layouts *layouts, const struct member *field, size_t depth)
{
    const struct layout *layout = layouts_of_member(layouts, field);
    if (layout && layout->kind == LAYOUT_REFERENCE)
        return field->offset;
    for (size_t i = 0; layout && depth < 4 && i < layout->fields.count; i++) {
        uint64_t place = first_reference(layouts, &layout->fields.items[i], depth + 1);
        if (place != NO_FIELD)
            return field->offset + place;
    }
    return NO_FIELD;
}

/* A machine that awaits has a state, and an async iterator has a promise. */
static void check_machine(struct tasks *tasks, const struct layout *layout,
                          const struct machine_shape *shape)
{
    uint64_t offset;
    if (shape->machine && shape->machine->awaits.count && layout->fields.count &&
        shape->state == NO_FIELD)
        facts_note_missing(tasks->target, CLR_MACHINE_STATE);
    const struct layout *builder =
        layouts_of_member(tasks->target->layouts,
                          fact_try_member(tasks->target, layout, CLR_MACHINE_BUILDER, &offset));
    if (builder && fact_starts_name(CLR_ITERATOR_BUILDER, builder->name) &&
        !fact_try_member(tasks->target, layout, CLR_MACHINE_PROMISE, &offset))
        facts_note_missing(tasks->target, CLR_MACHINE_PROMISE);
}

static const struct machine_shape *shape_of(struct tasks *tasks, const struct layout *layout)
{
    union map_value *slot = intmap_slot(&tasks->machine_shapes, (uintptr_t)layout);
    if (slot->pointer)
        return slot->pointer;
    struct machine_shape *shape = slot->pointer = arena_new(&tasks->arena, struct machine_shape);
    shape->machine = machines_of_type(&tasks->machines, layout->name);
    if (!fact_try_member(tasks->target, layout, CLR_MACHINE_STATE, &shape->state))
        shape->state = NO_FIELD;
    check_machine(tasks, layout, shape);
    shape->own_box = offset_in_machine(tasks, layout, CLR_MACHINE_BUILDER, CLR_POOLING_BUILDER_BOX);
    shape->continuation =
        offset_in_machine(tasks, layout, CLR_MACHINE_PROMISE, CLR_TASK_SOURCE_CONTINUATION);
    shape->awaited.items = arena_array(&tasks->arena, uint64_t, layout->fields.count);
    vec_each (field, &layout->fields)
        if (fact_starts_name(CLR_MACHINE_AWAITER, field->name))
            shape->awaited.items[shape->awaited.count++] =
                first_reference(tasks->target->layouts, field, 0);
    return shape;
}

static struct target_value machine_in(struct tasks *tasks, const struct class *class, uint64_t box)
{
    struct target_value machine = {class ? class->machine_layout : NULL,
                                   box + (class ? class->machine : 0)};
    if (!machine.layout || machine.layout->kind != LAYOUT_REFERENCE)
        return machine;
    uint64_t object = target_uint(tasks->target, machine.address, 8);
    const struct class *own = class_of(tasks, object);
    bool is_described = own && own->layout && own->layout->base;
    return (struct target_value){is_described ? own->layout : NULL, object};
}

static uint64_t machine_word(struct tasks *tasks, struct target_value machine, uint64_t place)
{
    return place == NO_FIELD ? 0 : target_uint(tasks->target, machine.address + place, 8);
}

/* The `awaited` of a call that awaits an object of this class, which may be NULL. */
static const char *name_as_awaited(struct tasks *tasks, const struct class *class)
{
    if (!class || class->machine_layout || class->first_continuation)
        return NULL;
    bool is_iterator = class->layout && shape_of(tasks, class->layout)->state != NO_FIELD;
    return is_iterator ? NULL : class->name;
}

/* A machine clears each awaiter when it resumes, so at most one is set. */
static const char *awaited_type(struct tasks *tasks, struct target_value machine,
                                const struct machine_shape *shape)
{
    vec_each (place, &shape->awaited) {
        const struct class *class = class_of(tasks, machine_word(tasks, machine, *place));
        if (class)
            return name_as_awaited(tasks, class);
    }
    return NULL;
}

static bool is_completed(struct tasks *tasks, const struct class *class, uint64_t box)
{
    return class->state_flags &&
           target_uint(tasks->target, box + class->state_flags, 4) & TASK_COMPLETED_MASK;
}

bool tasks_read_machine(struct tasks *tasks, uint64_t box, struct async_call *out)
{
    struct target *target = tasks->target;
    const struct class *class = class_of(tasks, box);
    if (!class || !tasks_is_box_name(class->name) || is_completed(tasks, class, box))
        return false;
    struct target_value machine = machine_in(tasks, class, box);
    *out = (struct async_call){.name = class->name, .state = STATE_UNKNOWN};
    if (!machine.layout)
        return class->state_flags != 0;

    const struct machine_shape *shape = shape_of(tasks, machine.layout);
    out->machine = shape->machine;
    out->name = shape->machine ? shape->machine->method : machine.layout->name;
    out->awaited = awaited_type(tasks, machine, shape);
    if (shape->state != NO_FIELD)
        out->state = (int32_t)target_uint(target, machine.address + shape->state, 4);
    out->source = machine_await(out->machine, out->state);
    /* Lower states are those of a method that has ended, or of an iterator at a `yield return`. A
     * pooled box that is not in use holds a machine of zeroes. */
    return out->state >= STATE_RUNNING &&
           (class->state_flags || machine_word(tasks, machine, shape->own_box));
}

static struct async_call call_of_frame(const struct named_frame *frame, int32_t state)
{
    return (struct async_call){.name = frame->name ? frame->name : UNKNOWN_METHOD,
                               .source = frame->source,
                               .state = state};
}

/* The frames of a list of continuations. They last until the next call. In a Debug build, the stub
 * that starts a state machine waits in one too, and would show that method twice. */
static const named_frame_list *frames_of(struct tasks *tasks, uint64_t continuation)
{
    tasks->frames.count = 0;
    continuations_add_frames(&tasks->continuations, continuation, &tasks->frames);
    size_t kept = 0;
    vec_each (frame, &tasks->frames)
        if (frame->source.file || !frame->name ||
            !machines_of_method(&tasks->machines, frame->name))
            tasks->frames.items[kept++] = *frame;
    tasks->frames.count = kept;
    return &tasks->frames;
}

static void add_continuations(struct tasks *tasks, uint64_t first, async_call_list *out)
{
    const named_frame_list *frames = frames_of(tasks, first);
    vec_each (frame, frames)
        vec_push(out, call_of_frame(frame, STATE_UNKNOWN));
}

static void read_suspended(struct tasks *tasks, uint64_t head, async_call_list *out)
{
    size_t first = out->count;
    const struct class *class = class_of(tasks, head);
    add_continuations(tasks, head, out);
    if (first < out->count && class && class->awaited)
        out->items[first].awaited = name_as_awaited(
            tasks, class_of(tasks, target_uint(tasks->target, head + class->awaited, 8)));
}

static void read_running(struct tasks *tasks, uint64_t task, async_call_list *out)
{
    const struct async_run *run = intmap_get(&tasks->runs, task).pointer;
    vec_push(out, call_of_frame(run ? &run->frame : &(struct named_frame){0}, STATE_RUNNING));
    if (run)
        tasks_read_waiting(tasks, &run->dispatcher, out);
}

bool tasks_read(struct tasks *tasks, uint64_t box, async_call_list *out)
{
    size_t first = out->count;
    const struct class *class = class_of(tasks, box);
    struct async_call call;
    if (tasks_read_machine(tasks, box, &call)) {
        vec_push(out, call);
    } else if (class && class->first_continuation && !is_completed(tasks, class, box)) {
        uint64_t head = target_uint(tasks->target, box + class->first_continuation, 8);
        if (head)
            read_suspended(tasks, head, out);
        else
            read_running(tasks, box, out);
    }
    return out->count > first;
}

bool tasks_is_running(struct tasks *tasks, const struct dispatcher *dispatcher)
{
    const struct class *class = class_of(tasks, dispatcher->task);
    return class && class->first_continuation && !is_completed(tasks, class, dispatcher->task) &&
           !target_uint(tasks->target, dispatcher->task + class->first_continuation, 8);
}

void tasks_read_waiting(struct tasks *tasks, const struct dispatcher *dispatcher,
                        async_call_list *out)
{
    add_continuations(tasks, dispatcher->waiting, out);
}

void tasks_find_running(struct tasks *tasks)
{
    intmap_deinit(&tasks->runs);
    runs_read(tasks->target, &tasks->machines, &tasks->arena, &tasks->runs);
}

/* A RuntimeAsyncTask may hold nothing but the runtime's helpers, as when it adapts a ValueTask. */
static bool holds_calls(struct tasks *tasks, const struct class *class, uint64_t object)
{
    if (!class->first_continuation)
        return tasks_is_box_name(class->name);
    uint64_t head = target_uint(tasks->target, object + class->first_continuation, 8);
    return !head || frames_of(tasks, head)->count;
}

static void follow(struct tasks *tasks, uint64_t object, size_t depth, struct awaiters *out);

static void follow_list(struct tasks *tasks, struct target_value list, size_t depth,
                        struct awaiters *out)
{
    struct target *target = tasks->target;
    uint64_t items, count, item;
    if (!fact_read(target, list, CLR_LIST_ITEMS, &items) ||
        !fact_read(target, list, CLR_LIST_COUNT, &count))
        return;
    for (uint64_t i = 0;
         i < count && i < LIST_LENGTH_LIMIT && object_array_element(target, items, i, &item); i++)
        follow(tasks, item, depth + 1, out);
}

static void follow(struct tasks *tasks, uint64_t object, size_t depth, struct awaiters *out)
{
    const struct class *class = class_of(tasks, object);
    if (!class || depth == NESTING_LIMIT)
        return;
    union map_value *visit = intmap_slot(&tasks->visits, object);
    if (visit->number == tasks->visit)
        return;
    visit->number = tasks->visit;
    out->has_blocked_thread |= class->is_blocking;
    if (holds_calls(tasks, class, object))
        vec_push(&out->boxes, object);
    else if (class->is_list)
        follow_list(tasks, (struct target_value){class->layout, object}, depth, out);
    else if (class->continuation)
        follow(tasks, target_uint(tasks->target, object + class->continuation, 8), depth + 1, out);
}

void tasks_find_awaiters(struct tasks *tasks, uint64_t box, struct awaiters *out)
{
    const struct class *class = class_of(tasks, box);
    struct target_value machine = machine_in(tasks, class, box);
    tasks->visit++;
    out->boxes.count = 0;
    out->has_blocked_thread = false;
    if (class && class->continuation)
        follow(tasks, target_uint(tasks->target, box + class->continuation, 8), 0, out);
    if (machine.layout) /* nobody awaits an iterator's box, but its next item */
        follow(tasks, machine_word(tasks, machine, shape_of(tasks, machine.layout)->continuation),
               0, out);
}

void async_call_print(const struct async_call *call, struct buffer *out)
{
    struct buffer line = {0};
    buffer_printf(&line, "  %s", call->name);
    if (call->source.file)
        buffer_printf(&line, " at %s:%u", call->source.file, call->source.line);
    if (call->state == STATE_RUNNING)
        buffer_text(&line, ", running");
    else if (call->awaited)
        buffer_printf(&line, ", awaiting %s", call->awaited);
    print_line(out, "%s", buffer_cstring(&line));
    buffer_deinit(&line);
}
