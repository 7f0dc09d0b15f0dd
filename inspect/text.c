#include "inspect/text.h"

#include <inttypes.h>
#include <signal.h>

#include "base/printable.h"
#include "base/text.h"
#include "stacks/tail_calls.h"

/* A run of at most this many frames is shown once if it comes at least that often in a row. */
enum { LONGEST_CYCLE = 64, FEWEST_ROUNDS = 4 };
enum { INDENT = 4, MOST_IDS = 8 };

static void add_safely(struct buffer *out, const char *text)
{
    size_t capacity = strlen("\\xNN") * strlen(text) + 4;
    char *start = (char *)buffer_extend(out, capacity);
    printable_copy(start, capacity, text);
    out->size -= capacity - strlen(start);
}

/* Later lines are indented and marked, so that a message cannot pass for a frame. */
static void add_message(struct buffer *out, const char *message, int indent)
{
    struct buffer line = {0};
    while (*message) {
        size_t length = strcspn(message, "\n");
        line.size = 0;
        bool ends_in_return = length && message[length - 1] == '\r';
        buffer_add(&line, message, ends_in_return ? length - 1 : length);
        add_safely(out, buffer_cstring(&line));
        message += length + (message[length] == '\n');
        if (*message)
            buffer_printf(out, "\n%*s| ", indent + 2, "");
    }
    buffer_deinit(&line);
}

static void add_place(struct buffer *out, const struct named_frame *frame)
{
    const char *module = frame->module ? path_file_name(frame->module->path) : NULL;
    if (frame->name) {
        add_safely(out, frame->name);
    } else if (module) {
        add_safely(out, module);
        buffer_printf(out, "+%#" PRIx64, frame->pc - frame->module->module.bias);
    } else {
        buffer_printf(out, "0x%" PRIx64, frame->pc);
    }
    if (frame->kind == CODE_HANDLER || frame->kind == CODE_FILTER)
        buffer_text(out, frame->kind == CODE_HANDLER ? " [handler]" : " [filter]");
    if (frame->is_inlined || frame->is_tail_call)
        buffer_text(out, frame->is_inlined ? " [inlined]" : " [tail call]");
    if (frame->is_signal_return)
        buffer_text(out, " [signal]");
    if (frame->source.file) {
        buffer_text(out, " in ");
        add_safely(out, frame->source.file);
        buffer_printf(out, ":%" PRIu32, frame->source.line);
    } else if (frame->name && module && !frame->module->symbols) {
        buffer_text(out, " in ");
        add_safely(out, module);
    }
}

typedef VEC(const struct named_frame *) frame_view;

/* Inlined frames share their address, but each has its own copy of its name. */
static bool is_same_frame(const struct named_frame *a, const struct named_frame *b)
{
    return a->pc == b->pc && a->name == b->name && a->follows_missing == b->follows_missing;
}

/* How many times the `period` frames from `start` come in a row. */
static size_t count_rounds(const frame_view *frames, size_t start, size_t period)
{
    size_t end = start + period;
    while (end < frames->count && is_same_frame(frames->items[end], frames->items[end - period]) &&
           !frames->items[end]->precedes_rethrow)
        end++;
    return (end - start) / period;
}

