/* The fields are those of Exception.NativeAot.cs. */
#include "inspect/exception.h"

#include "base/text.h"
#include "inspect/value.h"

/* The entry with which ExceptionDispatchInfo separates the stacks of two throws. */
enum { RETHROW_MARK = 1 };

struct reader {
    struct target *target;
    struct arena *arena;
    struct intmap open; /* the exceptions on the way from the outermost */
    size_t count;
};

/* Where the instruction before `pc` leads if it is a direct call, or zero. */
static uint64_t direct_callee(struct target *target, uint64_t pc)
{
    uint32_t word = (uint32_t)target_uint(target, pc - 4, 4);
    if (target->space.arch == ARCH_X64)
        return target_uint(target, pc - 5, 1) == 0xe8 ? pc + (uint64_t)(int64_t)(int32_t)word : 0;
    return word >> 26 == 0x25 ? pc - 4 + (uint64_t)(int64_t)((int32_t)(word << 6) >> 4) : 0;
}

/* The first entry is a return address too, unless the processor raised the exception: then it is
 * the instruction that faulted. A `throw` is a call to one of the runtime's helpers, and a fault
 * in a write barrier is charged to the call of it. */
static bool is_fault_site(struct target *target, const struct exception *exception, uint64_t pc)
{
    static const char *const faults[] = {
        "System.NullReferenceException",   "System.DivideByZeroException",
        "System.OverflowException",        "System.ArithmeticException",
        "System.AccessViolationException", "System.DataMisalignedException",
    };
    bool may_be_fault = false;
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        may_be_fault |= core_name_is(exception->type, faults[i]);
    uint64_t callee = may_be_fault ? direct_callee(target, pc) : 0;
    const char *name = callee ? stack_name_frame(target, callee, callee).name : NULL;
    bool follows_helper =
        name && text_after(name, "Rhp") && (strstr(name, "hrow") || strstr(name, "AssignRef"));
    return may_be_fault && !follows_helper;
}

static struct stack read_stack(struct reader *r, struct value object,
                               const struct exception *exception)
{
    struct target *target = r->target;
    struct value entries = value_field(target, object, "_corDbgStackTrace");
    uint64_t count = value_number(target, object, "_idxFirstFreeStackTraceEntry");
    uint64_t first = value_element(target, entries, 0).address, i = 0, pc;
    VEC(struct named_frame) frames = {0};
    uint64_t readable =
        count <= value_length(target, entries) && count <= FRAME_COUNT_LIMIT ? count : 0;
    for (; i < readable && target_read(target, first + 8 * i, &pc, 8); i++) {
        if (pc != RETHROW_MARK)
            vec_push(&frames,
                     stack_name_frame(target, pc,
                                      !i && is_fault_site(target, exception, pc) ? pc : pc - 1));
        else if (frames.count)
            vec_last(&frames)->precedes_rethrow = true;
    }
    struct stack stack = {arena_copy(r->arena, frames.items, frames.count, sizeof *frames.items),
                          frames.count, i == count};
    vec_deinit(&frames);
    return stack;
}

static const struct exception *read_exception(struct reader *r, uint64_t address);

static void read_inner(struct reader *r, struct value object, struct exception *out)
{
    struct target *target = r->target;
    struct value several = {0};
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
    struct value object = value_managed(target, "System.Exception", address);
    const char *type = object_type_name(target, address, r->arena);
    if (!type)
        return NULL;
    struct exception *exception = arena_new(r->arena, struct exception);
    exception->address = address;
    exception->type = type;
    exception->message = object_string(target, value_number(target, object, "_message"), r->arena);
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
    struct reader r = {target, arena};
    const struct exception *exception = read_exception(&r, address);
    intmap_deinit(&r.open);
    return exception;
}
