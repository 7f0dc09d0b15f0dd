#include "inspect/exception.h"

#include "base/text.h"
#include "inspect/facts.h"
#include "inspect/strings.h"
#include "symbolize/site.h"

/* The entry with which ExceptionDispatchInfo separates the stacks of two throws. */
enum { RETHROW_MARK = 1 };

struct reader {
    struct target *target;
    struct arena *arena;
    const struct intmap *messages;
    struct intmap open;  /* the exceptions on the way from the outermost */
    struct intmap sites; /* by entry, as site_of_entry gives them */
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
static void add_first_entry(struct target *target, const char *type, uint64_t pc,
                            named_frame_list *frames)
{
    enum arrival arrival = arrival_of_type(type);
    struct site_readings readings = {.is_return_address = true};
    if (arrival != ARRIVAL_CALL)
        readings = site_readings(site_at(target, pc), arrival);
    if (readings.is_return_address && readings.is_instruction)
        stack_add_common_frames(target, pc, frames);
    else
        stack_add_frames(target, pc, readings.is_return_address ? pc - 1 : pc, frames);
}

/* Where to look up a later entry. It is a return address, unless it stands for a suspended method
 * of runtime async: that is an address in the code of the await, which no call precedes. */
static uint64_t site_of_entry(struct reader *r, uint64_t pc)
{
    union map_value *known = intmap_slot(&r->sites, pc);
    if (!known->number) {
        struct site site = site_at(r->target, pc);
        known->number = site.starts_instruction && !site.follows_call ? pc : pc - 1;
    }
    return known->number;
}

static struct named_stack read_stack(struct reader *r, struct target_value object,
                                     const struct exception *exception)
{
    struct target *target = r->target;
    struct target_value entries = fact_field(target, object, CLR_EXCEPTION_STACK);
    uint64_t count, length, pc, i = 0;
    if (!fact_read(target, object, CLR_EXCEPTION_STACK_DEPTH, &count))
        return (struct named_stack){.is_complete = false};
    bool fits =
        value_length(target, entries, &length) && count <= length && count <= FRAME_COUNT_LIMIT;
    uint64_t first = value_element(target, entries, 0).address;
    named_frame_list frames = {0};
    for (; fits && i < count && target_read(target, first + 8 * i, &pc, 8); i++) {
        if (pc != RETHROW_MARK && i == 0)
            add_first_entry(target, exception->type, pc, &frames);
        else if (pc != RETHROW_MARK && frames.count && vec_last(&frames)->precedes_rethrow)
            stack_add_frames(target, pc, site_of_entry(r, pc), &frames);
        else if (pc != RETHROW_MARK)
            stack_add_caller(target, pc, site_of_entry(r, pc), &frames);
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
    uint64_t address = object_method_table(target, object);
    struct clr_method_table table;
    if (!method_table_read(target, address, &table))
        return false;
    for (uint64_t i = 0; i < table.slot_count; i++) {
        uint64_t code = target_uint(target, clr_slot_address(address, i), 8);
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
    uint64_t stored;
    if (is_overridden && noted) {
        out->message = noted;
    } else if (fact_read(target, object, CLR_EXCEPTION_MESSAGE, &stored)) {
        out->message = object_string(target, stored, r->arena);
        out->lacks_message = stored && facts_missing(target, CLR_FEATURE_STRINGS);
    } else {
        out->lacks_message = true;
    }
}

static const struct exception *read_exception(struct reader *r, uint64_t address);

static void add_inner(struct reader *r, struct target_value reference, struct exception *out)
{
    uint64_t address;
    const struct exception *inner =
        value_read(r->target, reference, &address) ? read_exception(r, address) : NULL;
    if (inner)
        out->inner.items[out->inner.count++] = inner;
    else
        out->has_more_inner = true;
}

/* An AggregateException has them all in an array, and the first also where others have theirs. */
static void read_inner(struct reader *r, struct target_value object, struct exception *out)
{
    struct target *target = r->target;
    uint64_t count, address;
    if (fact_is_instance(target, CLR_AGGREGATE, object.address)) {
        struct target_value all =
            fact_field(target, fact_at(target, CLR_AGGREGATE, object.address), CLR_AGGREGATE_INNER);
        out->lacks_inner = !all.layout;
        if (value_length(target, all, &count) && count) {
            out->has_more_inner = count > EXCEPTION_COUNT_LIMIT;
            count = out->has_more_inner ? EXCEPTION_COUNT_LIMIT : count;
            out->inner.items = arena_array(r->arena, const struct exception *, count);
            for (uint64_t i = 0; i < count; i++)
                add_inner(r, value_element(target, all, i), out);
            return;
        }
    }
    struct target_value only = fact_field(target, object, CLR_EXCEPTION_INNER);
    if (!value_read(target, only, &address)) {
        out->lacks_inner = true;
    } else if (address) {
        out->inner.items = arena_array(r->arena, const struct exception *, 1);
        add_inner(r, only, out);
    }
}

static const struct exception *read_exception(struct reader *r, uint64_t address)
{
    struct target *target = r->target;
    if (r->count == EXCEPTION_COUNT_LIMIT || intmap_get(&r->open, address).number ||
        !fact_is_instance(target, CLR_EXCEPTION, address))
        return NULL;
    struct target_value object = fact_at(target, CLR_EXCEPTION, address);
    const char *type = object_type_name(target, address, r->arena);
    if (!type)
        return NULL;
    struct exception *exception = arena_new(r->arena, struct exception);
    exception->address = address;
    exception->type = type;
    read_message(r, object, exception);
    uint64_t hresult;
    if (fact_read(target, object, CLR_EXCEPTION_HRESULT, &hresult))
        exception->hresult = (uint32_t)hresult;
    else
        exception->lacks_hresult = true;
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
    intmap_deinit(&r.sites);
    return exception;
}
