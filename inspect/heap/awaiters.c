/* An async method is on the stack either because it was called and has not yet had to wait, or
 * because its box resumed it. In the first case its caller is on the stack too. In the second the
 * box's own frames are, and they hold the box, which knows who awaits it. */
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
    const struct state_machine *machine; /* of the oldest async frame so far */
    bool is_resumed;                     /* a frame of its box was met */
    bool has_unknown_machine;            /* a box or builder ran a method that is not described */
    uint64_t box;
    bool is_running, is_ambiguous;
};

/* A frame may also hold a stale box of the same method. A running one is the better guess, and
 * between two alike none is made. */
static void consider(struct search *s, uint64_t word)
{
    struct async_call call;
    if (word == s->box || word % 8 || !tasks_read(&s->tasks, word, &call) || !call.machine ||
        !text_equal(call.machine->definition, s->machine->definition))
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

/* `*is_funclet` says whether the frame is one of the method's handlers. */
static const struct state_machine *machine_at(struct search *s, const struct target *target,
                                              const struct stack_frame *frame, bool *is_funclet)
{
    const struct module *program = &target->program->module;
    struct named_code code;
    if (!frame->module || frame->module->start != program->start ||
        !name_table_find_code(&target->program->symbols->names, frame->site - program->bias, &code))
        return NULL;
    *is_funclet = code.kind != CODE_METHOD;
    return machines_of_code(&s->tasks.machines, code.method_start);
}

static void print_frame(const struct state_machine *machine, struct source_line source,
                        struct buffer *out)
{
    if (source.file)
        print_line(out, "  %s at %s:%u, running", machine->method, source.file, source.line);
    else
        print_line(out, "  %s, running", machine->method);
}

static bool runs_machines(const char *method)
{
    return tasks_is_box_name(method) || fact_starts_name(CLR_START_MACHINE, method);
}

static void search_stack(struct search *s, struct target *target, struct walk *walk,
                         struct buffer *out)
{
    struct stack_frame frame;
    bool is_in_handler = false;
    for (size_t depth = 0; depth < FRAME_COUNT_LIMIT && walk_next(walk, &frame); depth++) {
        bool is_funclet = false;
        const struct state_machine *machine = machine_at(s, target, &frame, &is_funclet);
        if (machine && s->is_resumed)
            return; /* the method whose end let this one go on */
        struct named_frame named = stack_name_frame(target, frame.pc, frame.site);
        if (machine && !(is_in_handler && machine == s->machine))
            print_frame(machine, named.source, out);
        if (machine) {
            s->machine = machine;
            is_in_handler = is_funclet;
        } else if (s->machine && named.name && tasks_is_box_name(named.name)) {
            s->is_resumed = true;
            search_frame(s, target, walk);
        }
        s->has_unknown_machine |= !s->machine && named.name && runs_machines(named.name);
    }
}

static void print_awaiters(struct tasks *tasks, uint64_t box, struct buffer *out)
{
    struct awaiters awaiters = {0};
    struct intmap seen = {0};
    struct async_call call;
    for (;;) {
        intmap_slot(&seen, box)->number = true;
        tasks_find_awaiters(tasks, box, &awaiters);
        if (awaiters.has_blocked_thread)
            print_line(out, BLOCKED_THREAD_LINE);
        if (!awaiters.boxes.count || !tasks_read(tasks, box = awaiters.boxes.items[0], &call))
            break;
        if (intmap_get(&seen, box).number || seen.count > CHAIN_LENGTH_LIMIT) {
            print_line(out, "  ... and more");
            break;
        }
        async_call_print(&call, out);
        if (awaiters.boxes.count > 1)
            print_line(out, "    (the first of %s that await the same)",
                       figure(awaiters.boxes.count).text);
    }
    intmap_deinit(&seen);
    vec_deinit(&awaiters.boxes);
}

void awaiters_report(struct target *target, const struct registers *registers,
                     uint64_t runtime_thread, struct buffer *out)
{
    struct search s = {0};
    struct walk walk;
    tasks_init(&s.tasks, target);
    walk_begin(&walk, &target->space, registers, runtime_thread);
    search_stack(&s, target, &walk, out);
    if (!s.tasks.has_machines)
        print_line(out, "Unknown: " MACHINES_MISSING ".");
    else if (!s.machine && s.has_unknown_machine)
        print_line(out, "This thread runs an async method that the symbols do not describe, as "
                        "when its assembly has no PDB.");
    else if (!s.machine)
        print_line(out, "This thread is not running an async method.");
    else if (s.box && !s.is_ambiguous)
        print_awaiters(&s.tasks, s.box, out);
    else if (s.is_resumed)
        print_line(out, "Who awaits that is unknown: the stack does not tell which task it is.");
    enum clr_fact missing = facts_missing(target, CLR_FEATURE_ASYNC);
    if (s.is_resumed && missing)
        print_line(out, "Unknown: %s.", fact_complaint(target, missing));
    tasks_deinit(&s.tasks);
}
