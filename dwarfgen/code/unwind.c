#include "dwarfgen/code/unwind.h"

#include <dwarf.h>

/* How to find the caller at one instruction. */
struct rules {
    unsigned cfa_register;
    int64_t cfa_offset;
    register_set saved;
};

/* What the general registers are known to hold. */
struct machine {
    register_set from_cfa, constant; /* `value` is a distance from the CFA, or the value itself */
    int64_t value[FIRST_VECTOR];
    struct rules rules;
};

struct tracer {
    enum arch arch;
    unsigned sp, fp;
    struct rules promised;               /* by the compiler, for the end of the prologue */
    int64_t promised_slot[64], slot[64]; /* where a register is saved, from the CFA */
    register_set overwritten;
    bool in_prologue;
    struct machine now;
    struct buffer *out;
    uint64_t row_vaddr;
};

static int64_t entry_cfa_offset(enum arch arch)
{
    return arch == ARCH_X64 ? 8 : 0; /* the return address */
}

static struct tracer tracer_at_entry(enum arch arch, uint64_t vaddr, struct buffer *out)
{
    struct tracer t = {
        arch,       stack_pointer_of(arch), frame_pointer_of(arch), .in_prologue = true,
        .out = out, .row_vaddr = vaddr};
    t.promised = t.now.rules = (struct rules){t.sp, entry_cfa_offset(arch), 0};
    t.now.from_cfa = register_bit(t.sp);
    t.now.value[t.sp] = -entry_cfa_offset(arch);
    return t;
}

static void promise_slot(struct tracer *t, uint64_t dwarf_register, int64_t slot)
{
    if (!is_general_register(t->arch, (unsigned)dwarf_register))
        return;
    t->promised.saved |= register_bit((uint32_t)dwarf_register);
    t->promised_slot[(uint32_t)dwarf_register] = slot;
}

/* Runs the few call frame instructions that the compiler writes (DWARF 5, section 6.4.2). */
static bool read_promise(struct tracer *t, const struct frame *frame, uint64_t *vaddr)
{
    struct cursor c = cursor_at(frame->instructions, 0);
    while (cursor_left(&c)) {
        uint8_t op = cursor_u8(&c), low = op & 0x3f;
        if ((op & 0xc0) == DW_CFA_advance_loc) {
            *vaddr += (uint64_t)low * frame->code_alignment;
        } else if (op >= DW_CFA_advance_loc1 && op <= DW_CFA_advance_loc4) {
            *vaddr += cursor_uint(&c, 1U << (op - DW_CFA_advance_loc1)) * frame->code_alignment;
        } else if ((op & 0xc0) == DW_CFA_offset || op == DW_CFA_offset_extended ||
                   op == DW_CFA_offset_extended_sf) {
            uint64_t reg = op & 0xc0 ? low : cursor_uleb(&c);
            int32_t factor = (int32_t)cursor_leb(&c, op == DW_CFA_offset_extended_sf);
            promise_slot(t, reg, (int64_t)factor * frame->data_alignment);
        } else if (op >= DW_CFA_def_cfa && op <= DW_CFA_def_cfa_offset) {
            if (op != DW_CFA_def_cfa_offset)
                t->promised.cfa_register = (unsigned)cursor_uleb(&c);
            if (op != DW_CFA_def_cfa_register)
                t->promised.cfa_offset = (int32_t)cursor_uleb(&c);
        } else if (op != DW_CFA_nop) {
            return false;
        }
    }
    return !c.failed && *vaddr <= frame->end;
}

static bool keeps_promise(const struct tracer *t)
{
    const struct rules *rules = &t->now.rules;
    for (unsigned reg = 0; reg < FIRST_VECTOR; reg++)
        if (t->promised.saved & register_bit(reg) &&
            (!(rules->saved & register_bit(reg)) || t->slot[reg] != t->promised_slot[reg]))
            return false;
    return rules->cfa_register == t->promised.cfa_register &&
           rules->cfa_offset == t->promised.cfa_offset;
}

static register_set preserved(const struct tracer *t)
{
    register_set return_address = t->arch == ARCH_ARM64 ? register_bit(ARM64_LR) : 0;
    return (~convention_of(t->arch).clobbered & ~register_bit(t->sp)) | return_address;
}

