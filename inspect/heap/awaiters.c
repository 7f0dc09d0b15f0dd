/* An async method is on the stack either because it was called and has not yet had to wait, or
 * because its box resumed it. In the first case its caller is on the stack too. In the second the
 * box's own frames are, and they hold the box, which knows who awaits it. With runtime async that
 * frame is a dispatcher, which also holds the method's suspended callers. */
#include "inspect/heap/awaiters.h"

#include "base/text.h"
#include "inspect/facts.h"
#include "inspect/heap/print.h"
#include "inspect/heap/tasks.h"
#include "inspect/stack.h"
#include "stacks/walk.h"

enum { CHAIN_LENGTH_LIMIT = 1000, BOX_FRAME_SIZE_LIMIT = 4096 };

struct search {
    struct tasks tasks;
    dispatcher_list dispatchers;
    struct async_code code; /* of the oldest async frame so far; zeroed before the first */
    const struct dispatcher *dispatcher; /* which resumed it */
    bool has_met_dispatcher;             /* by its frame's name, which needs no record */
    bool is_resumed;                     /* a frame of its state machine's box was met */
    bool has_unknown_machine;            /* a box or builder ran a method that is not described */
    uint64_t box;
    bool is_running, is_ambiguous;
};

/* A frame may also hold a stale box of the same method. A running one is the better guess, and
 * between two alike none is made. */
static void consider(struct search *s, uint64_t word)
{
    struct async_call call;
    if (word == s->box || word % 8 || !tasks_read_machine(&s->tasks, word, &call) ||
        !call.machine || !text_equal(call.machine->definition, s->code.machine->definition))
        return;
    bool is_running = call.state == STATE_RUNNING;
    if (s->box && is_running <= s->is_running) {
        s->is_ambiguous |= is_running == s->is_running;
        return;
    }
    s->box = word;
    s->is_running = is_running;
    s->is_ambiguous = false;
}

static void search_frame(struct search *s, struct target *target, const struct walk *walk)
{
    struct walk caller = *walk;
    struct stack_frame frame;
    unsigned sp = stack_pointer_of(target->space.arch);
    uint64_t start = walk->registers.values[sp];
    uint64_t size = walk_next(&caller, &frame) ? caller.registers.values[sp] - start : 0;
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (registers_know(&walk->registers, number))
            consider(s, walk->registers.values[number]);
    for (uint64_t offset = 0; offset < size && offset < BOX_FRAME_SIZE_LIMIT; offset += 8)
        consider(s, target_uint(target, start + offset, 8));
}

static bool runs_machines(const char *method)
{
    return tasks_is_box_name(method) || fact_starts_name(CLR_START_MACHINE, method);
}

/* A handler is followed by its method's own frame. With runtime async, a method that starts a state
 * machine has an async form too. */
static bool repeats_frame(const struct search *s, const struct async_code *code, const char *name)
{
    if (s->code.is_funclet && code->method_start == s->code.method_start)
        return true;
    return s->code.machine && !code->machine && text_equal(name, s->code.machine->method);
}

static void add_async_frame(struct search *s, const struct async_code *code,
                            const struct named_frame *frame, struct buffer *out)
{
    struct async_call call = {.name = code->machine ? code->machine->method : frame->name,
                              .source = frame->source,
                              .state = STATE_RUNNING};
    if (!repeats_frame(s, code, call.name))
        async_call_print(&call, out);
    s->code = *code;
}

/* The dispatcher whose record lies between two stack pointers, if its task is running. */
static const struct dispatcher *dispatcher_between(struct search *s, uint64_t low, uint64_t high)
{
    vec_each (dispatcher, &s->dispatchers)
        if (low <= dispatcher->address && dispatcher->address < high &&
            tasks_is_running(&s->tasks, dispatcher))
            return dispatcher;
    return NULL;
}

