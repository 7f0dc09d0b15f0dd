#include "agent/capture.h"

#include <errno.h>

#include "agent/images.h"
#include "agent/threads.h"
#include "stacks/walk.h"

#ifdef __aarch64__
enum { SP = ARM64_SP, FP = ARM64_FP, SYSTEM_CALL_SIZE = 4 };
#define SYSTEM_CALL 0xd4000001 /* svc #0 */
#else
enum { SP = X64_SP, FP = X64_FP, SYSTEM_CALL_SIZE = 2 };
#define SYSTEM_CALL 0x050f
#endif

static void capture(const struct agent_thread *thread, struct own_memory *memory,
                    const struct registers *registers, size_t limit, struct captured_stack *out)
{
    struct images *images = images_borrow();
    struct address_space space = images_space(images, memory);
    struct walk walk;
    struct stack_frame frame;
    bool has_more;
    out->count = 0;
    walk_begin(&walk, &space, registers, thread->runtime_thread);
    while ((has_more = walk_next(&walk, &frame)) && out->count < limit)
        out->frames[out->count++] = frame.site;
    images_return(images);

    if (has_more || !walk.is_complete) {
        if (out->count == limit) /* the marker takes the place of the oldest frame */
            out->count--;
        out->frames[out->count++] = has_more ? FRAME_TOO_DEEP : FRAME_CUT;
    }
}

static struct own_memory own_stack(struct agent_thread *thread, const struct registers *registers)
{
    if (!thread->stack.high)
        thread->stack = stack_extent_of_caller();
    uint64_t sp = registers->values[SP];
    stack_extent_reach(&thread->stack,
                       side_stacks_hold(&thread->side, sp) ? thread->side.left_sp : sp);
    return (struct own_memory){thread->stack, thread->side.both};
}

void capture_own(struct agent_thread *thread, const struct registers *registers,
                 struct captured_stack *out)
{
    struct own_memory memory = own_stack(thread, registers);
    capture(thread, &memory, registers, FRAME_LIMIT, out);
}

void capture_other(const struct agent_thread *thread, const struct registers *registers,
                   struct captured_stack *out)
{
    struct own_memory memory = {.side_stacks = thread->side.both, .may_vanish = true};
    if (thread->reports_its_end)
        memory.stack = thread->stack;
    capture(thread, &memory, registers, FRAME_LIMIT, out);
}

/* The walk starts in the caller, as it will be when this returns. */
__attribute__((noinline)) void capture_here(struct agent_thread *thread, size_t limit,
                                            struct captured_stack *out)
{
    struct registers registers = {(uint64_t)__builtin_return_address(0)};
    registers_set(&registers, SP, (uint64_t)__builtin_dwarf_cfa());
    registers_set(&registers, FP, *(uint64_t *)__builtin_frame_address(0));
    struct own_memory memory = own_stack(thread, &registers);
    capture(thread, &memory, &registers, limit, out);
}

static bool is_system_call(const struct address_space *space, uint64_t address)
{
    const struct module *module = address_space_module(space, address);
    if (!module)
        return false;
    struct cursor code = cursor_at(module_at(module, address - module->bias), 0);
    return cursor_uint(&code, SYSTEM_CALL_SIZE) == SYSTEM_CALL;
}

/* The kernel has either stepped back to restart the call, or made it fail. */
bool capture_is_waiting(const struct registers *registers)
{
    struct images *images = images_borrow();
    struct address_space space = images_space(images, NULL);
    bool is_waiting = is_system_call(&space, registers->pc) ||
                      (registers->values[0] == (uint64_t)-EINTR &&
                       is_system_call(&space, registers->pc - SYSTEM_CALL_SIZE));
    images_return(images);
    return is_waiting;
}

/* The program's table, which lasts, if it has the frame. */
static const struct name_table *find_code(uint64_t frame, struct named_code *out)
{
    struct images *images = images_borrow();
    const struct module *program = images->program ? &images->program->module : NULL;
    images_return(images);
    if (!program || !program->names || frame >= program->end)
        return NULL;
    return name_table_find_code(program->names, frame - program->bias, out) ? program->names : NULL;
}

size_t stack_find(const struct captured_stack *stack, size_t start, enum frame_test test,
                  bool outcome)
{
    for (struct named_code code; start < stack->count; start++) {
        bool is_native = !find_code(stack->frames[start], &code) || code.kind == CODE_FUNCTION;
        bool passes = is_native || (test == FRAME_IS_PLUMBING && code.is_plumbing);
        if (passes == outcome)
            break;
    }
    return start;
}

bool frame_name_begins(uint64_t frame, const char *prefix)
{
    struct named_code code;
    char name[NAME_SIZE_LIMIT];
    const struct name_table *names = find_code(frame, &code);
    return names && code.kind != CODE_FUNCTION && name_table_code_name(names, code.index, name) &&
           strncmp(name, prefix, strlen(prefix)) == 0;
}

size_t stack_first_managed(const struct captured_stack *stack, size_t start)
{
    size_t first = stack_find(stack, start, FRAME_IS_PLUMBING, false);
    return first < stack->count ? first : 0;
}
