/* Stacks for the runtime's own events and for those of EventSource.
 *
 * The runtime asks for a stack in the midst of writing, where nothing else may be written. So the
 * stack is taken, and its methods named, just before. */
#include "agent/recorder.h"
#include "agent/runtime_eventpipe/sessions.h"
#include "agent/runtime_eventpipe/writer.h"
#include "agent/runtime_eventpipe/writes.h"
#include "agent/runtime_version.h"
#include "agent/threads.h"

NEEDS("stacks on events", WRAPPED(CLR_LINK_EP_WALK_STACK) " " WRAPPED(
                              CLR_LINK_EP_WRITE_RUNTIME_EVENT) " " WRAPPED(CLR_LINK_READ_SETTING));
NEEDS("stacks on EventSource events",
      WRAPPED(CLR_LINK_EP_WRITE_MANAGED_EVENT) "|!EventPipeInternal_WriteEventData");

/* The frames of the code that writes an event, which are left out, at most. */
enum { WRITING_FRAME_LIMIT = 40 };

static __thread const struct pipe_stack *taken;

WRAPPER(CLR_LINK_EP_WALK_STACK, bool, walk, const void *thread, struct pipe_stack *out)
{
    if (!runtime_may_be_patched())
        return real_walk(thread, out);
    sessions_note_walk();
    out->count = taken ? taken->count : 0;
    if (taken)
        memcpy(out->frames, taken->frames, taken->count * sizeof *taken->frames);
    return true;
}

/* The runtime takes no stacks unless this is set. Setting it in the environment would pass it on to
 * children, and it crashes a stock .NET 10 program. */
WRAPPER(CLR_LINK_READ_SETTING, bool, read_setting, const char *name, bool *out)
{
    if (real_read_setting(name, out))
        return true;
    if (strcmp(name, "EventPipeEnableStackwalk") != 0 || !runtime_may_be_patched())
        return false;
    *out = true;
    return true;
}

/* The first frame that is not part of reporting the event. An exception is reported by the managed
 * code that dispatches it, which the runtime's throwing stub called. */
static size_t first_frame(const struct captured_stack *stack, bool is_exception)
{
    size_t first = stack_first_managed(stack, 0);
    if (is_exception && first)
        return stack_first_managed(stack, stack_find(stack, first, FRAME_IS_NATIVE, true));
    while (first + 1 < stack->count &&
           (frame_name_begins(stack->frames[first], "System.Diagnostics.Tracing.") ||
            frame_name_begins(stack->frames[first], "Interop.")))
        first++;
    return first;
}

static void take_stack(uint64_t sessions, bool is_exception, struct pipe_stack *out)
{
    struct agent_thread *thread = thread_current();
    struct captured_stack stack;
    capture_here(thread, RUNTIME_FRAME_LIMIT + WRITING_FRAME_LIMIT, &stack);
    size_t first = first_frame(&stack, is_exception);
    out->count = (uint32_t)frames_shorten(stack.frames + first, stack.count - first,
                                          RUNTIME_FRAME_LIMIT, out->frames);
    sessions_emit_metadata(sessions, thread, out->frames, out->count);
}

struct writing {
    void (*write)(struct pipe_event *, const void *, uint32_t, const void *, const void *);
    struct pipe_event *event;
    const void *data;
    uint32_t size;
    const void *activity, *related;
    bool is_exception;
};

static void write_event(const struct writing *writing)
{
    writes_enter();
    writing->write(writing->event, writing->data, writing->size, writing->activity,
                   writing->related);
    writes_leave();
}

static void write_with_stack(void *context)
{
    const struct writing *writing = context;
    struct pipe_stack stack;
    take_stack(writing->event->sessions & sessions_with_stacks, writing->is_exception, &stack);
    taken = &stack;
    write_event(writing);
    taken = NULL;
}

static bool wants_stack(const struct pipe_event *event)
{
    uint64_t sessions = sessions_with_stacks;
    return sessions && (event->sessions & sessions) && pipe_event_needs_stack(event);
}

WRAPPER(CLR_LINK_EP_WRITE_RUNTIME_EVENT, void, write_runtime_event, struct pipe_event *event,
        const void *data, uint32_t size, const void *activity, const void *related)
{
    struct writing writing = {real_write_runtime_event, event, data, size, activity, related};
    bool has_stack = wants_stack(event);
    writing.is_exception = has_stack && pipe_event_id(event) == RUNTIME_EXCEPTION_THROWN;
    if (!has_stack || !thread_run_hook(write_with_stack, &writing))
        write_event(&writing);
}

WRAPPER(CLR_LINK_EP_WRITE_MANAGED_EVENT, void, write_managed_event, struct pipe_event *event,
        const void *data, uint32_t count, const void *activity, const void *related)
{
    struct writing writing = {real_write_managed_event, event, data, count, activity, related};
    if (!wants_stack(event) || !thread_run_hook(write_with_stack, &writing))
        write_event(&writing);
}