static void search_stack(struct search *s, struct target *target, struct walk *walk,
                         struct buffer *out)
{
    struct stack_frame frame;
    uint64_t sp = 0;
    for (size_t depth = 0; depth < FRAME_COUNT_LIMIT && walk_next(walk, &frame); depth++) {
        uint64_t last_sp = sp;
        sp = walk->registers.values[stack_pointer_of(target->space.arch)];
        if (s->code.method_start && !s->is_resumed)
            s->dispatcher = dispatcher_between(s, last_sp, sp);
        if (s->dispatcher)
            return;
        struct named_frame named = stack_name_frame(target, frame.pc, frame.site);
        struct async_code code;
        bool is_async = machines_find_code(&s->tasks.machines, target, frame.site, &code) &&
                        (code.machine || !continuations_is_helper(&named));
        if (is_async && (s->is_resumed || s->has_met_dispatcher))
            return; /* the method whose end let this one go on */
        if (is_async) {
            add_async_frame(s, &code, &named, out);
        } else if (s->code.machine && named.name && tasks_is_box_name(named.name)) {
            s->is_resumed = true;
            search_frame(s, target, walk);
        }
        s->has_met_dispatcher |=
            s->code.method_start && named.name && clr_is_spelled(CLR_DISPATCHER_METHOD, named.name);
        s->has_unknown_machine |= !s->code.method_start && named.name && runs_machines(named.name);
    }
}

/* Prints the calls and forgets them. */
static void print_calls(async_call_list *calls, size_t alike, struct buffer *out)
{
    for (size_t i = 0; i < calls->count && i < CHAIN_LENGTH_LIMIT; i++) {
        async_call_print(&calls->items[i], out);
        if (i == 0 && alike > 1)
            print_line(out, "    (the first of %s that await the same)", figure(alike).text);
    }
    if (calls->count > CHAIN_LENGTH_LIMIT)
        print_line(out, "  ... and %s more", figure(calls->count - CHAIN_LENGTH_LIMIT).text);
    calls->count = 0;
}

static void print_awaiters(struct tasks *tasks, uint64_t box, struct buffer *out)
{
    struct awaiters awaiters = {0};
    struct intmap seen = {0};
    async_call_list calls = {0};
    for (;;) {
        intmap_slot(&seen, box)->number = true;
        tasks_find_awaiters(tasks, box, &awaiters);
        if (awaiters.has_blocked_thread)
            print_line(out, BLOCKED_THREAD_LINE);
        if (!awaiters.boxes.count || !tasks_read(tasks, box = awaiters.boxes.items[0], &calls))
            break;
        if (intmap_get(&seen, box).number || seen.count > CHAIN_LENGTH_LIMIT) {
            print_line(out, "  ... and more");
            break;
        }
        print_calls(&calls, awaiters.boxes.count, out);
    }
    vec_deinit(&calls);
    intmap_deinit(&seen);
    vec_deinit(&awaiters.boxes);
}

static void print_dispatched(struct tasks *tasks, const struct dispatcher *dispatcher,
                             struct buffer *out)
{
    async_call_list calls = {0};
    tasks_read_waiting(tasks, dispatcher, &calls);
    print_calls(&calls, 1, out);
    vec_deinit(&calls);
    print_awaiters(tasks, dispatcher->task, out);
}

void awaiters_report(struct target *target, const struct registers *registers,
                     uint64_t runtime_thread, struct buffer *out)
{
    struct search s = {.dispatchers = dispatchers_read(target, runtime_thread)};
    struct walk walk;
    tasks_init(&s.tasks, target);
    walk_begin(&walk, &target->space, registers, runtime_thread);
    search_stack(&s, target, &walk, out);
    if (!s.tasks.has_machines)
        print_line(out, "Unknown: " MACHINES_MISSING ".");
    else if (!s.code.method_start && s.has_unknown_machine)
        print_line(out, "This thread runs an async method that the symbols do not describe, as "
                        "when its assembly has no PDB.");
    else if (!s.code.method_start)
        print_line(out, "This thread is not running an async method.");
    else if (s.dispatcher)
        print_dispatched(&s.tasks, s.dispatcher, out);
    else if (s.box && !s.is_ambiguous)
        print_awaiters(&s.tasks, s.box, out);
    else if (s.is_resumed || s.has_met_dispatcher)
        print_line(out, "Who awaits that is unknown: the stack does not tell which task it is.");
    enum clr_fact missing = facts_missing(target, CLR_FEATURE_ASYNC);
    if ((s.is_resumed || s.has_met_dispatcher) && missing)
        print_line(out, "Unknown: %s.", fact_complaint(target, missing));
    vec_deinit(&s.dispatchers);
    tasks_deinit(&s.tasks);
}
