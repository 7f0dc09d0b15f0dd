#include "stacks/walk.h"

#include "stacks/cfi_apply.h"
#include "stacks/frame_edges.h"
#include "stacks/signal_frame.h"

/* An arm64 kernel has addresses of 39, 42, 47 or 48 bits, unless a program asks for more. */
enum { WIDEST_ADDRESS = 48 };

/* The way from a frame to its caller. */
struct step {
    struct registers caller; /* with `pc` zero at the thread's entry */
    bool is_interrupted;     /* the caller stands at any instruction */
    bool is_after_call;
    bool may_switch_stacks;
};

/* Where the rules for leaving the frame are looked up. */
static uint64_t rule_vaddr(const struct walk *walk)
{
    return walk->frame.pc - !walk->is_interrupted - walk->frame.module->bias;
}

static bool step_by_edge(const struct walk *walk, const struct cfi_entry *entry,
                         const struct cfi_row *row, struct registers *out)
{
    struct cursor text = cursor_at(module_at(walk->frame.module, entry->start), 0);
    struct edge_site site = {walk->space, cursor_bytes(&text, entry->end - entry->start),
                             rule_vaddr(walk) - entry->start};
    bool is_before_rules = row->start == entry->start && row->end < entry->end;
    *out = walk->registers;
    bool ok = walk->space->arch == ARCH_X64 ? x64_finish_epilogue(&site, out)
              : is_before_rules             ? arm64_undo_prologue(&site, out)
                                            : arm64_finish_epilogue(&site, out);
    out->known &= preserved_registers_of(walk->space->arch);
    return ok;
}

/* Whether the rules change just once, as when they describe only the end of the prologue. */
static bool is_one_step(const struct cfi_entry *entry, struct cfi_row *scratch)
{
    return cfi_row_at(entry, entry->start, scratch) && scratch->end < entry->end &&
           cfi_row_at(entry, scratch->end, scratch) && scratch->end == entry->end;
}

static bool step_by_entry(const struct walk *walk, const struct cfi_entry *entry,
                          struct registers *out)
{
    struct cfi_row row;
    bool lacks_edges =
        walk->is_interrupted &&
        (entry->is_managed || (walk->space->arch == ARCH_ARM64 && walk->frame.module->names &&
                               is_one_step(entry, &row)));
    if (!cfi_row_at(entry, rule_vaddr(walk), &row))
        return false;
    return (lacks_edges && step_by_edge(walk, entry, &row, out)) ||
           cfi_apply(walk->space, entry, &row, &walk->registers, out);
}

/* For code that has put `pushed` bytes on the stack, which on arm64 are none. */
static bool step_frameless(const struct walk *walk, unsigned pushed, struct registers *out)
{
    *out = walk->registers;
    out->known &= preserved_registers_of(walk->space->arch);
    if (walk->space->arch == ARCH_ARM64) {
        out->pc = out->values[ARM64_LR];
        return registers_know(&walk->registers, ARM64_LR);
    }
    out->values[X64_SP] += pushed + 8;
    return address_space_word(walk->space, out->values[X64_SP] - 8, &out->pc);
}

static bool step_by_frame_pointer(const struct walk *walk, struct registers *out)
{
    enum arch arch = walk->space->arch;
    unsigned fp = frame_pointer_of(arch), pushed;
    if (arch == ARCH_X64 && walk->is_interrupted && walk->frame.module &&
        x64_frame_pointer_gap(module_at(walk->frame.module, rule_vaddr(walk)), &pushed))
        return step_frameless(walk, pushed, out);

    uint64_t record[2], address = walk->registers.values[fp];
    if (!registers_know(&walk->registers, fp) ||
        address < walk->registers.values[stack_pointer_of(arch)] ||
        !walk->space->read(walk->space->context, address, record, sizeof record))
        return false;
    *out = (struct registers){record[1]};
    registers_set(out, fp, record[0]);
    registers_set(out, stack_pointer_of(arch), address + sizeof record);
    return out->pc != 0;
}

