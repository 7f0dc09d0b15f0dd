#include "inspect/stack.h"

#include "base/text.h"
#include "inspect/facts.h"
#include "inspect/modules.h"
#include "stacks/walk.h"

typedef VEC(struct named_frame) frame_list;

static struct named_frame look_up(struct target *target, uint64_t site)
{
    const struct target_module *module = target_module_at(target, site);
    struct named_frame frame = {
        .site = site, .module = module, .assembly = "", .kind = CODE_FUNCTION};
    if (!module)
        return frame;
    if (module->file->problem)
        target_warn(target, "%s", module->file->problem);
    const struct name_table *names = module->module.names;
    uint64_t vaddr = site - module->module.bias;
    struct named_code code;
    if (names && name_table_find_code(names, vaddr, &code)) {
        char name[NAME_SIZE_LIMIT];
        name_table_code_name(names, code.index, name);
        frame.name = arena_strdup(&target->arena, name);
        frame.assembly = name_table_assembly(names, code.assembly);
        frame.kind = code.kind;
        frame.is_plumbing = code.is_plumbing;
        if (!name_table_find_line(names, vaddr, &frame.source))
            frame.source = (struct source_line){0};
    } else {
        frame.name = module_function_at(target, module, site);
    }
    return frame;
}

struct named_frame stack_name_frame(struct target *target, uint64_t pc, uint64_t site)
{
    const struct named_frame *known = intmap_get(&target->frames_by_site, site).pointer;
    struct named_frame frame = known ? *known : look_up(target, site);
    if (!known)
        intmap_slot(&target->frames_by_site, site)->pointer =
            arena_copy(&target->arena, &frame, 1, sizeof frame);
    frame.pc = pc;
    return frame;
}

static bool lacks_unwind_data(const struct named_frame *frame)
{
    return frame->module && frame->module->file->lacks_unwind_data;
}

/* Frame pointers would lead on from a library without its file, but could skip callers unseen. */
static bool add_frames(struct target *target, const struct registers *registers,
                       uint64_t runtime_thread, frame_list *frames)
{
    struct walk walk;
    unsigned sp = stack_pointer_of(target->space.arch);
    walk_begin(&walk, &target->space, registers, runtime_thread);
    for (struct stack_frame found; frames->count < FRAME_COUNT_LIMIT && walk_next(&walk, &found);) {
        struct named_frame frame = stack_name_frame(target, found.pc, found.site);
        frame.sp = walk.registers.values[sp];
        frame.is_signal_return = found.is_signal_return;
        frame.is_plumbing |= found.is_signal_return;
        vec_push(frames, frame);
        if (lacks_unwind_data(&frame))
            return false;
    }
    return walk.is_complete;
}

/* The registers with which the thread last left managed code, if it is not back there. The runtime
 * keeps them for the GC: those that the flags name, in the order of the flags' bits. */
static bool read_transition(struct target *target, uint64_t runtime_thread, struct registers *out)
{
    enum arch arch = target->space.arch;
    struct target_value thread = fact_at(target, CLR_THREAD, runtime_thread);
    struct target_value frame = fact_field(target, thread, CLR_THREAD_TRANSITION);
    struct target_value saved = fact_field(target, frame, CLR_TRANSITION_REGISTERS);
    uint64_t flags, sp_flag, pc, frame_pointer;
    if (!saved.layout || !fact_read(target, frame, CLR_TRANSITION_FLAGS, &flags) ||
        !fact_enumerator(target, CLR_SAVES_SP, &sp_flag) || !(flags & sp_flag) ||
        !fact_read(target, frame, CLR_TRANSITION_PC, &pc) ||
        !fact_read(target, frame, CLR_TRANSITION_FRAME_POINTER, &frame_pointer))
        return false;
    uint64_t slot = (uint64_t)__builtin_popcountll(flags & (sp_flag - 1));
    *out = (struct registers){pc};
    registers_set(out, stack_pointer_of(arch), target_uint(target, saved.address + 8 * slot, 8));
    registers_set(out, frame_pointer_of(arch), frame_pointer);
    return target_module_at(target, out->pc) == target->program;
}

static bool has_managed_frame(const frame_list *frames)
{
    vec_each (frame, frames)
        if (frame->kind != CODE_FUNCTION)
            return true;
    return false;
}

static bool is_in_library(const struct named_frame *frame)
{
    return frame->module && !frame->module->symbols;
}

static bool is_in_c_library(const struct named_frame *frame)
{
    const char *name = is_in_library(frame) ? path_file_name(frame->module->path) : "";
    return text_after(name, "libc.") || text_after(name, "libc-") ||
           text_after(name, "libpthread") || text_after(name, "ld-");
}

bool stack_is_class_library(const struct named_frame *frame)
{
    return text_after(frame->assembly, "System.") ||
           (frame->name && core_name_after(frame->name, "System."));
}

/* A library is plumbing where the native runtime calls it. The C library is also where it starts a
 * thread, and under the class library, whose native half often ends in a tail call to it. What the
 * program calls itself is its own business. */
static void mark_plumbing(frame_list *frames, bool reaches_entry)
{
    bool is_at_entry = reaches_entry;
    const struct named_frame *caller = NULL; /* the nearest that is in no library */
    for (size_t i = frames->count; i-- > 0;) {
        struct named_frame *frame = &frames->items[i];
        is_at_entry &= is_in_c_library(frame) || (frame->name && text_equal(frame->name, "_start"));
        frame->is_plumbing |= is_at_entry;
        if (is_at_entry)
            continue;
        if (!is_in_library(frame))
            caller = frame;
        else if (caller && caller->kind == CODE_FUNCTION)
            frame->is_plumbing |= caller->is_plumbing;
        else if (caller)
            frame->is_plumbing |= stack_is_class_library(caller) && is_in_c_library(frame);
    }
}

/* Whether the walk ended in a C library without its file only where that started the thread. */
static bool ends_at_entry(const frame_list *frames)
{
    if (frames->count < 2 || !lacks_unwind_data(vec_last(frames)) ||
        !is_in_c_library(vec_last(frames)))
        return false;
    const char *name = vec_last(frames)[-1].name;
    return name && (core_name_is(name, "System.Threading.Thread.ThreadEntryPoint") ||
                    text_ends_with(name, "StartupCodeMain") || text_equal(name, "main"));
}

struct named_stack stack_walk(struct target *target, const struct registers *registers,
                              uint64_t runtime_thread, struct arena *arena)
{
    frame_list frames = {0};
    struct registers transition;
    bool is_complete = registers->known && add_frames(target, registers, runtime_thread, &frames);
    if (!is_complete && !has_managed_frame(&frames) &&
        read_transition(target, runtime_thread, &transition)) {
        size_t join = frames.count;
        is_complete = add_frames(target, &transition, runtime_thread, &frames);
        if (join < frames.count)
            frames.items[join].follows_gap = true;
    }
    is_complete = is_complete || ends_at_entry(&frames);
    mark_plumbing(&frames, is_complete);
    struct named_stack stack = {arena_copy(arena, frames.items, frames.count, sizeof *frames.items),
                                frames.count, is_complete};
    vec_deinit(&frames);
    return stack;
}

void stack_add_native_source(struct target *target, struct named_stack *stack)
{
    vec_each (frame, stack) {
        if (frame->kind != CODE_FUNCTION || frame->is_plumbing || !frame->module)
            continue;
        struct native_place place = module_native_place(target, frame->module, frame->site);
        frame->name = frame->name ? frame->name : place.name;
        frame->source = place.source;
    }
}
