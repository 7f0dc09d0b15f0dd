/* cfi_constants.h: the numbers from DWARF 5, section 7, and the LSB that the unwinder reads.
 *
 * They are repeated here because this code is also built where only libc's headers are. */
#pragma once

enum {
    CFA_NOP = 0x00,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_AARCH64_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE = 0x2e,
    /* These hold an operand in their low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
};

enum {
    EXPR_DEREF = 0x06,
    EXPR_CONST1U = 0x08,
    EXPR_CONST8S = 0x0f,
    EXPR_CONSTU = 0x10,
    EXPR_CONSTS = 0x11,
    EXPR_DROP = 0x13,
    EXPR_AND = 0x1a,
    EXPR_MINUS = 0x1c,
    EXPR_MUL = 0x1e,
    EXPR_PLUS = 0x22,
    EXPR_PLUS_UCONST = 0x23,
    EXPR_SHL = 0x24,
    EXPR_GE = 0x2a,
    EXPR_LIT0 = 0x30,
    EXPR_LIT31 = 0x4f,
    EXPR_BREG0 = 0x70,
    EXPR_BREG31 = 0x8f,
};

enum {
    POINTER_ABSOLUTE = 0x00,
    POINTER_ULEB = 0x01,
    POINTER_SIZE_MASK = 0x07,
    POINTER_SIGNED = 0x08,
    POINTER_SDATA4 = 0x0b,
    POINTER_PCREL = 0x10,
    POINTER_DATAREL = 0x30,
    POINTER_BASE_MASK = 0x70,
};
