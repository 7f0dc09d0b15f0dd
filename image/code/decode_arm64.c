/* decode_arm64.c: A64 instructions, by the encoding groups of the Arm Architecture Reference Manual
 * (chapter C4).
 *
 * Register fields sit at fixed places, so the group alone says which are read and written. Debian's
 * decoder for arm64, Capstone 4, predates the atomic and RCpc instructions that the compiler uses.
 * Where a group is mixed, `reads` errs towards more. */
#include "image/code/insn.h"

enum { ZERO_OR_SP = 31 };

static uint32_t bits(uint32_t word, unsigned high, unsigned low)
{
    return word >> low & (((uint32_t)2 << (high - low)) - 1);
}

static bool bit(uint32_t word, unsigned index)
{
    return word >> index & 1;
}

static int64_t signed_bits(uint32_t word, unsigned high, unsigned low)
{
    int64_t sign = (int64_t)1 << (high - low);
    return ((int64_t)bits(word, high, low) ^ sign) - sign;
}

/* The register fields Rd, Rn, Ra and Rm are at bits 0, 5, 10 and 16. */
enum field { RD = 0, RN = 5, RA = 10, RM = 16 };

static unsigned general_or_sp(uint32_t word, enum field field)
{
    return bits(word, field + 4, field);
}

static unsigned general(uint32_t word, enum field field)
{
    unsigned reg = general_or_sp(word, field);
    return reg == ZERO_OR_SP ? NO_REGISTER : reg;
}

static register_set x(uint32_t word, enum field field)
{
    return register_bit(general(word, field));
}

static register_set v(uint32_t word, enum field field)
{
    return register_bit(FIRST_VECTOR + general_or_sp(word, field));
}

static void decode_move_wide(uint32_t word, struct insn *out)
{
    unsigned opc = bits(word, 30, 29), shift = bits(word, 22, 21) * 16;
    uint64_t value = (uint64_t)bits(word, 20, 5) << shift;
    out->reads = opc == 3 ? out->writes : 0;
    if (opc == 3) {
        insn_computes(out, OP_INSERT, general(word, RD), 0, bits(word, 20, 5));
        out->other = (uint8_t)shift;
        return;
    }
    value = opc == 0 ? ~value : value;
    insn_computes(out, OP_SET, general(word, RD), 0,
                  (int64_t)(bit(word, 31) ? value : (uint32_t)value));
}

static void decode_with_immediate(uint32_t word, struct insn *out)
{
    unsigned group = bits(word, 25, 23), dest = general(word, RD), source = general_or_sp(word, RN);
    out->reads = x(word, RN);
    out->writes = x(word, RD);
    if (group <= 1) { /* adr, adrp */
        uint64_t distance = (uint64_t)(signed_bits(word, 23, 5) * 4 + bits(word, 30, 29));
        uint64_t value = bit(word, 31) ? (out->vaddr & ~(uint64_t)0xfff) + (distance << 12)
                                       : out->vaddr + distance;
        out->reads = 0;
        insn_computes(out, OP_SET_ADDRESS, dest, 0, (int64_t)value);
    } else if (group == 2) { /* add, sub */
        int64_t value = (int64_t)bits(word, 21, 10) << (bit(word, 22) ? 12 : 0);
        value = bit(word, 30) ? -value : value;
        dest = bit(word, 29) ? dest : general_or_sp(word, RD);
        out->reads = register_bit(source);
        out->writes = register_bit(dest);
        if (!bit(word, 31) || dest == NO_REGISTER)
            return;
        insn_computes(out, OP_ADD, dest, source, value);
        out->memory.access = ACCESS_ADDRESS;
        out->memory.base = (uint8_t)source;
        out->memory.displacement = (int32_t)value;
    } else if (group == 4 && bits(word, 30, 29) != 3) { /* and, orr, eor */
        out->writes = register_bit(general_or_sp(word, RD));
    } else if (group == 5) {
        decode_move_wide(word, out);
    } else if (group == 6 && bits(word, 30, 29) == 1) { /* bfm */
        out->reads |= out->writes;
    } else if (group == 7) { /* extr */
        out->reads |= x(word, RM);
    }
}

static void decode_with_registers(uint32_t word, struct insn *out)
{
    out->reads = x(word, RN) | x(word, RM);
    out->writes = x(word, RD);
    if (bits(word, 28, 24) == 0x0b && bit(word, 21)) { /* add, sub with an extended register */
        unsigned dest = bit(word, 29) ? general(word, RD) : general_or_sp(word, RD);
        out->reads |= register_bit(general_or_sp(word, RN));
        out->writes = register_bit(dest);
        if (bit(word, 31) && bits(word, 15, 10) == 0x18 && general(word, RM) != NO_REGISTER) {
            insn_computes(out, OP_ADD_REGISTER, dest, general_or_sp(word, RN),
                          bit(word, 30) ? -1 : 1);
            out->other = (uint8_t)general(word, RM);
        }
    } else if (bits(word, 28, 21) == 0xd2) { /* ccmp, ccmn */
        out->reads = x(word, RN) | (bit(word, 11) ? 0 : x(word, RM));
        out->writes = 0;
    } else if (bits(word, 28, 21) == 0xd6 && bit(word, 30)) { /* one source */
        out->reads = x(word, RN);
    } else if (bits(word, 28, 24) == 0x1b) { /* three sources */
        out->reads |= x(word, RA);
    }
}

