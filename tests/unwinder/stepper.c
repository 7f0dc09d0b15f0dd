/* stepper METHOD PROGRAM [ARGUMENT...]: single-steps through one call of METHOD, and at every
 * instruction holds the unwinder's stack against the calls, returns and signals that it saw.
 *
 * METHOD's first argument is the runtime's `Thread`. Prints `wrong NAME+OFFSET ...` for each
 * instruction where the two differ, and `stepped NAME` for each function. */
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/map.h"
#include "base/text.h"
#include "image/symbol_file.h"
#include "stacks/walk.h"
#include "tests/unwinder/debuggee.h"

enum { STACK_WINDOW = 1 << 14, PAGE = 4096, SIGNAL_SPACING = 50 };

struct caller {
    uint64_t pc, sp;
};

struct stepper {
    const struct driver *driver;
    struct debuggee debuggee;
    struct symbol_file symbols;
    VEC(struct module) modules;
    struct address_space space;
    uint64_t runtime_thread, window_start;
    size_t window_size;
    uint8_t window[STACK_WINDOW]; /* the top of the stack, read once for each step */

    struct registers now;
    VEC(struct caller) truth; /* oldest first */
    struct intmap reported, visited;
};

static bool read_memory(void *context, uint64_t address, void *out, size_t size)
{
    struct stepper *s = context;
    struct cursor c =
        cursor_at((struct bytes){s->window, s->window_size}, address - s->window_start);
    const uint8_t *cached = cursor_take(&c, size);
    if (cached)
        memcpy(out, cached, size);
    return cached || pread(s->debuggee.memory, out, size, (off_t)address) == (ssize_t)size;
}

static uint64_t stack_pointer(const struct stepper *s)
{
    return s->now.values[stack_pointer_of(s->space.arch)];
}

static void look(struct stepper *s)
{
    s->now = s->driver->registers(&s->debuggee);
    s->window_start = stack_pointer(s);
    ssize_t size = pread(s->debuggee.memory, s->window, sizeof s->window, (off_t)s->window_start);
    s->window_size = size > 0 ? (size_t)size : 0;
}

static void add_module(struct stepper *s, uint64_t start, uint64_t end, const char *path)
{
    struct mapping file = {0};
    struct error unused;
    struct module module;
    if (text_equal(path, "[vdso]")) {
        file.bytes = (struct bytes){memory_zeroed(end - start, 1), end - start};
        read_memory(s, start, (void *)file.bytes.data, file.bytes.size);
    } else if (!mapping_open(&file, path, &unused)) {
        return;
    }
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file.bytes.data;
    if (!module_from_file(&module, start, file.bytes) ||
        header->e_machine != s->symbols.file.header.e_machine ||
        (s->modules.count && start < vec_last(&s->modules)->end))
        return;
    if (memmem(file.bytes.data, PAGE, s->symbols.file.build_id.data, s->symbols.file.build_id.size))
        module.names = &s->symbols.names;
    vec_push(&s->modules, module);
}

static void find_modules(struct stepper *s)
{
    char line[4096], path[4096];
    snprintf(path, sizeof path, "/proc/%d/maps", s->debuggee.pid);
    FILE *maps = fopen(path, "r");
    must(maps);
    s->modules.count = 0;
    for (uint64_t start, end, offset; fgets(line, sizeof line, maps);)
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %*s %4095[^\n]", &start, &end,
                   &offset, path) == 4 &&
            offset == 0)
            add_module(s, start, end, path);
    fclose(maps);
    s->space.modules = s->modules.items;
    s->space.module_count = s->modules.count;
}

static uint64_t address_of(const struct stepper *s, const char *method)
{
    char name[NAME_SIZE_LIMIT];
    struct named_code code;
    vec_each (module, &s->modules)
        for (uint32_t i = 0; module->names && name_table_code(module->names, i, &code); i++)
            if (name_table_code_name(module->names, i, name) && text_equal(name, method))
                return module->bias + code.start;
    errx(2, "%s is not in the name table", method);
}

