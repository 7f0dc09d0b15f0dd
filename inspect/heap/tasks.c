/* Fields are looked up once for each type, because a hung service has many boxes, and is paused. */
#include "inspect/heap/tasks.h"

#include "base/text.h"
#include "inspect/heap/fields.h"
#include "inspect/heap/print.h"
#include "stacks/type_name.h"

enum {
    TASK_COMPLETED_MASK = 0x1600000, /* Task.TaskStateFlags.CompletedMask */
    NESTING_LIMIT = 32,
    LIST_LENGTH_LIMIT = 1 << 24,
};

#define TASKS "System.Threading.Tasks."
#define COMPILER "System.Runtime.CompilerServices."

/* The fields in which each class keeps what is to run after it. */
static const struct {
    const char *class; /* the start of its name, if that ends in '<' */
    const char *paths[2];
} continuation_fields[] = {
    {TASKS "Task", {"m_continuationObject"}},
    {TASKS "AwaitTaskContinuation", {"m_action"}},
    {TASKS "ContinueWithTaskContinuation", {"m_task"}},
    {COMPILER "AsyncMethodBuilderCore.ContinuationWrapper", {"_continuation"}},
    {COMPILER "PoolingAsyncValueTaskMethodBuilder<", {"_valueTaskSource._continuationState"}},
    {"System.Delegate", {"_firstParameter", "m_firstParameter" /* .NET 8 */}},
};

/* Offsets are zero for what a class lacks: that is where its MethodTable is. */
struct class
{
    const char *name;
    const struct layout *layout;
    uint64_t continuation, state_flags, machine;
    const struct layout *machine_layout;
    bool is_list, is_blocking;
};

/* A machine is a struct in optimised code, so these count from 1, and zero means none. */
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
    arena_deinit(&tasks->arena);
}

bool tasks_is_box_name(const char *name)
{
    return text_after(name, COMPILER) && strstr(name, "StateMachineBox<") &&
           (text_after(name, COMPILER "AsyncTaskMethodBuilder<") ||
            text_after(name, COMPILER "PoolingAsyncValueTaskMethodBuilder<"));
}

bool tasks_is_mangled_box_name(const char *name)
{
    const char *rest = core_name_after(name, COMPILER);
    return rest && strstr(rest, "StateMachineBox_1<") && !tasks_is_box_name(name) &&
           (text_after(rest, "AsyncTaskMethodBuilder_") ||
            text_after(rest, "PoolingAsyncValueTaskMethodBuilder_"));
}

/* The offset plus 1 of a field within nested structs, or zero. */
static uint64_t locate(struct tasks *tasks, const struct layout *layout, const char *path)
{
    uint64_t total = 1, offset;
    char *rest = arena_strdup(&tasks->arena, path);
    for (char *name; (name = strsep(&rest, ".")); total += offset) {
        const struct member *field = layouts_field(tasks->target->layouts, layout, name, &offset);
        if (!field)
            return 0;
        layout = layouts_of_member(tasks->target->layouts, field);
    }
    return total;
}

static uint64_t locate_in_class(struct tasks *tasks, const struct class *class, const char *path)
{
    uint64_t place = locate(tasks, class->layout, path);
    return place ? place - 1 : 0;
}

static bool derives_from(const struct layout *layout, const char *class)
{
    for (size_t depth = 0; layout && depth < NESTING_LIMIT; depth++, layout = layout->base)
        if (text_ends_with(class, "<") ? text_after(layout->name, class) != NULL
                                       : text_equal(layout->name, class))
            return true;
    return false;
}

static void describe_class(struct tasks *tasks, struct class *class)
{
    for (size_t i = 0; i < COUNT_OF(continuation_fields); i++) {
        const char *const *paths = continuation_fields[i].paths;
        for (size_t p = 0; p < 2 && paths[p] && !class->continuation; p++)
            if (derives_from(class->layout, continuation_fields[i].class))
                class->continuation = locate_in_class(tasks, class, paths[p]);
    }
    class->is_list = text_equal(class->name, "System.Collections.Generic.List<object>");
    class->is_blocking = text_equal(class->name, TASKS "Task.SetOnInvokeMres");
    if (!tasks_is_box_name(class->name))
        return;
    struct layouts *layouts = tasks->target->layouts;
    class->state_flags = locate_in_class(tasks, class, "m_stateFlags");
    class->machine_layout = layouts_of_member(
        layouts, layouts_field(layouts, class->layout, "StateMachine", &class->machine));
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
        return field->offset + 1;
    for (size_t i = 0; layout && depth < 4 && i < layout->fields.count; i++) {
        uint64_t place = first_reference(layouts, &layout->fields.items[i], depth + 1);
        if (place)
            return field->offset + place;
    }
    return 0;
}