static void add_stack(struct buffer *out, const struct named_stack *stack, bool plumbing,
                      int indent)
{
    frame_view frames = {0};
    vec_each (frame, stack)
        if (plumbing || !frame->is_plumbing || frame->precedes_rethrow || frame->follows_missing ||
            (frame->follows_gap && frames.count))
            vec_push(&frames, frame);
    indent += INDENT;
    for (size_t i = 0; i < frames.count;) {
        size_t period = 1, rounds;
        while ((rounds = count_rounds(&frames, i, period)) < FEWEST_ROUNDS &&
               period < LONGEST_CYCLE)
            period++;
        if (rounds < FEWEST_ROUNDS)
            period = rounds = 1;
        for (size_t j = i; j < i + period; j++) {
            if (frames.items[j]->follows_gap && (plumbing || j))
                buffer_printf(out, "%*s--- native frames cannot be read ---\n", indent, "");
            if (frames.items[j]->follows_missing)
                buffer_printf(out, "%*s" MISSING_FRAME_LINE "\n", indent, "");
            if (plumbing || !frames.items[j]->is_plumbing) {
                buffer_printf(out, "%*sat ", indent, "");
                add_place(out, frames.items[j]);
                buffer_u8(out, '\n');
            }
            if (frames.items[j]->precedes_rethrow)
                buffer_printf(out, "%*s--- thrown again ---\n", indent, "");
        }
        if (rounds > 1 && period == 1)
            buffer_printf(out, "%*s--- that frame %zu more times ---\n", indent, "", rounds - 1);
        else if (rounds > 1)
            buffer_printf(out, "%*s--- those %zu frames %zu more times ---\n", indent, "", period,
                          rounds - 1);
        i += period * rounds;
    }
    if (!stack->is_complete)
        buffer_printf(out, "%*s--- %s cannot be read ---\n", indent, "",
                      stack->count ? "the rest" : "the stack");
    vec_deinit(&frames);
}

void text_stack(struct buffer *out, const struct named_stack *stack, bool plumbing)
{
    size_t start = out->size;
    add_stack(out, stack, plumbing, 0);
    if (out->size == start)
        buffer_printf(out, "%*s--- only the runtime's own frames ---\n", INDENT, "");
}

static void add_exception(struct buffer *out, const struct exception *exception, bool plumbing,
                          int indent)
{
    add_safely(out, exception->type);
    if (exception->message && *exception->message) {
        buffer_text(out, ": ");
        add_message(out, exception->message, indent);
    }
    if (exception->lacks_message)
        buffer_text(out, " [its message is unknown]");
    buffer_text(out, exception->has_other_message ? " [its own Message was not run]\n" : "\n");
    add_stack(out, &exception->stack, plumbing, indent);
    size_t count = exception->inner.count;
    for (size_t i = 0; i < count; i++) {
        if (count == 1)
            buffer_printf(out, "%*sCaused by ", indent, "");
        else
            buffer_printf(out, "%*sCaused by (%zu of %zu) ", indent + 2, "", i + 1, count);
        add_exception(out, exception->inner.items[i], plumbing, count == 1 ? indent : indent + 2);
    }
    if (exception->has_more_inner)
        buffer_printf(out, "%*s--- more inner exceptions are not shown ---\n", indent + INDENT, "");
    if (exception->lacks_inner)
        buffer_printf(out, "%*s--- its inner exceptions are unknown ---\n", indent + INDENT, "");
}

void text_exception(struct buffer *out, const struct exception *exception, bool plumbing)
{
    add_exception(out, exception, plumbing, 0);
}

static void add_ids(struct buffer *out, const struct inspect_thread *thread)
{
    buffer_printf(out, "%" PRIu32, thread->id);
    if (thread->managed_id)
        buffer_printf(out, " #%" PRIu32, thread->managed_id);
}

static void add_name(struct buffer *out, const struct inspect_thread *thread)
{
    if (!thread->name)
        return;
    buffer_text(out, " \"");
    add_safely(out, thread->name);
    buffer_u8(out, '"');
}

static void add_thread(struct buffer *out, const char *before, const struct inspect_thread *thread)
{
    buffer_text(out, before);
    add_ids(out, thread);
    add_name(out, thread);
}

static void add_wait(struct buffer *out, const struct wait *wait)
{
    if (wait->kind == WAIT_MUTEX) {
        buffer_text(out, "for a mutex");
    } else if (wait->kind != WAIT_JOIN) {
        buffer_text(out, wait->kind == WAIT_MONITOR ? "for the lock on " : "for ");
        add_safely(out, wait->type ? wait->type : "the object");
        buffer_printf(out, " %#" PRIx64, wait->object);
    }
    const char *before = wait->kind == WAIT_JOIN ? "for the end of thread " : ", held by thread ";
    if (wait->owner)
        add_thread(out, before, wait->owner);
    else if (wait->owner_managed_id)
        buffer_printf(out, "%s#%" PRIu32 ", which was not found", before, wait->owner_managed_id);
}