/* The function's name, and the address's offset in it. Valid until the next call. */
static const char *name_at(const struct stepper *s, uint64_t address, uint64_t *offset)
{
    static char name[NAME_SIZE_LIMIT];
    const struct module *module = address_space_module(&s->space, address);
    struct named_code code;
    *offset = address - (module ? module->bias : 0);
    if (!module || !module->names || !name_table_find_code(module->names, *offset, &code))
        return "?";
    *offset -= code.start;
    name_table_code_name(module->names, code.index, name);
    return name;
}

static void print_place(const struct stepper *s, const char *label, struct caller place)
{
    uint64_t offset;
    const char *name = name_at(s, place.pc, &offset);
    printf("%s %s+%" PRIu64 " (sp %" PRIx64 ")", label, name, offset, place.sp);
}

static bool next_caller(struct walk *walk, struct caller *out)
{
    struct stack_frame frame;
    bool found = walk_next(walk, &frame);
    uint64_t sp = walk->registers.values[stack_pointer_of(walk->space->arch)];
    *out = found ? (struct caller){frame.pc, sp} : (struct caller){0};
    return found;
}

/* The handler of a fault makes its thread return to a stub that throws. */
static bool is_redirected(const struct stepper *s, struct caller caller)
{
    uint64_t offset;
    return text_equal(name_at(s, caller.pc, &offset), "RhpThrowHwEx") && !offset;
}

static void check(struct stepper *s, const struct registers *registers)
{
    struct walk walk;
    struct caller top, found, wanted = {0};
    walk_begin(&walk, &s->space, registers, s->runtime_thread);
    next_caller(&walk, &top);
    for (size_t left = s->truth.count;; left--) {
        bool is_signalled = walk.frame.is_signal_return;
        next_caller(&walk, &found);
        if (is_signalled && is_redirected(s, found)) {
            uint64_t offset;
            next_caller(&walk, &found);
            if (text_after(name_at(s, s->truth.items[left - 1].pc, &offset), "Rhp"))
                left--; /* it throws for a helper from the helper's caller */
        }
        wanted = left ? s->truth.items[left - 1] : (struct caller){0};
        if (found.pc != wanted.pc || found.sp != wanted.sp || !left)
            break;
    }
    if ((walk.is_complete && !wanted.pc) || intmap_slot(&s->reported, top.pc)->number++)
        return;
    print_place(s, "wrong", top);
    print_place(s, ": found", found);
    print_place(s, " for", wanted);
    putchar('\n');
}

static uint64_t return_address(struct stepper *s)
{
    uint64_t address = s->now.values[ARM64_LR];
    if (s->space.arch == ARCH_X64)
        must(address_space_word(&s->space, stack_pointer(s), &address));
    return address;
}

static void push_return(struct stepper *s)
{
    vec_push(&s->truth, (struct caller){return_address(s),
                                        stack_pointer(s) + (s->space.arch == ARCH_X64 ? 8 : 0)});
}

static bool was_call(struct stepper *s, const struct registers *before)
{
    if (s->space.arch == ARCH_ARM64) {
        uint32_t word;
        must(read_memory(s, before->pc, &word, sizeof word));
        return (word & 0xfc000000) == 0x94000000 || (word & 0xfffffc1f) == 0xd63f0000;
    }
    uint64_t length = return_address(s) - before->pc;
    return stack_pointer(s) == before->values[X64_SP] - 8 && length >= 2 && length <= 15 &&
           s->now.pc != return_address(s);
}

static void drop_callers_below(struct stepper *s, uint64_t sp)
{
    while (vec_last(&s->truth)->sp < sp)
        s->truth.count--;
}

/* Whether the thread is about to jump back into the frame that caught an exception. */
static bool is_resuming(const struct stepper *s, const struct registers *before)
{
    uint64_t offset;
    return stack_pointer(s) >= vec_last(&s->truth)->sp &&
           stack_pointer(s) != before->values[stack_pointer_of(s->space.arch)] &&
           text_equal(name_at(s, before->pc, &offset), "RhpCallCatchFunclet");
}