static const struct machine_shape *shape_of(struct tasks *tasks, const struct layout *layout)
{
    union map_value *slot = intmap_slot(&tasks->machine_shapes, (uintptr_t)layout);
    if (slot->pointer)
        return slot->pointer;
    struct machine_shape *shape = slot->pointer = arena_new(&tasks->arena, struct machine_shape);
    shape->machine = machines_of_type(&tasks->machines, layout->name);
    shape->state = locate(tasks, layout, "<>1__state");
    if (!shape->state) /* F#, which clears no awaiter and has no state for running */
        shape->state = locate(tasks, layout, "ResumptionPoint");
    shape->own_box = locate(tasks, layout, "<>t__builder.m_task");
    shape->continuation = locate(tasks, layout, "<>v__promiseOfValueOrEnd._continuationState");
    shape->awaited.items = arena_array(&tasks->arena, uint64_t, layout->fields.count);
    vec_each (field, &layout->fields)
        if (text_after(field->name, "<>u__"))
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
    return place ? target_uint(tasks->target, machine.address + place - 1, 8) : 0;
}

/* A machine clears each awaiter when it resumes, so at most one is set. */
static const char *awaited_type(struct tasks *tasks, struct target_value machine,
                                const struct machine_shape *shape)
{
    vec_each (place, &shape->awaited) {
        const struct class *class = class_of(tasks, machine_word(tasks, machine, *place));
        if (class)
            return class->machine_layout || (class->layout && shape_of(tasks, class->layout)->state)
                       ? NULL
                       : class->name;
    }
    return NULL;
}

bool tasks_read(struct tasks *tasks, uint64_t box, struct async_call *out)
{
    struct target *target = tasks->target;
    const struct class *class = class_of(tasks, box);
    if (!class || !tasks_is_box_name(class->name) ||
        (class->state_flags &&
         target_uint(target, box + class->state_flags, 4) & TASK_COMPLETED_MASK))
        return false;
    struct target_value machine = machine_in(tasks, class, box);
    *out = (struct async_call){.name = class->name, .state = STATE_UNKNOWN};
    if (!machine.layout)
        return class->state_flags != 0;

    const struct machine_shape *shape = shape_of(tasks, machine.layout);
    out->machine = shape->machine;
    out->name = shape->machine ? shape->machine->method : machine.layout->name;
    out->awaited = awaited_type(tasks, machine, shape);
    if (shape->state)
        out->state = (int32_t)target_uint(target, machine.address + shape->state - 1, 4);
    /* Lower states are those of a method that has ended, or of an iterator at a `yield return`. A
     * pooled box that is not in use holds a machine of zeroes. */
    return out->state >= STATE_RUNNING &&
           (class->state_flags || machine_word(tasks, machine, shape->own_box));
}

static void follow(struct tasks *tasks, uint64_t object, size_t depth, struct awaiters *out);

static void follow_list(struct tasks *tasks, struct target_value list, size_t depth,
                        struct awaiters *out)
{
    struct target *target = tasks->target;
    struct target_value items =
        value_managed(target, "object[]", value_number(target, list, "_items"));
    uint64_t count = value_number(target, list, "_size"), item;
    for (uint64_t i = 0; i < count && i < LIST_LENGTH_LIMIT &&
                         value_read(target, value_element(target, items, i), &item);
         i++)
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
    if (tasks_is_box_name(class->name))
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
    struct source_line source = machine_await(call->machine, call->state);
    struct buffer line = {0};
    buffer_printf(&line, "  %s", call->name);
    if (source.file)
        buffer_printf(&line, " at %s:%u", source.file, source.line);
    if (call->state == STATE_RUNNING)
        buffer_text(&line, ", running");
    else if (call->awaited)
        buffer_printf(&line, ", awaiting %s", call->awaited);
    print_line(out, "%s", buffer_cstring(&line));
    buffer_deinit(&line);
}