static void add_doing(struct buffer *out, const struct inspect_thread *thread)
{
    static const char *const states[] = {
        [THREAD_UNKNOWN] = "",          [THREAD_NATIVE] = ", native",
        [THREAD_RUNNING] = ", running", [THREAD_IN_NATIVE_CODE] = ", in native code",
        [THREAD_WAITING] = ", waiting",
    };
    buffer_text(out, states[thread->state]);
    if (thread->state == THREAD_UNKNOWN && (thread->runtime_thread || thread->lacks_flags))
        buffer_text(out, ", state unknown");
    if (thread->wait.kind == WAIT_UNKNOWN) {
        buffer_text(out, thread->state == THREAD_WAITING ? " for something unknown" : "");
    } else if (thread->wait.kind) {
        buffer_u8(out, ' ');
        add_wait(out, &thread->wait);
    }
    if (thread->exception) {
        buffer_text(out, ", with ");
        add_safely(out, thread->exception->type);
        buffer_printf(out, " %#" PRIx64, thread->exception->address);
    } else if (thread->lacks_exception) {
        buffer_text(out, ", exception unknown");
    }
}

static void add_heading(struct buffer *out, const struct inspect_thread *thread)
{
    add_thread(out, "Thread ", thread);
    add_doing(out, thread);
    buffer_u8(out, '\n');
}

void text_thread(struct buffer *out, const struct inspect_thread *thread, bool plumbing)
{
    add_heading(out, thread);
    text_stack(out, &thread->stack, plumbing);
}

void text_thread_list(struct buffer *out, const struct inspect_threads *threads)
{
    vec_each (thread, threads)
        add_heading(out, thread);
}

static void add_signal(struct buffer *out, const struct target_signal *signal)
{
    char name[SIGNAL_NAME_SIZE];
    buffer_text(out, signal_name(signal->number, name));
    bool is_fault = signal->number == SIGSEGV || signal->number == SIGBUS;
    if (signal->has_details && is_fault && signal->code > 0 && signal->code != SI_KERNEL)
        buffer_printf(out, " at address 0x%" PRIx64, signal->address);
    else if (signal->has_details && signal->code == SI_USER && signal->sender)
        buffer_printf(out, " from process %" PRIu32, signal->sender);
}

static void add_death(struct buffer *out, const struct death *death, bool plumbing)
{
    static const char *const causes[] = {
        [DEATH_UNHANDLED_EXCEPTION] = "an unhandled exception",
        [DEATH_FAIL_FAST] = "a fail-fast",
        [DEATH_STACK_OVERFLOW] = "a stack overflow",
        [DEATH_SIGNAL] = "",
    };
    buffer_printf(out, "The process died of %s", causes[death->cause]);
    if (death->cause == DEATH_SIGNAL)
        add_signal(out, &death->signal);
    if (death->thread)
        add_thread(out, " on thread ", death->thread);
    if (death->message) {
        buffer_text(out, ": ");
        add_message(out, death->message, 0);
    }
    buffer_text(out, death->message ? "\n" : ".\n");
    /* That frame may be plumbing, which the thread's stack would hide. */
    if (death->cause == DEATH_SIGNAL && death->thread && death->thread->stack.count) {
        buffer_printf(out, "%*sat ", INDENT, "");
        add_place(out, death->thread->stack.items);
        buffer_u8(out, '\n');
    }
    if (death->exception) {
        buffer_u8(out, '\n');
        text_exception(out, death->exception, plumbing);
    }
}

static void begin_paragraph(struct buffer *out, size_t start)
{
    if (out->size > start)
        buffer_u8(out, '\n');
}

