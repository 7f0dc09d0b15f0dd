#include "cli/stack/json.h"

#include <inttypes.h>
#include <jansson.h>

#include "base/json_text.h"
#include "inspect/facts.h"

static json_t *text_or_null(const char *text)
{
    return json_text(*text ? text : NULL);
}

static json_t *address_or_null(uint64_t address)
{
    return address ? json_hex(address) : json_null();
}

static json_t *number_or_null(uint32_t number)
{
    return number ? json_integer(number) : json_null();
}

static json_t *flag_or_null(bool flag, bool is_unknown)
{
    return is_unknown ? json_null() : json_boolean(flag);
}

static json_t *frame_of(const struct named_frame *frame)
{
    static const char *const kinds[] = {
        [CODE_METHOD] = "method",
        [CODE_HANDLER] = "handler",
        [CODE_FILTER] = "filter",
        [CODE_FUNCTION] = "native",
    };
    const struct target_module *module = frame->module;
    json_t *object =
        json_pack("{so so so so so so so ss sb}", "name", json_text(frame->name), "file",
                  json_text(frame->source.file), "line", number_or_null(frame->source.line),
                  "assembly", text_or_null(frame->assembly), "address", json_hex(frame->pc),
                  "module", json_text(module ? module->path : NULL), "offset",
                  module ? json_hex(frame->pc - module->module.bias) : json_null(), "kind",
                  kinds[frame->kind], "plumbing", frame->is_plumbing);
    if (frame->is_inlined)
        json_object_set_new(object, "inlined", json_true());
    if (frame->is_tail_call)
        json_object_set_new(object, "tailCall", json_true());
    if (frame->follows_missing)
        json_object_set_new(object, "afterMissingFrame", json_true());
    if (frame->precedes_rethrow)
        json_object_set_new(object, "thrownAgain", json_true());
    if (frame->follows_gap)
        json_object_set_new(object, "afterGap", json_true());
    return object;
}

/* Equal frames share one object, since an overflowed stack has hundreds of thousands. */
static json_t *frames_of(const struct named_stack *stack)
{
    json_t *frames = json_array();
    struct intmap first = {0};
    for (size_t i = 0; i < stack->count; i++) {
        const struct named_frame *frame = &stack->items[i];
        union map_value *slot = intmap_slot(&first, frame->pc ^ (uintptr_t)frame->name);
        const struct named_frame *seen = slot->pointer;
        if (seen && seen->name == frame->name && seen->site == frame->site &&
            seen->pc == frame->pc && seen->is_tail_call == frame->is_tail_call &&
            seen->follows_missing == frame->follows_missing &&
            seen->is_plumbing == frame->is_plumbing &&
            seen->precedes_rethrow == frame->precedes_rethrow &&
            seen->follows_gap == frame->follows_gap) {
            json_array_append(frames, json_array_get(frames, (size_t)(seen - stack->items)));
        } else {
            slot->pointer = (void *)frame;
            json_array_append_new(frames, frame_of(frame));
        }
    }
    intmap_deinit(&first);
    return frames;
}

static json_t *exception_of(const struct exception *exception)
{
    if (!exception)
        return json_null();
    json_t *inner = json_array();
    vec_each (item, &exception->inner)
        json_array_append_new(inner, exception_of(*item));
    bool is_complete = exception->stack.is_complete && !exception->has_more_inner &&
                       !exception->lacks_inner && !exception->lacks_message;
    return json_pack("{so so sb so so so so sb}", "type", json_text(exception->type), "message",
                     json_text(exception->message), "messageNotRun", exception->has_other_message,
                     "hresult",
                     exception->lacks_hresult ? json_null() : json_hex(exception->hresult),
                     "address", json_hex(exception->address), "frames",
                     frames_of(&exception->stack), "inner", inner, "complete", is_complete);
}

