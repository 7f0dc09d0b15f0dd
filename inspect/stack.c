#include "inspect/stack.h"

#include "base/text.h"
#include "image/demangle.h"
#include "inspect/facts.h"
#include "inspect/modules.h"
#include "stacks/c_library.h"
#include "stacks/tail_calls.h"
#include "stacks/walk.h"

static const char *name_of(struct target *target, const struct code_frame *frame)
{
    char name[NAME_SIZE_LIMIT];
    frame_name(frame, name);
    const char *kept = arena_strdup(&target->arena, name);
    return frame->origin == FRAME_FROM_SYMBOL ? demangle_native(&target->arena, kept) : kept;
}

static struct code_frames find_frames(struct target *target, uint64_t site)
{
    const struct target_module *module = target_module_at(target, site);
    if (module && module->file->problem)
        target_warn(target, "%s", module->file->problem);
    return module ? module_frames_at(target, module, site) : (struct code_frames){0};
}

/* An address of which nothing is known has one frame, without a name. */
static struct named_stack name_frames(struct target *target, uint64_t site,
                                      struct code_frames found)
{
    const struct target_module *module = target_module_at(target, site);
    struct named_stack frames = {.count = found.count ? found.count : 1};
    frames.items = arena_array(&target->arena, struct named_frame, frames.count);
    frames.items[0] =
        (struct named_frame){.site = site, .module = module, .assembly = "", .kind = CODE_FUNCTION};
    for (size_t i = 0; i < found.count; i++) {
        struct code_frame frame = frames_get(&found, i);
        frames.items[i] = (struct named_frame){
            .site = site,
            .name = name_of(target, &frame),
            .module = module,
            .assembly = frame.assembly,
            .source = frame.source,
            .kind = frame.code.kind,
            .is_plumbing = frame.code.is_plumbing,
            .is_inlined = frame.is_inlined,
        };
    }
    return frames;
}

static const struct named_stack *frames_of_site(struct target *target, uint64_t site)
{
    struct named_stack *known = intmap_get(&target->frames_by_site, site).pointer;
    if (!known) {
        struct named_stack frames = name_frames(target, site, find_frames(target, site));
        known = arena_copy(&target->arena, &frames, 1, sizeof frames);
        intmap_slot(&target->frames_by_site, site)->pointer = known;
    }
    return known;
}

static void append(const struct named_stack *found, uint64_t pc, named_frame_list *frames)
{
    vec_each (frame, found) {
        vec_push(frames, *frame);
        vec_last(frames)->pc = pc;
    }
}

void stack_add_frames(struct target *target, uint64_t pc, uint64_t site, named_frame_list *frames)
{
    append(frames_of_site(target, site), pc, frames);
}

void stack_add_common_frames(struct target *target, uint64_t pc, named_frame_list *frames)
{
    struct code_frames found = find_frames(target, pc - 1);
    struct code_frames other = find_frames(target, pc);
    if (found.count && other.count)
        frames_keep_common(&found, other);
    struct named_stack common = name_frames(target, pc - 1, found);
    append(&common, pc, frames);
}

struct named_frame stack_name_frame(struct target *target, uint64_t pc, uint64_t site)
{
    const struct named_stack *found = frames_of_site(target, site);
    struct named_frame frame = *vec_last(found);
    frame.pc = pc;
    return frame;
}

static void add_tail_call(struct target *target, uint64_t site, enum address_kind kind,
                          named_frame_list *frames)
{
    if (kind == ADDRESS_ANYWHERE) {
        vec_push(frames, stack_name_frame(target, site, site));
        vec_last(frames)->source = (struct source_line){0};
    } else {
        stack_add_frames(target, site + 1, site, frames);
    }
    vec_last(frames)->is_tail_call = true;
}

