/* Before the runtime ends a process it writes why, as JSON, into a global buffer (CrashInfo.cs).
 * Its numbers are strings. */
#include "inspect/death.h"

#include <jansson.h>
#include <signal.h>

#include "inspect/facts.h"

enum { CRASH_INFO_SIZE = 8192, MESSAGE_LENGTH_LIMIT = 1024, REASON_UNHANDLED_EXCEPTION = 1 };

/* How far below a stack's end a frame that is too large may fault, and how near the end it may
 * fault within the stack: the C library counts the guard page in. */
enum { OVERFLOW_REACH = 1 << 20, GUARD_SIZE = 1 << 13 };

static uint64_t number_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? strtoull(text, NULL, 0) : 0;
}

static json_t *read_crash_info(struct target *target)
{
    char text[CRASH_INFO_SIZE];
    uint64_t address;
    if (!fact_symbol(target, CLR_CRASH_INFO, &address) ||
        !target_read(target, address, text, sizeof text) || !*text)
        return NULL;
    size_t length = strnlen(text, sizeof text);
    json_t *info = json_loadb(text, length, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, NULL);
    /* The buffer stays unclosed while the exception is printed, which may hang or crash. */
    if (!info && length < sizeof text) {
        text[length] = '}';
        info = json_loadb(text, length + 1, JSON_ALLOW_NUL, NULL);
    }
    return info;
}

static bool read_record(struct target *target, const struct inspect_thread *thread,
                        enum clr_fact field, uint64_t *out)
{
    return fact_read(target, fact_at(target, CLR_THREAD, thread->runtime_thread), field, out);
}

/* When memory has run out, the runtime cannot finish its note. Its stack still tells. */
static bool is_failing_on_exception(const struct inspect_thread *thread)
{
    if (!thread || !(thread->exception || thread->lacks_exception))
        return false;
    vec_each (frame, &thread->stack)
        if (fact_starts_name(CLR_FAIL_ON_EXCEPTION, frame->name))
            return true;
    return false;
}

/* A zero character becomes U+FFFD, as in object_string. */
static const char *message_of(const json_t *info, struct arena *arena)
{
    const json_t *message = json_object_get(info, "message");
    const char *text = json_string_value(message);
    if (!text)
        return NULL;
    size_t length = json_string_length(message);
    char *copy = arena_alloc(arena, 3 * length + 1, 1), *end = copy;
    for (size_t i = 0; i < length; i++)
        end = text[i] ? mempcpy(end, text + i, 1) : stpcpy(end, "\uFFFD");
    return copy;
}

/* The runtime cuts a long message of a fail-fast, counting UTF-16 units, and leaves no mark. */
static const char *mark_if_cut(const char *message, struct arena *arena)
{
    size_t units = 0;
    for (const unsigned char *p = (const unsigned char *)message; p && *p; p++) {
        bool is_continuation = (*p & 0xc0) == 0x80, needs_surrogates = *p >= 0xf0;
        if (!is_continuation)
            units += needs_surrogates ? 2 : 1;
    }
    return units == MESSAGE_LENGTH_LIMIT ? arena_printf(arena, "%s...", message) : message;
}

static void gather_messages(const json_t *exception, struct intmap *out, struct arena *arena)
{
    const json_t *inner = json_object_get(exception, "inner");
    intmap_slot(out, number_of(exception, "address"))->pointer =
        (void *)message_of(exception, arena);
    for (size_t i = 0; i < json_array_size(inner); i++)
        gather_messages(json_array_get(inner, i), out, arena);
}

static const struct exception *read_noted_exception(struct target *target, const json_t *noted,
                                                    struct arena *arena)
{
    struct intmap messages = {0};
    gather_messages(noted, &messages, arena);
    const struct exception *exception =
        exception_read_noted(target, number_of(noted, "address"), &messages, arena);
    intmap_deinit(&messages);
    return exception;
}

static void read_managed_death(struct target *target, const struct inspect_threads *threads,
                               const json_t *info, struct death *out, struct arena *arena)
{
    uint64_t id = number_of(info, "thread"), reason = number_of(info, "reason"), own_id;
    vec_each (thread, threads)
        if (id && read_record(target, thread, CLR_THREAD_OS_ID, &own_id) && own_id == id)
            out->thread = thread;
    out->exception = read_noted_exception(target, json_object_get(info, "exception"), arena);
    if (reason ? reason != REASON_UNHANDLED_EXCEPTION : !is_failing_on_exception(out->thread)) {
        out->cause = DEATH_FAIL_FAST;
        out->message = mark_if_cut(message_of(info, arena), arena);
        return;
    }
    out->cause = DEATH_UNHANDLED_EXCEPTION;
    if (!out->exception && out->thread)
        out->exception = out->thread->exception;
}

/* The runtime's handler, where it has a stack of its own, turns the fault into an abort. */
static bool has_overflowed(struct target *target, const struct inspect_thread *thread)
{
    const struct target_signal *signal = &target->signal;
    uint64_t low;
    if (!read_record(target, thread, CLR_THREAD_STACK_LOW, &low))
        return false;
    vec_each (frame, &thread->stack) {
        bool is_first = frame == thread->stack.items;
        bool has_faulted = is_first ? signal->number == SIGSEGV : frame[-1].is_signal_return;
        if (has_faulted && frame->sp - (low - OVERFLOW_REACH) < OVERFLOW_REACH + GUARD_SIZE)
            return true;
    }
    return false;
}

struct death death_read(struct target *target, const struct inspect_threads *threads,
                        struct arena *arena)
{
    struct death death = {.signal = target->signal};
    if (death.signal.number)
        death.thread = threads_find(threads, death.signal.thread_id);
    json_t *info = read_crash_info(target);
    if (info || is_failing_on_exception(death.thread))
        read_managed_death(target, threads, info, &death, arena);
    else if (death.thread && has_overflowed(target, death.thread))
        death.cause = DEATH_STACK_OVERFLOW;
    else if (death.signal.number)
        death.cause = DEATH_SIGNAL;
    json_decref(info);
    return death;
}

const char *signal_name(int number, char out[SIGNAL_NAME_SIZE])
{
    const char *name = sigabbrev_np(number);
    if (name)
        snprintf(out, SIGNAL_NAME_SIZE, "SIG%s", name);
    else
        snprintf(out, SIGNAL_NAME_SIZE, "signal %d", number);
    return out;
}
