/* unwinding.c: follows the stack through a managed function, and holds each unwind row to it.
 *
 * One pass in address order is enough. The state goes along with each instruction and each forward
 * jump. Code that is reached in no such way (a case of a switch, the place where a catch block
 * resumes, the top of a loop entered at the bottom) runs in the finished frame, since the compiler
 * builds the frame once, in the prologue. */
#include "verifier/deep/deep.h"
#include "verifier/deep/machine.h"

struct walk {
    struct audit *audit;
    const struct frame *frame;
    const struct unwind_rows *rows;
    const struct register_set *set;
    uint32_t preserved; /* a bit for each register that a caller gets back */

    struct deep_machine now, finished;
    VEC(struct deep_machine) arrivals; /* the states that forward jumps carry */
    struct intmap arrival_at;          /* by target: 1 + an index into those */
    bool has_stack_finding, has_register_finding;
};

static void check_frame_address(struct walk *w, const struct unwind_row *row, uint64_t vaddr)
{
    if (w->has_stack_finding || !row->has_base)
        return;
    struct deep_value base = {0};
    if (row->base < GENERAL_REGISTER_LIMIT)
        base = w->now.registers[row->base];
    uint64_t true_offset = -(uint64_t)base.number;
    if (base.kind == VALUE_IN_FRAME && true_offset == (uint64_t)row->offset)
        return;

    w->has_stack_finding = true;
    struct register_name name = register_name(w->audit->image->arch, row->base);
    if (base.kind == VALUE_IN_FRAME)
        flag_code(w->audit, RULE_UNWIND_STACK_MISMATCH, vaddr,
                  "the frame is said to be at %s%+" PRId64 ", but is at %s%+" PRId64, name.text,
                  row->offset, name.text, (int64_t)true_offset);
    else
        flag_code(w->audit, RULE_UNWIND_STACK_MISMATCH, vaddr,
                  "the frame is found through %s, which does not point into it", name.text);
}

static void check_saved_registers(struct walk *w, const struct unwind_row *row, uint64_t vaddr)
{
    for (uint32_t left = w->preserved; left && !w->has_register_finding; left &= left - 1) {
        uint32_t reg = (uint32_t)__builtin_ctz(left);
        enum recovery how = row->registers[reg].how;
        bool is_lost = how == RECOVERY_SAME && w->now.registers[reg].kind != VALUE_CALLERS;
        bool is_elsewhere =
            how == RECOVERY_SAVED && w->now.saved_at[reg] != row->registers[reg].offset;
        if (!is_lost && !is_elsewhere)
            continue;
        w->has_register_finding = true;
        struct register_name name = register_name(w->audit->image->arch, reg);
        flag_code(w->audit, RULE_UNWIND_REGISTER_MISMATCH, vaddr,
                  "the caller's %s is said to be %s",
                  reg == w->set->return_address ? "address" : name.text,
                  is_lost ? "in place, but was overwritten" : "in a slot that does not hold it");
    }
}

static void check_row(struct walk *w, uint64_t vaddr)
{
    const struct unwind_row *row = &w->rows->items[vec_count_up_to(w->rows, vaddr) - 1];
    check_frame_address(w, row, vaddr);
    check_saved_registers(w, row, vaddr);
}

static void execute(struct walk *w, const struct instruction *instruction)
{
    if (instruction->effects[0].kind == EFFECT_NONE)
        return;
    bool has_saved = machine_step(&w->now, instruction);
    const struct deep_value *now = w->now.registers, *finished = w->finished.registers;
    uint32_t sp = w->set->stack_pointer, fp = w->set->frame_pointer;
    bool has_grown = now[sp].kind == VALUE_IN_FRAME && now[sp].number < finished[sp].number;
    bool has_anchored = now[fp].kind == VALUE_IN_FRAME && finished[fp].kind == VALUE_CALLERS;
    if (has_saved || has_grown || has_anchored)
        w->finished = w->now;
}

static void follow_jump(struct walk *w, const struct step *step)
{
    uint64_t target = step->vaddr + (uint64_t)step->instruction.target;
    /* A jump out of the function is a tail call, and so is one to its first instruction. */
    if (!step->instruction.has_target || target <= w->frame->start || target >= w->frame->end)
        return;
    check_row(w, target);
    if (target > step->vaddr && !intmap_get(&w->arrival_at, target).number) {
        vec_push(&w->arrivals, w->now);
        intmap_slot(&w->arrival_at, target)->number = w->arrivals.count;
    }
}

/* Sets the state for an instruction that does not follow from the one before. False for padding. */
static bool arrive(struct walk *w, const struct step *step)
{
    uint64_t arrival = intmap_get(&w->arrival_at, step->vaddr).number;
    w->now = arrival && w->arrivals.items ? w->arrivals.items[arrival - 1] : w->finished;
    return arrival ||
           (step->instruction.flow != FLOW_FILLER && step->instruction.flow != FLOW_TRAP);
}

void check_unwinding(struct audit *audit, const struct frame *frame, const struct listing *listing,
                     const struct unwind_rows *rows)
{
    struct walk w = {.audit = audit, .frame = frame, .rows = rows};
    w.set = registers_of(audit->image->arch);
    /* The runtime's helper that calls a funclet saves the registers, so the funclet need not. */
    w.preserved =
        1U << w.set->return_address | (frame->kind == FRAME_BODY ? w.set->callee_saved : 0);
    machine_enter(&w.now, w.set);
    w.finished = w.now;

    bool falls_in = true;
    vec_each (step, listing) {
        if (!falls_in && !arrive(&w, step))
            continue;
        check_row(&w, step->vaddr);
        execute(&w, &step->instruction);
        enum deep_flow flow = step->instruction.flow;
        if (flow == FLOW_BRANCH || flow == FLOW_JUMP)
            follow_jump(&w, step);
        falls_in = flow != FLOW_JUMP && flow != FLOW_TRAP;
    }
    vec_deinit(&w.arrivals);
    intmap_deinit(&w.arrival_at);
}