/* The compiler's stubs, a linker's PLT and the runtime's pages of thunks only jump. So does a call
 * to a bad address. */
static bool is_frameless(const struct walk *walk)
{
    const struct module *module = walk->frame.module;
    struct named_code code;
    if (walk->is_interrupted && module && walk->space->arch == ARCH_ARM64 &&
        arm64_is_in_plt(module_at(module, rule_vaddr(walk))))
        return true;
    return walk->is_interrupted &&
           (!module ||
            (module->names && (!name_table_find_code(module->names, rule_vaddr(walk), &code) ||
                               code.kind != CODE_FUNCTION)));
}

static bool is_leaving_clone(const struct walk *walk)
{
    return walk->space->arch == ARCH_X64 && walk->is_interrupted && walk->frame.module &&
           registers_know(&walk->registers, X64_AX) &&
           x64_is_leaving_clone(walk->frame.module, rule_vaddr(walk));
}

/* The system call gives zero to the new thread, which has no caller. */
static bool step_out_of_clone(const struct walk *walk, struct registers *out)
{
    *out = (struct registers){0};
    return walk->registers.values[X64_AX] == 0 || step_frameless(walk, 0, out);
}

/* A fault in a helper such as a write barrier is thrown as if from the helper's caller, at its
 * return address. The `ExInfo` at the bottom of the throwing stub's frame tells, once it holds the
 * exception. */
static bool faulted_in_helper(const struct walk *walk, const struct name_table *names)
{
    const struct address_space *space = walk->space;
    uint64_t info = walk->registers.values[stack_pointer_of(space->arch)], exception, kind;
    return !walk->is_interrupted && name_table_fact(names, FACT_EXCEPTION_KIND) &&
           address_space_word(space, info + name_table_fact(names, FACT_EXCEPTION_OBJECT),
                              &exception) &&
           address_space_word(space, info + name_table_fact(names, FACT_EXCEPTION_KIND), &kind) &&
           exception && !(kind & INSTRUCTION_FAULT_FLAG);
}

static bool step_by_rules(const struct walk *walk, const struct frame_rules *rules,
                          struct step *step)
{
    const struct module *module = walk->frame.module;
    struct cfi_entry entry = cfi_entry_of_rules(walk->space->arch, rules);
    if (!step_by_entry(walk, &entry, &step->caller))
        return false;
    if (rules->caller == ROLE_HIJACK)
        step->caller.pc = module->bias + name_table_fact(module->names, FACT_HIJACK_STUB);
    step->is_interrupted = rules->caller == ROLE_FAULT || rules->caller == ROLE_RESUME;
    step->is_after_call = !step->is_interrupted;
    if (rules->caller != ROLE_FAULT)
        return true;

    /* A signal handler that is still redirecting its thread to the stub has not said from where. */
    struct named_code code;
    uint64_t vaddr = step->caller.pc - module->bias;
    if (!name_table_find_code(module->names, vaddr, &code) || code.kind == CODE_FUNCTION)
        return false;
    step->is_after_call = vaddr > code.start && faulted_in_helper(walk, module->names);
    return true;
}

static bool find_caller(const struct walk *walk, struct step *step)
{
    const struct module *module = walk->frame.module;
    struct frame_rules rules;
    struct cfi_entry entry;
    step->is_interrupted = walk->frame.is_signal_return;
    step->is_after_call = !step->is_interrupted;
    step->may_switch_stacks = walk->frame.is_signal_return;
    if (walk->frame.is_signal_return) {
        step->caller = walk->registers;
        return signal_frame_leave(walk->space, &step->caller);
    }
    if (module && module->names && name_table_find_rules(module->names, rule_vaddr(walk), &rules))
        return step_by_rules(walk, &rules, step);
    if (module && cfi_entry_find(module, rule_vaddr(walk), &entry)) {
        step->may_switch_stacks = entry.may_switch_stacks;
        return step_by_entry(walk, &entry, &step->caller);
    }
    if (is_leaving_clone(walk))
        return step_out_of_clone(walk, &step->caller);
    return is_frameless(walk) ? step_frameless(walk, 0, &step->caller)
                              : step_by_frame_pointer(walk, &step->caller);
}

