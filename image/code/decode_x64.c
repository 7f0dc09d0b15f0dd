/* decode_x64.c: x64 instructions, through Zydis. */
#include <Zydis/Zydis.h>

#include "image/code/insn.h"

static unsigned register_of(ZydisRegister reg)
{
    static const uint8_t dwarf_number[8] = {X64_RAX, X64_RCX, X64_RDX, X64_RBX,
                                            X64_RSP, X64_RBP, X64_RSI, X64_RDI};
    reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    if (reg >= ZYDIS_REGISTER_ZMM0 && reg <= ZYDIS_REGISTER_ZMM31)
        return FIRST_VECTOR + (reg - ZYDIS_REGISTER_ZMM0);
    if (reg < ZYDIS_REGISTER_RAX || reg > ZYDIS_REGISTER_R15)
        return NO_REGISTER;
    unsigned encoding = reg - ZYDIS_REGISTER_RAX;
    return encoding < 8 ? dwarf_number[encoding] : encoding;
}

/* The register, if the operand is a general one of at least `bits`. */
static unsigned general(const ZydisDecodedOperand *operand, unsigned bits)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER || operand->size < bits)
        return NO_REGISTER;
    unsigned reg = register_of(operand->reg.value);
    return reg < FIRST_VECTOR ? reg : NO_REGISTER;
}

static void note_operand(const ZydisDecodedOperand *operand, struct insn *out)
{
    bool reads =
        operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE);
    bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        register_set bit = register_bit(register_of(operand->reg.value));
        out->reads |= reads ? bit : 0;
        out->writes |= writes ? bit : 0;
    } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        unsigned base = register_of(operand->mem.base), index = register_of(operand->mem.index);
        out->reads |= register_bit(base) | register_bit(index);
        if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)
            return;
        out->memory.access = operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN
                                 ? ACCESS_ADDRESS
                                 : (reads ? ACCESS_READ : 0) | (writes ? ACCESS_WRITE : 0);
        out->memory.base = (uint8_t)base;
        out->memory.is_indexed = index != NO_REGISTER;
        out->memory.size = operand->size / 8;
        out->memory.displacement = (int32_t)operand->mem.disp.value;
    }
}

static void note_push_or_pop(const ZydisDecodedOperand *operand, bool is_push, struct insn *out)
{
    out->memory.access = is_push ? ACCESS_WRITE : ACCESS_READ;
    out->memory.base = X64_RSP;
    out->memory.size = 8;
    out->memory.displacement = is_push ? -8 : 0;
    out->memory.moved[0] = (uint8_t)general(operand, 64);
    insn_computes(out, OP_ADD, X64_RSP, X64_RSP, is_push ? -8 : 8);
}

static void note_arithmetic(ZydisMnemonic mnemonic, const ZydisDecodedOperand *operands,
                            struct insn *out)
{
    const ZydisDecodedOperand *from = &operands[1];
    unsigned dest = general(&operands[0], 64), source = general(from, 64);
    bool is_immediate = from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    int64_t sign = mnemonic == ZYDIS_MNEMONIC_SUB ? -1 : 1;
    if (dest == NO_REGISTER)
        return;

    if (mnemonic == ZYDIS_MNEMONIC_LEA && from->mem.base == ZYDIS_REGISTER_RIP) {
        insn_computes(out, OP_SET_ADDRESS, dest, 0,
                      (int64_t)(out->vaddr + out->size + (uint64_t)from->mem.disp.value));
    } else if (mnemonic == ZYDIS_MNEMONIC_LEA) {
        if (!out->memory.is_indexed && out->memory.base != NO_REGISTER)
            insn_computes(out, OP_ADD, dest, out->memory.base, from->mem.disp.value);
    } else if (mnemonic == ZYDIS_MNEMONIC_MOV) {
        if (is_immediate)
            insn_computes(out, OP_SET, dest, 0, from->imm.value.s);
        else if (source != NO_REGISTER)
            insn_computes(out, OP_ADD, dest, source, 0);
    } else if (is_immediate) {
        insn_computes(out, OP_ADD, dest, dest, sign * from->imm.value.s);
    } else if (source != NO_REGISTER) {
        insn_computes(out, OP_ADD_REGISTER, dest, dest, sign);
        out->other = (uint8_t)source;
    }
}

static enum flow flow_of(const ZydisDecodedInstruction *decoded, bool is_direct)
{
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return FLOW_CALL;
    case ZYDIS_CATEGORY_COND_BR:
        return FLOW_BRANCH;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return is_direct ? FLOW_JUMP : FLOW_JUMP_INDIRECT;
    case ZYDIS_CATEGORY_RET:
        return FLOW_RETURN;
    case ZYDIS_CATEGORY_INTERRUPT:
        return FLOW_TRAP;
    default:
        return FLOW_NEXT;
    }
}

/* `xor eax, eax` and its kin do not depend on the register's value. */
static bool clears_register(const ZydisDecodedInstruction *decoded,
                            const ZydisDecodedOperand *operands)
{
    ZydisMnemonic mnemonic = decoded->mnemonic;
    if (mnemonic != ZYDIS_MNEMONIC_XOR && mnemonic != ZYDIS_MNEMONIC_XORPS &&
        mnemonic != ZYDIS_MNEMONIC_VXORPS)
        return false;
    const ZydisDecodedOperand *last = &operands[decoded->operand_count_visible - 1];
    return last->type == ZYDIS_OPERAND_TYPE_REGISTER && last[-1].type == last->type &&
           last[-1].reg.value == last->reg.value;
}

bool decode_x64(struct bytes code, uint64_t vaddr, struct insn *out)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data, code.size, &decoded, operands)))
        return false;

    *out = insn_blank(vaddr, decoded.length);
    if (decoded.mnemonic == ZYDIS_MNEMONIC_NOP)
        return true;
    for (unsigned i = 0; i < decoded.operand_count; i++)
        note_operand(&operands[i], out);
    if (clears_register(&decoded, operands))
        out->reads = 0;

    bool is_direct = decoded.raw.imm[0].is_relative;
    out->flow = (uint8_t)flow_of(&decoded, is_direct);
    if (is_direct)
        out->target = vaddr + decoded.length + (uint64_t)decoded.raw.imm[0].value.s;
    if (out->flow == FLOW_CALL || out->flow == FLOW_RETURN)
        out->writes = 0; /* the stack pointer is where it was, as far as this frame sees */

    out->selects = decoded.meta.category == ZYDIS_CATEGORY_CMOV ||
                   decoded.meta.category == ZYDIS_CATEGORY_SETCC;
    switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_POP:
        note_push_or_pop(&operands[0], decoded.mnemonic == ZYDIS_MNEMONIC_PUSH, out);
        break;
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        note_arithmetic(decoded.mnemonic, operands, out);
        break;
    case ZYDIS_MNEMONIC_JZ:
        out->if_equal = true;
        break;
    case ZYDIS_MNEMONIC_JNZ:
        out->if_unequal = true;
        break;
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV:
        out->divides = true;
        break;
    default:
        break;
    }
    return true;
}