static void follow_memory(struct tracer *t, const struct insn *insn)
{
    struct machine *m = &t->now;
    if (!(m->from_cfa & register_bit(insn->memory.base)) || insn->memory.is_indexed)
        return;
    int64_t address = m->value[insn->memory.base] + insn->memory.displacement;
    for (unsigned i = 0; i < 2; i++, address += insn->memory.size / 2) {
        unsigned reg = insn->memory.moved[i];
        register_set bit = register_bit(reg) & preserved(t);
        if (insn->memory.access == ACCESS_READ && (m->rules.saved & bit) &&
            t->slot[reg] == address) {
            m->rules.saved &= ~bit;
        } else if (insn->memory.access == ACCESS_WRITE && t->in_prologue &&
                   (bit & ~(m->rules.saved | t->overwritten))) {
            m->rules.saved |= bit;
            t->slot[reg] = address;
        }
    }
}

static void follow_arithmetic(struct machine *m, const struct insn *insn)
{
    register_set dest = insn->dest < FIRST_VECTOR ? register_bit(insn->dest) : 0;
    register_set source = register_bit(insn->source);
    bool from_cfa = false, constant = false;
    uint64_t value = (uint64_t)insn->value;

    if (insn->operation == OP_SET) {
        constant = true;
    } else if (insn->operation == OP_INSERT && (m->constant & dest)) {
        constant = true;
        value = ((uint64_t)m->value[insn->dest] & ~((uint64_t)0xffff << insn->other)) |
                value << insn->other;
    } else if (insn->operation == OP_ADD ||
               (insn->operation == OP_ADD_REGISTER && (m->constant & register_bit(insn->other)))) {
        from_cfa = m->from_cfa & source;
        constant = m->constant & source;
        if (insn->operation == OP_ADD_REGISTER)
            value *= (uint64_t)m->value[insn->other];
        value += (uint64_t)m->value[insn->source];
    }
    from_cfa &= value + INT32_MAX / 2 < INT32_MAX;
    m->from_cfa = (m->from_cfa & ~insn->writes) | (from_cfa ? dest : 0);
    m->constant = (m->constant & ~insn->writes) | (constant ? dest : 0);
    if (dest && (from_cfa || constant))
        m->value[insn->dest] = (int64_t)value;
}

/* False once neither the stack pointer nor the frame pointer leads to the CFA. */
static bool follow(struct tracer *t, const struct insn *insn)
{
    struct machine *m = &t->now;
    follow_memory(t, insn);
    follow_arithmetic(m, insn);
    t->overwritten |= insn->writes;

    bool by_fp = t->promised.cfa_register == t->fp && (m->from_cfa & register_bit(t->fp));
    m->rules.cfa_register = by_fp ? t->fp : t->sp;
    m->rules.cfa_offset = -m->value[m->rules.cfa_register];
    return m->from_cfa & register_bit(m->rules.cfa_register);
}

void unwind_write_advance(struct buffer *out, uint64_t distance)
{
    if (distance < 0x40) {
        buffer_u8(out, DW_CFA_advance_loc | distance);
        return;
    }
    unsigned log_size = distance <= UINT8_MAX ? 0 : distance <= UINT16_MAX ? 1 : 2;
    buffer_u8(out, DW_CFA_advance_loc1 + log_size);
    buffer_uint(out, distance, 1U << log_size);
}

static void write_register_rule(struct tracer *t, unsigned reg, bool is_saved)
{
    unsigned number = register_to_dwarf(t->arch, reg);
    if (number < 0x40) {
        buffer_u8(t->out, (is_saved ? DW_CFA_offset : DW_CFA_restore) | number);
    } else {
        buffer_u8(t->out, is_saved ? DW_CFA_offset_extended : DW_CFA_restore_extended);
        buffer_uleb(t->out, number);
    }
    if (is_saved)
        buffer_uleb(t->out, (uint64_t)(t->slot[reg] / UNWIND_DATA_ALIGNMENT));
}