static void go_to(struct insn *out, enum flow flow, int64_t instructions)
{
    out->flow = (uint8_t)flow;
    out->target = out->vaddr + (uint64_t)(instructions * 4);
}

static void decode_control(uint32_t word, struct insn *out)
{
    if (bits(word, 30, 26) == 0x05) { /* b, bl */
        go_to(out, bit(word, 31) ? FLOW_CALL : FLOW_JUMP, signed_bits(word, 25, 0));
    } else if (bits(word, 30, 26) == 0x0d) { /* cbz, cbnz, tbz, tbnz */
        go_to(out, FLOW_BRANCH, signed_bits(word, bit(word, 25) ? 18 : 23, 5));
        out->reads = x(word, RD);
        out->if_equal = bits(word, 25, 24) == 0;
        out->if_unequal = bits(word, 25, 24) == 1;
    } else if (bits(word, 31, 24) == 0x54) { /* b.cond */
        go_to(out, FLOW_BRANCH, signed_bits(word, 23, 5));
        out->if_equal = bits(word, 3, 0) == 0;
        out->if_unequal = bits(word, 3, 0) == 1;
    } else if (bits(word, 31, 24) == 0xd4) { /* brk and its kin */
        out->flow = FLOW_TRAP;
    } else if (bits(word, 31, 24) == 0xd5) { /* hints, barriers, msr, mrs */
        *(bit(word, 21) ? &out->writes : &out->reads) = x(word, RD);
    } else { /* br, blr, ret */
        unsigned opc = bits(word, 22, 21);
        out->flow = opc == 0 ? FLOW_JUMP_INDIRECT : opc == 1 ? FLOW_CALL : FLOW_RETURN;
        out->reads = x(word, RN);
    }
}

/* Notes that the register in `field` is loaded or stored, as the nth of the access. */
static void transfer(uint32_t word, enum field field, bool is_load, unsigned nth, struct insn *out)
{
    unsigned reg = bit(word, 26) ? FIRST_VECTOR + general_or_sp(word, field) : general(word, field);
    out->memory.access = is_load ? ACCESS_READ : ACCESS_WRITE;
    out->memory.moved[nth] = (uint8_t)reg;
    *(is_load ? &out->writes : &out->reads) |= register_bit(reg);
}

/* The two mode bits are 1 for post-index and 3 for pre-index, in both groups that have them. */
static void apply_offset(unsigned mode, int64_t offset, struct insn *out)
{
    out->memory.displacement = mode == 1 ? 0 : (int32_t)offset;
    if (mode == 1 || mode == 3) {
        out->writes |= register_bit(out->memory.base);
        insn_computes(out, OP_ADD, out->memory.base, out->memory.base, offset);
    }
}

static void decode_pair(uint32_t word, struct insn *out)
{
    unsigned opc = bits(word, 31, 30), size = bit(word, 26) ? 4U << opc : opc == 2 ? 8 : 4;
    transfer(word, RD, bit(word, 22), 0, out);
    transfer(word, RA, bit(word, 22), 1, out);
    out->memory.size = (uint16_t)(2 * size);
    apply_offset(bits(word, 24, 23), signed_bits(word, 21, 15) * size, out);
}

static void decode_single(uint32_t word, struct insn *out)
{
    bool is_vector = bit(word, 26), is_scaled = bit(word, 24);
    unsigned opc = bits(word, 23, 22), size = is_vector && opc >= 2 ? 16 : 1U << bits(word, 31, 30);
    out->memory.size = (uint16_t)size;
    if (!is_scaled && bit(word, 21) && bits(word, 11, 10) == 0) { /* atomics, ldapr */
        out->reads |= x(word, RM);
        out->writes |= x(word, RD);
        out->memory.access = ACCESS_READ | (bits(word, 15, 12) == 0xc ? 0 : ACCESS_WRITE);
        return;
    }
    if (is_vector || size != 8 || opc != 2) /* all but prfm */
        transfer(word, RD, is_vector ? opc & 1 : opc != 0, 0, out);
    if (is_scaled) {
        out->memory.displacement = (int32_t)(bits(word, 21, 10) * size);
    } else if (bit(word, 21)) {
        out->reads |= x(word, RM);
        out->memory.is_indexed = true;
    } else {
        apply_offset(bits(word, 11, 10), signed_bits(word, 20, 12), out);
    }
}

