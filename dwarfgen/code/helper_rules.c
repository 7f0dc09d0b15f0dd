#include "dwarfgen/code/helper_rules.h"

#include <dwarf.h>

#include "base/text.h"
#include "clr/facts.h"
#include "dwarfgen/code/unwind.h"
#include "stacks/cfi_row.h"

/* A value is an offset from one of these, or from what a register of the caller held. */
enum origin { CALLER_PC = REGISTER_COUNT, REALIGNED_STACK, UNKNOWN };
enum { SLOT_LIMIT = 32 };

struct value {
    unsigned origin;
    int64_t offset;
};

struct state {
    struct value registers[REGISTER_COUNT];
    struct slot {
        struct value address, contents;
    } slots[SLOT_LIMIT];
    size_t slot_count;
};

struct branch {
    uint64_t target;
    struct state state;
};

struct tracer {
    const struct helper_request *request;
    enum arch arch;
    unsigned sp;
    enum frame_role role;
    struct state now;
    VEC(struct branch) branches;

    frame_rules_list *out;
    struct frame_rules entry; /* being written */
    uint64_t row_vaddr;
    struct buffer instructions, written[CFI_COLUMN_COUNT + 1]; /* the last is the CFA's */
};

static bool value_equal(struct value a, struct value b)
{
    return a.origin == b.origin && a.offset == b.offset;
}

static struct value value_plus(struct value value, int64_t offset)
{
    return (struct value){value.origin, value.offset + offset};
}

static struct value register_value(const struct state *s, unsigned reg)
{
    return reg < REGISTER_COUNT ? s->registers[reg] : (struct value){UNKNOWN};
}

static void enter(struct tracer *t)
{
    struct state *s = &t->now;
    *s = (struct state){0};
    for (unsigned reg = 0; reg < REGISTER_COUNT; reg++)
        s->registers[reg] = (struct value){reg};
    if (t->role == ROLE_FAULT) { /* the signal handler passes the address as second argument */
        s->registers[t->arch == ARCH_X64 ? X64_RSI : 1] = (struct value){CALLER_PC};
    } else if (t->role == ROLE_CALL && t->arch == ARCH_ARM64) {
        s->registers[ARM64_LR] = (struct value){CALLER_PC};
    } else if (t->role == ROLE_CALL) {
        s->registers[t->sp].offset = -8;
        s->slots[s->slot_count++] = (struct slot){s->registers[t->sp], {CALLER_PC}};
    }
}

static void follow_memory(const struct tracer *t, const struct insn *insn, struct state *next)
{
    struct value address =
        value_plus(register_value(&t->now, insn->memory.base), insn->memory.displacement);
    bool is_stack = address.origin == t->sp || address.origin == REALIGNED_STACK;
    if (insn->memory.access == ACCESS_READ && !is_stack && t->role == ROLE_HIJACK &&
        (uint32_t)insn->memory.displacement == t->request->facts[FACT_HIJACKED_RETURN] &&
        (uint32_t)insn->writes)
        next->registers[__builtin_ctzll(insn->writes)] = (struct value){CALLER_PC};
    for (size_t i = 0; i < 2 && insn->memory.moved[i] < REGISTER_COUNT; i++, address.offset += 8) {
        unsigned reg = insn->memory.moved[i];
        for (size_t k = 0; insn->memory.access == ACCESS_READ && k < next->slot_count; k++)
            if (value_equal(next->slots[k].address, address))
                next->registers[reg] = next->slots[k].contents;
        if (insn->memory.access == ACCESS_WRITE && is_stack && next->slot_count < SLOT_LIMIT &&
            t->now.registers[reg].origin != UNKNOWN)
            next->slots[next->slot_count++] = (struct slot){address, t->now.registers[reg]};
    }
}

static void follow(struct tracer *t, const struct insn *insn)
{
    struct state next = t->now;
    bool is_call = insn->flow == FLOW_CALL;
    register_set lost = is_call ? convention_of(t->arch).clobbered : insn->writes;
    for (unsigned reg = 0; reg < REGISTER_COUNT; reg++)
        if (lost & register_bit(reg))
            next.registers[reg] = (struct value){UNKNOWN};
    if (!is_call)
        follow_memory(t, insn, &next);
    if (!is_call && insn->operation == OP_ADD && insn->dest < REGISTER_COUNT)
        next.registers[insn->dest] = value_plus(register_value(&t->now, insn->source), insn->value);
    if (next.registers[t->sp].origin == UNKNOWN && insn->operation == OP_OTHER)
        next.registers[t->sp] = (struct value){REALIGNED_STACK};

    struct value sp = next.registers[t->sp];
    size_t kept = 0;
    for (size_t i = 0; i < next.slot_count; i++)
        if (next.slots[i].address.origin != sp.origin || next.slots[i].address.offset >= sp.offset)
            next.slots[kept++] = next.slots[i];
    next.slot_count = kept;
    t->now = next;
}