static json_t *wait_of(const struct wait *wait)
{
    static const char *const kinds[] = {
        [WAIT_MONITOR] = "monitor", [WAIT_LOCK] = "lock",       [WAIT_MUTEX] = "mutex",
        [WAIT_JOIN] = "join",       [WAIT_UNKNOWN] = "unknown",
    };
    if (!wait->kind)
        return json_null();
    return json_pack("{ss so so so so so}", "kind", kinds[wait->kind], "object",
                     address_or_null(wait->object), "type", json_text(wait->type), "owner",
                     number_or_null(wait->owner ? wait->owner->id : 0), "ownerManagedId",
                     number_or_null(wait->owner_managed_id), "deadlocked",
                     flag_or_null(wait->is_deadlocked, wait->kind == WAIT_UNKNOWN));
}

static json_t *thread_of(const struct inspect_thread *thread)
{
    static const char *const states[] = {
        [THREAD_UNKNOWN] = "unknown", [THREAD_NATIVE] = "native",
        [THREAD_RUNNING] = "running", [THREAD_IN_NATIVE_CODE] = "inNativeCode",
        [THREAD_WAITING] = "waiting",
    };
    return json_pack("{sI so so ss so so so so so sb}", "id", (json_int_t)thread->id, "managedId",
                     number_or_null(thread->managed_id), "name", json_text(thread->name), "state",
                     states[thread->state], "background",
                     flag_or_null(thread->is_background, thread->lacks_flags), "threadPool",
                     flag_or_null(thread->is_thread_pool, thread->lacks_flags), "wait",
                     wait_of(&thread->wait), "exception", exception_of(thread->exception), "frames",
                     frames_of(&thread->stack), "complete", thread->stack.is_complete);
}

static json_t *signal_of(const struct target_signal *signal)
{
    char name[SIGNAL_NAME_SIZE];
    if (!signal->number)
        return json_null();
    bool is_fault = signal->has_details && signal->code > 0;
    return json_pack("{si ss so so so}", "number", signal->number, "name",
                     signal_name(signal->number, name), "code",
                     signal->has_details ? json_integer(signal->code) : json_null(), "address",
                     is_fault ? json_hex(signal->address) : json_null(), "sender",
                     number_or_null(signal->sender));
}

static json_t *death_of(const struct death *death)
{
    static const char *const causes[] = {
        [DEATH_UNHANDLED_EXCEPTION] = "unhandledException",
        [DEATH_FAIL_FAST] = "failFast",
        [DEATH_STACK_OVERFLOW] = "stackOverflow",
        [DEATH_SIGNAL] = "signal",
    };
    if (!death->cause)
        return json_null();
    return json_pack("{ss so so so so}", "cause", causes[death->cause], "thread",
                     number_or_null(death->thread ? death->thread->id : 0), "signal",
                     signal_of(&death->signal), "message", json_text(death->message), "exception",
                     exception_of(death->exception));
}

/* Adds "unknown", if the symbols lack a fact of the runtime that the report needed. */
static void add_unknown(json_t *document, const struct target *target)
{
    json_t *keys = json_array();
    for (enum clr_feature feature = CLR_FEATURE_NONE; feature < CLR_FEATURE_COUNT; feature++)
        if (facts_missing(target, feature))
            json_array_append_new(keys, json_string(clr_features[feature].key));
    if (json_array_size(keys))
        json_object_set(document, "unknown", keys);
    json_decref(keys);
}

void stack_print_json(const struct target *target, const struct death *death,
                      const struct inspect_threads *threads)
{
    json_t *list = json_array(), *warnings = json_array();
    vec_each (thread, threads)
        json_array_append_new(list, thread_of(thread));
    vec_each (warning, &target->warnings)
        json_array_append_new(warnings, json_text(*warning));
    json_t *document =
        json_pack("{si so so so so so so so}", "schema", 1, "pid", number_or_null(target->pid),
                  "program", json_text(target->program->path), "buildId",
                  text_or_null(target->program->build_id_text), "pausedSeconds",
                  target->kind == TARGET_PROCESS ? json_real(target->paused_seconds) : json_null(),
                  "death", death_of(death), "threads", list, "warnings", warnings);
    if (!document)
        memory_exhausted();
    add_unknown(document, target);
    json_dumpf(document, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(4));
    putchar('\n');
    json_decref(document);
}