static void follow_step(struct stepper *s, const struct registers *before)
{
    if (was_call(s, before)) {
        push_return(s);
    } else if (is_resuming(s, before)) {
        drop_callers_below(s, stack_pointer(s) + 1);
        vec_push(&s->truth, (struct caller){s->now.values[0], stack_pointer(s)}); /* the result */
    } else {
        drop_callers_below(s, stack_pointer(s));
        if (vec_last(&s->truth)->pc == s->now.pc && vec_last(&s->truth)->sp == stack_pointer(s))
            s->truth.count--;
    }
}

static void note_visit(struct stepper *s)
{
    uint64_t offset;
    if (intmap_slot(&s->visited, s->now.pc)->number++)
        return;
    const char *name = name_at(s, s->now.pc, &offset);
    if (!offset)
        printf("stepped %s\n", name);
}

static size_t step_through(struct stepper *s)
{
    size_t steps = 0, depth = s->truth.count, managed_steps = 0; /* since a signal */
    int due = 0;
    for (; s->truth.count >= depth; steps++) {
        check(s, &s->now);
        note_visit(s);
        struct registers before = s->now;
        /* The runtime repeats its request to stop faster than a stepped thread can answer. */
        bool is_fault = due == SIGSEGV || due == SIGFPE;
        int sent = is_fault || managed_steps > SIGNAL_SPACING ? due : 0;
        int next = s->driver->step(&s->debuggee, sent);
        due = next ? next : sent ? 0 : due;
        look(s);
        if (sent && !next) {
            vec_push(&s->truth,
                     (struct caller){before.pc, before.values[stack_pointer_of(s->space.arch)]});
            push_return(s);
            managed_steps = 0;
        } else if (!next) {
            uint64_t offset;
            managed_steps += due && strchr(name_at(s, before.pc, &offset), '.');
            follow_step(s, &before);
        }
    }
    return steps;
}

/* The callers at the start are taken on trust, if they reach the thread's entry. */
static void record_callers(struct stepper *s)
{
    struct walk walk;
    VEC(struct caller) callers = {0};
    walk_begin(&walk, &s->space, &s->now, s->runtime_thread);
    for (struct caller caller; next_caller(&walk, &caller);)
        vec_push(&callers, caller);
    must(walk.is_complete && callers.count > 2 && callers.items[1].pc == return_address(s));
    while (--callers.count)
        vec_push(&s->truth, callers.items[callers.count]);
    vec_deinit(&callers);
}

int main(int argc, char **argv)
{
    static struct stepper s;
    struct error problem;
    char path[64];
    cpu_set_t one = {0}; /* taking turns on one processor is several times faster than on two */
    CPU_SET(sched_getcpu(), &one);
    must(argc > 3 && sched_setaffinity(0, sizeof one, &one) == 0);
    setlinebuf(stdout);
    if (!symbol_file_open(&s.symbols, &(struct symbol_search){argv[2]}, &problem))
        errx(2, "%s", problem.text);
    bool is_x64 = s.symbols.file.header.e_machine == EM_X86_64;
    s.space = (struct address_space){is_x64 ? ARCH_X64 : ARCH_ARM64, .read = read_memory, &s};
    s.driver = is_x64 ? &ptrace_driver : &qemu_driver;

    s.driver->start(&s.debuggee, argv + 2);
    snprintf(path, sizeof path, "/proc/%d/mem", s.debuggee.pid);
    must((s.debuggee.memory = open(path, O_RDONLY)) >= 0);
    find_modules(&s);
    s.driver->run_to(&s.debuggee, address_of(&s, argv[1]));
    find_modules(&s);
    look(&s);
    s.runtime_thread = s.now.values[is_x64 ? 5 : 0];
    record_callers(&s);
    printf("steps %zu\n", step_through(&s));
    kill(s.debuggee.pid, SIGKILL);
    return 0;
}