/* The oldest slot that holds the value, or NULL. */
static const struct slot *slot_of(const struct state *s, struct value value)
{
    for (size_t i = 0; i < s->slot_count; i++)
        if (value_equal(s->slots[i].contents, value))
            return &s->slots[i];
    return NULL;
}

static size_t begin_expression(struct buffer *out)
{
    buffer_u8(out, 0);
    return out->size;
}

static void end_expression(struct buffer *out, size_t start)
{
    out->data[start - 1] = (uint8_t)(out->size - start);
}

static void write_stack_address(const struct tracer *t, int64_t sp_offset, struct buffer *out)
{
    buffer_u8(out, DW_OP_breg0 + t->sp);
    buffer_sleb(out, sp_offset);
}

static int64_t sp_offset_of(const struct tracer *t, const struct slot *slot)
{
    return slot->address.offset - t->now.registers[t->sp].offset;
}

/* The saved address, moved on unless the `ExInfo` says that it is a return address already; see
 * faulted_in_helper in stacks/walk.c. */
static void write_address_after_fault(const struct tracer *t, unsigned column,
                                      const struct slot *slot, struct buffer *out)
{
    static const uint8_t has_no_exception[] = {DW_OP_deref, DW_OP_lit0, DW_OP_eq};
    static const uint8_t or_is_instruction[] = {DW_OP_deref, DW_OP_lit0 + INSTRUCTION_FAULT_FLAG,
                                                DW_OP_and,   DW_OP_or,
                                                DW_OP_lit0,  DW_OP_ne};
    buffer_u8(out, DW_CFA_val_expression);
    buffer_uleb(out, column);
    size_t start = begin_expression(out);
    write_stack_address(t, sp_offset_of(t, slot), out);
    buffer_u8(out, DW_OP_deref);
    write_stack_address(t, t->request->facts[FACT_EXCEPTION_OBJECT], out);
    buffer_add(out, has_no_exception, sizeof has_no_exception);
    write_stack_address(t, t->request->facts[FACT_EXCEPTION_KIND], out);
    buffer_add(out, or_is_instruction, sizeof or_is_instruction);
    buffer_u8(out, t->arch == ARCH_X64 ? DW_OP_lit1 : DW_OP_lit4);
    buffer_u8(out, DW_OP_mul);
    buffer_u8(out, DW_OP_plus);
    end_expression(out, start);
}

static bool write_cfa(const struct tracer *t, struct buffer *out)
{
    const struct slot *slot = slot_of(&t->now, (struct value){t->sp});
    unsigned reg = t->sp;
    if (t->now.registers[reg].origin != t->sp && slot &&
        t->now.registers[reg].origin == slot->address.origin) {
        buffer_u8(out, DW_CFA_def_cfa_expression);
        size_t start = begin_expression(out);
        write_stack_address(t, sp_offset_of(t, slot), out);
        buffer_u8(out, DW_OP_deref);
        end_expression(out, start);
        return true;
    }
    for (unsigned other = 0; t->now.registers[reg].origin != t->sp; reg = other++)
        if (other == REGISTER_COUNT)
            return false;
    buffer_u8(out, DW_CFA_def_cfa);
    buffer_uleb(out, reg);
    buffer_uleb(out, (uint64_t)-t->now.registers[reg].offset);
    return true;
}

/* Where the caller's `wanted` is, as the rule of `column`. False if it is nowhere. */
static bool write_column(const struct tracer *t, unsigned column, unsigned wanted,
                         struct buffer *out)
{
    const struct slot *slot = slot_of(&t->now, (struct value){wanted});
    unsigned holder = 0;
    while (holder < REGISTER_COUNT &&
           !value_equal(t->now.registers[holder], (struct value){wanted}))
        holder++;
    bool is_same = value_equal(register_value(&t->now, column), (struct value){wanted});

    if (slot && wanted == CALLER_PC && t->role == ROLE_FAULT && t->request->is_for_debuggers) {
        write_address_after_fault(t, column, slot, out);
        return true;
    }
    if (slot && slot->address.origin == t->sp) {
        buffer_u8(out, DW_CFA_offset | column);
        buffer_uleb(out, (uint64_t)(slot->address.offset / UNWIND_DATA_ALIGNMENT));
        return true;
    }
    buffer_u8(out, slot                      ? DW_CFA_expression
                   : is_same                 ? DW_CFA_same_value
                   : holder < REGISTER_COUNT ? DW_CFA_register
                                             : DW_CFA_undefined);
    buffer_uleb(out, column);
    if (slot) {
        size_t start = begin_expression(out);
        write_stack_address(t, sp_offset_of(t, slot), out);
        end_expression(out, start);
    } else if (!is_same && holder < REGISTER_COUNT) {
        buffer_uleb(out, holder);
    }
    return slot || holder < REGISTER_COUNT;
}

