/* The fields are those of Exception.NativeAot.cs. */
#include "inspect/exception.h"

#include "base/text.h"
#include "inspect/value.h"
#include "symbolize/site.h"

/* The entry with which ExceptionDispatchInfo separates the stacks of two throws. */
enum { RETHROW_MARK = 1 };

struct reader {
    struct target *target;
    struct arena *arena;
    const struct intmap *messages;
    struct intmap open; /* the exceptions on the way from the outermost */
    size_t count;
};

static enum arrival arrival_of_type(const char *type)
{
    const char *name = core_name_after(type, "System.");
    return name ? arrival_of_exception(name, strlen(name)) : ARRIVAL_CALL;
}

static struct site site_at(const struct target *target, uint64_t pc)
{
    const struct module *module = address_space_module(&target->space, pc);
    struct named_code code;
    if (!module || !module->names || !name_table_find_code(module->names, pc - module->bias, &code))
        return (struct site){0};
    return site_read(target->space.arch, module, code.start, pc - module->bias);
}

/* The first entry is a return address too, unless the processor raised the exception. Where the
 * code allows both readings and their lines differ, the frame has none. */
static struct named_frame name_first_frame(struct target *target, const char *type, uint64_t pc)
{
    struct named_frame call = stack_name_frame(target, pc, pc - 1);
    enum arrival arrival = arrival_of_type(type);
    if (arrival == ARRIVAL_CALL)
        return call;
    struct site_readings readings = site_readings(site_at(target, pc), arrival);
    struct named_frame fault = stack_name_frame(target, pc, pc);
    if (!readings.is_return_address)
        return fault;
    if (readings.is_instruction && call.source.line != fault.source.line)
        call.source = (struct source_line){0};
    return call;
}

static struct named_stack read_stack(struct reader *r, struct target_value object,
                                     const struct exception *exception)
{
    struct target *target = r->target;
    struct target_value entries = value_field(target, object, "_corDbgStackTrace");
    uint64_t count = value_number(target, object, "_idxFirstFreeStackTraceEntry");
    uint64_t first = value_element(target, entries, 0).address, i = 0, pc;
    VEC(struct named_frame) frames = {0};
    uint64_t readable =
        count <= value_length(target, entries) && count <= FRAME_COUNT_LIMIT ? count : 0;
    for (; i < readable && target_read(target, first + 8 * i, &pc, 8); i++) {
        if (pc != RETHROW_MARK)
            vec_push(&frames, i ? stack_name_frame(target, pc, pc - 1)
                                : name_first_frame(target, exception->type, pc));
        else if (frames.count)
            vec_last(&frames)->precedes_rethrow = true;
    }
    struct named_stack stack = {
        arena_copy(r->arena, frames.items, frames.count, sizeof *frames.items), frames.count,
        i == count};
    vec_deinit(&frames);
    return stack;
}

/* The class library's overrides only add to the message, such as the name of a parameter. */
static bool overrides_message(struct target *target, uint64_t object)
{
    struct target_value table =
        value_native(target, "MethodTable", object_method_table(target, object));
    uint64_t slots = value_field(target, table, "m_VTable").address;
    uint64_t count = value_number(target, table, "m_usNumVtableSlots");
    for (uint64_t i = 0; i < count; i++) {
        uint64_t code = target_uint(target, slots + 8 * i, 8);
        struct named_frame method = stack_name_frame(target, code, code);
        if (method.name && text_ends_with(method.name, "get_Message"))
            return !stack_is_class_library(&method);
    }
    return false;
}

static void read_message(struct reader *r, struct target_value object, struct exception *out)
{
    struct target *target = r->target;
    const char *noted = intmap_get(r->messages, object.address).pointer;
    bool is_overridden = overrides_message(target, object.address);
    out->has_other_message = is_overridden && !noted;
    out->message = is_overridden && noted
                       ? noted
                       : object_string(target, value_number(target, object, "_message"), r->arena);
}

static const struct exception *read_exception(struct reader *r, uint64_t address);

static void read_inner(struct reader *r, struct target_value object, struct exception *out)
{
    struct target *target = r->target;
    struct target_value several = {0};
    if (object_is_a(target, object.address, "System.AggregateException"))
        several =
            value_field(target, value_managed(target, "System.AggregateException", object.address),
                        "_innerExceptions");
    uint64_t only = value_number(target, object, "_innerException");
    uint64_t length = value_length(target, several), count = length ? length : only != 0;
    out->inner.items = arena_array(r->arena, const struct exception *,
                                   count < EXCEPTION_COUNT_LIMIT ? count : EXCEPTION_COUNT_LIMIT);
    for (uint64_t i = 0; i < count && i < EXCEPTION_COUNT_LIMIT; i++) {
        const struct exception *inner = read_exception(
            r, length ? value_number(target, value_element(target, several, i), "") : only);
        if (inner)
            out->inner.items[out->inner.count++] = inner;
    }
    out->has_more_inner = out->inner.count < count;
}

static const struct exception *read_exception(struct reader *r, uint64_t address)
{
    struct target *target = r->target;
    if (r->count == EXCEPTION_COUNT_LIMIT || intmap_get(&r->open, address).number ||
        !object_is_a(target, address, "System.Exception"))
        return NULL;
    struct target_value object = value_managed(target, "System.Exception", address);
    const char *type = object_type_name(target, address, r->arena);
    if (!type)
        return NULL;
    struct exception *exception = arena_new(r->arena, struct exception);
    exception->address = address;
    exception->type = type;
    read_message(r, object, exception);
    exception->hresult = (uint32_t)value_number(target, object, "_HResult");
    exception->stack = read_stack(r, object, exception);
    r->count++;
    intmap_slot(&r->open, address)->number = true;
    read_inner(r, object, exception);
    intmap_slot(&r->open, address)->number = false;
    return exception;
}

const struct exception *exception_read(struct target *target, uint64_t address, struct arena *arena)
{
    return exception_read_noted(target, address, &(struct intmap){0}, arena);
}

const struct exception *exception_read_noted(struct target *target, uint64_t address,
                                             const struct intmap *messages, struct arena *arena)
{
    struct reader r = {target, arena, messages};
    const struct exception *exception = read_exception(&r, address);
    intmap_deinit(&r.open);
    return exception;
}