void stack_add_caller(struct target *target, uint64_t pc, uint64_t site, named_frame_list *frames)
{
    const struct target_module *module = frames->count ? vec_last(frames)->module : NULL;
    uint64_t bias = module ? module->module.bias : 0;
    struct tail_calls skipped = {0};
    if (module && module == target_module_at(target, site))
        tail_calls_find(module->module.names, vec_last(frames)->site - bias, site - bias,
                        STACK_IS_WHOLE, &skipped);

    size_t after_missing = 0; /* the first frame is never one */
    vec_each (call, &skipped) {
        if (call->vaddr)
            add_tail_call(target, bias + call->vaddr, call->kind, frames);
        else
            after_missing = frames->count;
    }
    stack_add_frames(target, pc, site, frames);
    if (after_missing)
        frames->items[after_missing].follows_missing = true;
}

static bool lacks_unwind_data(const struct named_frame *frame)
{
    return frame->module && frame->module->file->lacks_unwind_data;
}

/* Frame pointers would lead on from a library without its file, but could skip callers unseen. */
static bool add_walked_frames(struct target *target, const struct registers *registers,
                              uint64_t runtime_thread, named_frame_list *frames)
{
    struct walk walk;
    unsigned sp = stack_pointer_of(target->space.arch);
    walk_begin(&walk, &target->space, registers, runtime_thread);
    struct stack_frame found;
    for (size_t depth = 0; depth < FRAME_COUNT_LIMIT && walk_next(&walk, &found); depth++) {
        size_t first = frames->count;
        (depth ? stack_add_caller : stack_add_frames)(target, found.pc, found.site, frames);
        for (size_t i = first; i < frames->count; i++) {
            frames->items[i].sp = walk.registers.values[sp];
            frames->items[i].is_signal_return = found.is_signal_return;
            frames->items[i].is_plumbing |= found.is_signal_return;
        }
        if (frames->count > first && lacks_unwind_data(vec_last(frames)))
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

static bool has_managed_frame(const named_frame_list *frames)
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

/* The name of the file of the frame's library, or "" if it is in none. */
static const char *library_of(const struct named_frame *frame)
{
    return is_in_library(frame) ? path_file_name(frame->module->path) : "";
}

bool stack_is_class_library(const struct named_frame *frame)
{
    return text_after(frame->assembly, "System.") ||
           (frame->name && core_name_after(frame->name, "System."));
}

/* A library is plumbing where the native runtime calls it. The C library is also where it starts a
 * thread, and under the class library, whose native half often ends in a tail call to it. What the
 * program calls itself is its own business. */
static void mark_plumbing(named_frame_list *frames, bool reaches_entry)
{
    bool is_at_entry = reaches_entry;
    const struct named_frame *caller = NULL; /* the nearest that is in no library */
    for (size_t i = frames->count; i-- > 0;) {
        struct named_frame *frame = &frames->items[i];
        is_at_entry &= may_start_thread(frame->name, library_of(frame));
        frame->is_plumbing |= is_at_entry;
        if (is_at_entry)
            continue;
        if (!is_in_library(frame))
            caller = frame;
        else if (caller && caller->kind == CODE_FUNCTION)
            frame->is_plumbing |= caller->is_plumbing;
        else if (caller)
            frame->is_plumbing |= stack_is_class_library(caller) && is_c_library(library_of(frame));
    }
}

/* Whether the walk ended in a C library without its file only where that started the thread. */
static bool ends_at_entry(const named_frame_list *frames)
{
    if (frames->count < 2 || !lacks_unwind_data(vec_last(frames)) ||
        !is_c_library(library_of(vec_last(frames))))
        return false;
    const char *name = vec_last(frames)[-1].name;
    return name && (fact_starts_name(CLR_THREAD_ENTRY, name) ||
                    text_ends_with(name, "StartupCodeMain") || text_equal(name, "main"));
}

struct named_stack stack_walk(struct target *target, const struct registers *registers,
                              uint64_t runtime_thread, struct arena *arena)
{
    named_frame_list frames = {0};
    struct registers transition;
    bool is_complete =
        registers->known && add_walked_frames(target, registers, runtime_thread, &frames);
    if (!is_complete && !has_managed_frame(&frames) &&
        read_transition(target, runtime_thread, &transition)) {
        size_t join = frames.count;
        is_complete = add_walked_frames(target, &transition, runtime_thread, &frames);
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