static void end_entry(struct tracer *t, uint64_t vaddr)
{
    if (t->instructions.size) {
        t->entry.end = vaddr;
        t->entry.instructions = (struct bytes){
            arena_copy(t->request->arena, t->instructions.data, t->instructions.size, 1),
            t->instructions.size};
        vec_push(t->out, t->entry);
    }
    t->instructions.size = 0;
    for (size_t i = 0; i < COUNT_OF(t->written); i++)
        t->written[i].size = 0;
}

/* Adds a rule unless it is in force. */
static void add_rule(struct tracer *t, uint64_t vaddr, size_t index, struct buffer *rule)
{
    struct buffer *old = &t->written[index];
    bool is_default = !old->size && *rule->data == DW_CFA_same_value;
    if (!is_default && (old->size != rule->size || memcmp(old->data, rule->data, old->size) != 0)) {
        if (vaddr != t->row_vaddr)
            unwind_write_advance(&t->instructions, vaddr - t->row_vaddr);
        t->row_vaddr = vaddr;
        buffer_add(&t->instructions, rule->data, rule->size);
        old->size = 0;
        buffer_add(old, rule->data, rule->size);
    }
    rule->size = 0;
}

/* After a catch block, its caller takes on the stack pointer of the frame that caught, and jumps
 * there. Every register is then that frame's. */
static void resume_at(struct tracer *t, const struct insn *jump)
{
    t->role = ROLE_RESUME;
    enter(t);
    register_set target = jump->reads & (register_bit(register_count_of(t->arch)) - 1);
    t->now.registers[__builtin_ctzll(target)] = (struct value){CALLER_PC};
}

static void write_row(struct tracer *t, uint64_t vaddr)
{
    struct buffer rule = {0};
    bool has_pc = write_column(t, 0, CALLER_PC, &rule);
    enum frame_role role = t->role == ROLE_HIJACK && has_pc ? ROLE_CALL : t->role;
    unsigned pc_column =
        cfi_entry_of_rules(t->arch, &(struct frame_rules){.caller = role}).return_column;
    rule.size = 0;
    bool has_cfa = write_cfa(t, &rule);
    if (!has_cfa || role != t->entry.caller || !t->instructions.size) {
        end_entry(t, vaddr);
        t->entry = (struct frame_rules){vaddr, .caller = role};
        t->row_vaddr = vaddr;
    }
    if (has_cfa)
        add_rule(t, vaddr, CFI_COLUMN_COUNT, &rule);
    for (unsigned column = 0; has_cfa && column < CFI_COLUMN_COUNT; column++) {
        bool is_kept = column < REGISTER_COUNT && column != t->sp &&
                       (preserved_registers_of(t->arch) >> column & 1);
        if (column != pc_column && !is_kept && !(role == ROLE_FAULT && column == ARM64_LR))
            continue;
        write_column(t, column, column == pc_column ? CALLER_PC : column, &rule);
        add_rule(t, vaddr, column, &rule);
    }
    buffer_deinit(&rule);
}

static void describe(struct tracer *t, struct bytes code, uint64_t vaddr)
{
    struct insn insn;
    bool falls_through = true;
    enter(t);
    while (t->arch == ARCH_X64 ? decode_x64(code, vaddr, &insn)
                               : decode_arm64(code, vaddr, &insn)) {
        vec_each (branch, &t->branches)
            if (!falls_through && branch->target == vaddr)
                t->now = branch->state;
        if (insn.flow == FLOW_JUMP_INDIRECT && (uint32_t)insn.reads &&
            t->now.registers[t->sp].origin == UNKNOWN)
            resume_at(t, &insn);
        write_row(t, vaddr);
        follow(t, &insn);
        if (insn.flow == FLOW_BRANCH || insn.flow == FLOW_JUMP)
            vec_push(&t->branches, (struct branch){insn.target, t->now});
        falls_through = insn_falls_through(&insn);
        vaddr += insn.size;
        code = (struct bytes){code.data + insn.size, code.size - insn.size};
    }
    end_entry(t, vaddr);
}

void helper_rules_describe(const struct helper_request *request, const struct symbol *routine,
                           frame_rules_list *out)
{
    const struct image *image = request->image;
    struct tracer t = {request, image->arch, stack_pointer_of(image->arch), .out = out};
    t.role = text_equal(routine->name, FAULT_STUB)            ? ROLE_FAULT
             : clr_is_spelled(CLR_HIJACK_STUB, routine->name) ? ROLE_HIJACK
                                                              : ROLE_CALL;
    struct cursor text = cursor_at(elf_file_at(image->binary, routine->entry.st_value), 0);
    describe(&t, cursor_bytes(&text, routine->entry.st_size), routine->entry.st_value);
    vec_deinit(&t.branches);
    buffer_deinit(&t.instructions);
    for (size_t i = 0; i < COUNT_OF(t.written); i++)
        buffer_deinit(&t.written[i]);
}