static void decode_exclusive(uint32_t word, struct insn *out)
{
    bool is_ordered = bit(word, 23), is_load = bit(word, 22), is_pair = bit(word, 21);
    out->memory.size = (uint16_t)(1U << bits(word, 31, 30));
    if (is_pair && (is_ordered || !bit(word, 31))) { /* cas, and casp with its pairs of registers */
        out->writes |= x(word, RM) | (is_ordered ? 0 : x(word, RM) << 1);
        out->reads |= out->writes | x(word, RD) | (is_ordered ? 0 : x(word, RD) << 1);
        out->memory.access = ACCESS_READ | ACCESS_WRITE;
        return;
    }
    transfer(word, RD, is_load, 0, out);
    if (is_pair)
        transfer(word, RA, is_load, 1, out);
    if (!is_ordered && !is_load) /* the status of stxr */
        out->writes |= x(word, RM);
}

/* ld1 to ld4 and st1 to st4, which name a run of vector registers. */
static void decode_structures(uint32_t word, struct insn *out)
{
    static const uint8_t run_by_opcode[16] = {
        [0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2};
    bool is_lane = bit(word, 24);
    unsigned count =
        is_lane ? (bit(word, 13) * 2U + bit(word, 21)) + 1 : run_by_opcode[bits(word, 15, 12)];
    register_set run = 0;
    for (unsigned i = 0; i < count; i++)
        run |= register_bit(FIRST_VECTOR + (general_or_sp(word, RD) + i) % 32);
    out->memory.access = bit(word, 22) ? ACCESS_READ : ACCESS_WRITE;
    out->memory.size = (uint16_t)(16 * count);
    out->reads |= is_lane || !bit(word, 22) ? run : 0;
    out->writes |= bit(word, 22) ? run : 0;
    if (bit(word, 23)) { /* post-index */
        out->reads |= x(word, RM);
        out->writes |= register_bit(out->memory.base);
    }
}

static void decode_load_or_store(uint32_t word, struct insn *out)
{
    unsigned group = bits(word, 29, 28);
    if (group == 1 && !bit(word, 24)) { /* a literal */
        if (bit(word, 26) || bits(word, 31, 30) != 3)
            transfer(word, RD, true, 0, out);
        return;
    }
    out->memory.base = (uint8_t)general_or_sp(word, RN);
    out->reads = register_bit(out->memory.base);
    if (group == 0 && bit(word, 26)) {
        decode_structures(word, out);
    } else if (group == 0) {
        decode_exclusive(word, out);
    } else if (group == 1) { /* ldapur, stlur */
        transfer(word, RD, bits(word, 23, 22) != 0, 0, out);
        out->memory.size = (uint16_t)(1U << bits(word, 31, 30));
        out->memory.displacement = (int32_t)signed_bits(word, 20, 12);
    } else if (group == 2) {
        decode_pair(word, out);
    } else {
        decode_single(word, out);
    }
}

static void decode_scalar_float(uint32_t word, struct insn *out)
{
    if (bit(word, 24)) { /* three sources */
        out->reads |= v(word, RA);
    } else if (!bit(word, 21) || bits(word, 15, 10) == 0) { /* conversions and fmov */
        unsigned opcode = bits(word, 18, 16);
        bool from_general = opcode == 2 || opcode == 3 || opcode == 7;
        out->reads = from_general ? x(word, RN) : v(word, RN);
        out->writes = from_general ? v(word, RD) : x(word, RD);
    } else if (bits(word, 13, 10) == 8 || bits(word, 11, 10) == 1) { /* fcmp, fccmp */
        out->writes = 0;
    } else if (bits(word, 12, 10) == 4) { /* an immediate */
        out->reads = 0;
    } else if (bits(word, 14, 10) == 0x10) { /* one source */
        out->reads = v(word, RN);
    }
}

static void decode_vector(uint32_t word, struct insn *out)
{
    out->reads = v(word, RN) | v(word, RM);
    out->writes = v(word, RD);
    if (bit(word, 28) && !bit(word, 30)) {
        decode_scalar_float(word, out);
    } else if ((word & 0xbfe08400) == 0x0e000400 &&
               bits(word, 14, 11) != 0) { /* to or from a lane */
        bool to_general = bits(word, 14, 11) == 5 || bits(word, 14, 11) == 7;
        out->reads = to_general ? v(word, RN) : x(word, RN) | v(word, RD);
        out->writes = to_general ? x(word, RD) : v(word, RD);
    } else if ((word & 0x9ff80400) == 0x0f000400) { /* movi and its kin */
        out->reads = 0;
    }
}

bool decode_arm64(struct bytes code, uint64_t vaddr, struct insn *out)
{
    struct cursor c = cursor_at(code, 0);
    uint32_t word = cursor_u32(&c), group = bits(word, 28, 25);
    *out = insn_blank(vaddr, 4);
    out->selects = bits(word, 29, 21) == 0xd4; /* csel, csinc, csinv and csneg */
    if ((group & 0xe) == 0x8)
        decode_with_immediate(word, out);
    else if ((group & 0xe) == 0xa)
        decode_control(word, out);
    else if ((group & 0x5) == 0x4)
        decode_load_or_store(word, out);
    else if ((group & 0x7) == 0x5)
        decode_with_registers(word, out);
    else if ((group & 0x7) == 0x7)
        decode_vector(word, out);
    else if (word >> 16 == 0) /* udf, which pads */
        out->flow = FLOW_TRAP;
    else /* SVE and SME */
        return false;
    return !c.failed;
}