/* To stop a thread for a collection, the runtime makes one of its frames return to a stub. */
static bool undo_hijack(const struct walk *walk, uint64_t *pc)
{
    const struct module *module = address_space_module(walk->space, *pc);
    if (!module || !module->names ||
        *pc - module->bias != name_table_fact(module->names, FACT_HIJACK_STUB))
        return true;
    uint32_t offset = name_table_fact(module->names, FACT_HIJACKED_RETURN);
    return walk->runtime_thread && offset &&
           address_space_word(walk->space, walk->runtime_thread + offset, pc) && *pc;
}

static void enter_frame(struct walk *walk, const struct step *step)
{
    struct stack_frame *frame = &walk->frame;
    walk->registers = step->caller;
    walk->is_interrupted = step->is_interrupted;
    frame->pc = step->caller.pc;
    frame->module = address_space_module(walk->space, frame->pc);
    frame->is_signal_return = signal_frame_is_at(walk->space, frame->module, frame->pc);
    frame->site = frame->pc - (step->is_after_call && !frame->is_signal_return);
}

/* A caller lies higher on the stack, unless it is on another: signal handlers and the tracing
 * agent's hooks may have stacks of their own. */
static bool is_progress(const struct walk *walk, const struct step *step)
{
    const struct registers *caller = &step->caller;
    unsigned sp = stack_pointer_of(walk->space->arch);
    uint64_t from = walk->registers.values[sp], to = caller->values[sp];
    return step->may_switch_stacks || to > from ||
           (to == from && walk->is_interrupted && caller->pc != walk->registers.pc);
}

/* A signed arm64 return address has its signature in the bits that the kernel's addresses leave
 * free. No true address is wider than that of the highest module, which the loader puts near the
 * top, so this needs no word from the kernel. */
static uint64_t remove_signature(const struct address_space *space, uint64_t address)
{
    uint64_t widest = address & (((uint64_t)1 << WIDEST_ADDRESS) - 1);
    if (!space->module_count)
        return widest;
    uint64_t highest = space->modules[space->module_count - 1].end - 1;
    uint64_t narrowest = address & (UINT64_MAX >> __builtin_clzll(highest | 1));
    return address_space_module(space, narrowest) ? narrowest : widest;
}

static bool advance(struct walk *walk)
{
    struct step step;
    bool was_signalled = walk->frame.is_signal_return;
    if (!find_caller(walk, &step))
        return false;
    walk->is_complete = !step.caller.pc && !was_signalled;
    if (walk->space->arch == ARCH_ARM64)
        step.caller.pc = remove_signature(walk->space, step.caller.pc);
    if (walk->is_complete || (!step.is_interrupted && !undo_hijack(walk, &step.caller.pc)) ||
        !is_progress(walk, &step))
        return false;
    enter_frame(walk, &step);
    /* An address in no module is more likely garbage than a caller. */
    return walk->frame.module || walk->frame.is_signal_return || was_signalled;
}

void walk_begin(struct walk *walk, const struct address_space *space,
                const struct registers *registers, uint64_t runtime_thread)
{
    *walk = (struct walk){.space = space, .runtime_thread = runtime_thread};
    enter_frame(walk, &(struct step){*registers, .is_interrupted = true});
}

bool walk_next(struct walk *walk, struct stack_frame *out)
{
    if (walk->has_begun && !walk->has_ended)
        walk->has_ended = !advance(walk);
    walk->has_begun = true;
    if (!walk->has_ended)
        *out = walk->frame;
    return !walk->has_ended;
}