static void write_row(struct tracer *t, uint64_t vaddr, struct rules *written)
{
    const struct rules *rules = &t->now.rules;
    bool moved = rules->cfa_register != written->cfa_register;
    register_set changed = rules->saved ^ written->saved;
    if (!moved && !changed && rules->cfa_offset == written->cfa_offset)
        return;

    unwind_write_advance(t->out, vaddr - t->row_vaddr);
    t->row_vaddr = vaddr;
    if (moved || rules->cfa_offset != written->cfa_offset) {
        buffer_u8(t->out, moved ? DW_CFA_def_cfa : DW_CFA_def_cfa_offset);
        if (moved)
            buffer_uleb(t->out, rules->cfa_register);
        buffer_uleb(t->out, (uint64_t)rules->cfa_offset);
    }
    for (; changed; changed &= changed - 1) {
        unsigned reg = (unsigned)__builtin_ctzll(changed);
        write_register_rule(t, reg, rules->saved & register_bit(reg));
    }
    *written = *rules;
}

static bool is_balanced(const struct tracer *t)
{
    const struct rules *rules = &t->now.rules;
    return rules->cfa_register == t->sp && rules->cfa_offset == entry_cfa_offset(t->arch) &&
           !rules->saved;
}

static int32_t offset_of(const struct machine *m, unsigned reg)
{
    return m->from_cfa & register_bit(reg) ? (int32_t)m->value[reg] : OFFSET_UNKNOWN;
}

/* On x64 the frame pointer is set just after the last instruction that the compiler describes. */
static bool sets_frame_pointer(const struct tracer *t, const struct insn *insn)
{
    return insn->operation == OP_ADD && insn->dest == t->fp && insn->source == t->sp;
}

bool unwind_describe(const struct code *code, const struct frame *frame, struct buffer *out,
                     struct frame_layout *layout)
{
    struct tracer t = tracer_at_entry(code->arch, frame->start, out);
    *layout = (struct frame_layout){frame->start, OFFSET_UNKNOWN, OFFSET_UNKNOWN};
    uint64_t promise_vaddr = frame->start;
    if (!read_promise(&t, frame, &promise_vaddr))
        return false;
    layout->prologue_end = promise_vaddr;
    if (t.promised.cfa_register == t.sp)
        layout->sp_offset = (int32_t)-t.promised.cfa_offset;

    struct rules written = t.now.rules;
    struct machine steady = t.now;

    for (size_t i = code_index(code, frame->start), end = code_index(code, frame->end); i < end;
         i++) {
        const struct insn *insn = &code->insns.items[i];
        if (t.in_prologue && insn->vaddr >= promise_vaddr && !sets_frame_pointer(&t, insn)) {
            if (!keeps_promise(&t))
                return false;
            t.in_prologue = false;
            t.now.from_cfa &= register_bit(t.sp) | register_bit(t.fp);
            t.now.constant = 0;
            steady = t.now;
            *layout = (struct frame_layout){insn->vaddr, offset_of(&steady, t.sp),
                                            offset_of(&steady, t.fp)};
        }
        write_row(&t, insn->vaddr, &written);
        if ((insn->flow == FLOW_RETURN && !is_balanced(&t)) || !follow(&t, insn))
            return false;
        if (!insn_falls_through(insn) && !t.in_prologue)
            t.now = steady; /* what follows is reached from the body */
    }
    return !t.in_prologue;
}

void unwind_describe_entry(enum arch arch, struct buffer *out)
{
    buffer_u8(out, DW_CFA_def_cfa);
    buffer_uleb(out, stack_pointer_of(arch));
    buffer_uleb(out, (uint64_t)entry_cfa_offset(arch));
    if (arch == ARCH_X64) {
        buffer_u8(out, DW_CFA_offset | X64_RETURN_ADDRESS);
        buffer_uleb(out, -8 / UNWIND_DATA_ALIGNMENT);
    }
    /* Otherwise gdb shows the callee's scratch registers as the caller's. */
    for (unsigned reg = 0; reg < FIRST_VECTOR + 16; reg++) {
        if ((convention_of(arch).clobbered & register_bit(reg)) &&
            !(arch == ARCH_ARM64 && reg == ARM64_LR)) {
            buffer_u8(out, DW_CFA_undefined);
            buffer_uleb(out, register_to_dwarf(arch, reg));
        }
    }
}