static void add_deadlocks(struct buffer *out, size_t start, const struct inspect_threads *threads)
{
    bool *is_shown = memory_zeroed(threads->count, sizeof *is_shown);
    vec_each (first, threads) {
        if (!first->wait.is_deadlocked || is_shown[first - threads->items])
            continue;
        begin_paragraph(out, start);
        buffer_text(out, "Deadlock:\n");
        for (const struct inspect_thread *at = first; !is_shown[at - threads->items];
             at = at->wait.owner) {
            is_shown[at - threads->items] = true;
            buffer_printf(out, "%*s", INDENT, "");
            add_thread(out, "thread ", at);
            buffer_text(out, " waits ");
            add_wait(out, &at->wait);
            buffer_u8(out, '\n');
        }
    }
    free(is_shown);
    if (threads->lacks_waits) {
        begin_paragraph(out, start);
        buffer_text(out, "Whether there is a deadlock is unknown.\n");
    }
}

/* Threads are put together by their text: first that of their stacks, then that of their headings.
 */
struct group {
    const char *text;
    VEC(const struct inspect_thread *) threads;
};

struct groups {
    struct group **items;
    size_t count, capacity;
    struct strmap by_text;
    struct arena arena;
};

/* Empties `text`. */
static void groups_add(struct groups *groups, struct buffer *text,
                       const struct inspect_thread *thread)
{
    const char *key = buffer_cstring(text);
    struct group *group = strmap_get(&groups->by_text, key, text->size).pointer;
    if (!group) {
        group = arena_new(&groups->arena, struct group);
        group->text = arena_strdup(&groups->arena, key);
        strmap_slot(&groups->by_text, group->text, text->size)->pointer = group;
        vec_push(groups, group);
    }
    vec_push(&group->threads, thread);
    text->size = 0;
}

static void groups_deinit(struct groups *groups)
{
    vec_each (group, groups)
        vec_deinit(&(*group)->threads);
    vec_deinit(groups);
    strmap_deinit(&groups->by_text);
    arena_deinit(&groups->arena);
}

static void add_group(struct buffer *out, const struct group *group)
{
    struct groups alike = {0};
    struct buffer text = {0};
    vec_each (thread, &group->threads) {
        add_name(&text, *thread);
        add_doing(&text, *thread);
        groups_add(&alike, &text, *thread);
    }
    vec_each (item, &alike) {
        const struct group *heading = *item;
        size_t count = heading->threads.count;
        buffer_text(out, count > 1 ? "Threads " : "Thread ");
        for (size_t i = 0; i < count && i < MOST_IDS; i++) {
            buffer_text(out, i ? ", " : "");
            add_ids(out, heading->threads.items[i]);
        }
        if (count > MOST_IDS)
            buffer_printf(out, " and %zu more", count - MOST_IDS);
        buffer_printf(out, "%s\n", heading->text);
    }
    buffer_text(out, group->text);
    buffer_deinit(&text);
    groups_deinit(&alike);
}

void text_report(struct buffer *out, const struct death *death,
                 const struct inspect_threads *threads, bool plumbing)
{
    size_t start = out->size;
    if (death->cause)
        add_death(out, death, plumbing);
    add_deadlocks(out, start, threads);
    if (death->thread) {
        begin_paragraph(out, start);
        text_thread(out, death->thread, plumbing);
    }

    struct groups groups = {0};
    struct buffer text = {0};
    for (int managed = 1; managed >= 0; managed--) {
        vec_each (thread, threads) {
            if (thread == death->thread || (thread->managed_id != 0) != managed)
                continue;
            text_stack(&text, &thread->stack, plumbing);
            groups_add(&groups, &text, thread);
        }
    }
    vec_each (group, &groups) {
        begin_paragraph(out, start);
        add_group(out, *group);
    }
    buffer_deinit(&text);
    groups_deinit(&groups);
}
