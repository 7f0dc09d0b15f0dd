/* The shapes are those of genPushCalleeSavedRegisters, genPopCalleeSavedRegistersAndFreeLclFrame
 * and the funclet prologue and epilogue in the JIT's codegenarm64.cpp, and clang's like them. */
#include "stacks/frame_edges.h"

#define RET 0xd65f03c0U
enum { FIRST_PRESERVED = 19, NO_REGISTER = 0xff, EPILOGUE_LENGTH_LIMIT = 32 };

/* What an instruction does with the stack. */
struct effect {
    enum { OTHER, LOAD, STORE, ADD, ADD_REGISTER, SET, INSERT } kind;
    uint8_t dest, source, other;
    uint8_t moved[2]; /* general registers that are loaded or stored at sp plus `offset` */
    int64_t offset;
    int64_t value; /* what is added to `dest`; for ADD_REGISTER, 1 or -1 */
};

static uint32_t bits(uint32_t word, unsigned low, unsigned count)
{
    return word >> low & ((1U << count) - 1);
}

static int64_t signed_bits(uint32_t word, unsigned low, unsigned count)
{
    return (int64_t)(bits(word, low, count) ^ 1U << (count - 1)) - (1 << (count - 1));
}

/* A load or store of one or two 64-bit registers, or of a pair of q registers, based on sp. */
static struct effect decode_transfer(uint32_t word)
{
    bool is_vector = bits(word, 26, 1), is_pair = (word & 0x3a000000) == 0x28000000;
    struct effect e = {bits(word, 22, 1) ? LOAD : STORE, ARM64_SP, ARM64_SP,
                       .moved = {NO_REGISTER, NO_REGISTER}};
    unsigned mode = 2; /* 1 adds afterwards, 2 leaves sp alone, 3 adds first */
    if (is_pair && (is_vector || bits(word, 30, 2) == 2)) {
        mode = bits(word, 23, 2);
        e.offset = signed_bits(word, 15, 7) * (is_vector ? 4 << bits(word, 30, 2) : 8);
    } else if ((word & 0xfb800000) == 0xf9000000) {
        e.offset = 8 * (int64_t)bits(word, 10, 12);
    } else if ((word & 0xfba00400) == 0xf8000400) {
        mode = bits(word, 10, 2);
        e.offset = signed_bits(word, 12, 9);
    } else {
        return (struct effect){OTHER};
    }
    if (!is_vector) {
        e.moved[0] = (uint8_t)bits(word, 0, 5);
        e.moved[1] = is_pair ? (uint8_t)bits(word, 10, 5) : NO_REGISTER;
    }
    e.value = mode & 1 ? e.offset : 0;
    e.offset = mode == 1 ? 0 : e.offset;
    return e;
}

static struct effect decode(uint32_t word)
{
    uint8_t dest = (uint8_t)bits(word, 0, 5), source = (uint8_t)bits(word, 5, 5);
    int64_t sign = bits(word, 30, 1) ? -1 : 1;
    if ((word & 0xbf800000) == 0x91000000)
        return (struct effect){ADD, dest, source,
                               .value = sign * (bits(word, 10, 12) << 12 * bits(word, 22, 1))};
    if ((word & 0xbfe0fc00) == 0x8b206000)
        return (struct effect){ADD_REGISTER, dest, source, (uint8_t)bits(word, 16, 5),
                               .value = sign};
    if ((word & 0xdfc00000) == 0xd2800000 && dest != ARM64_SP) /* movz and movk, below 2^32 */
        return (struct effect){bits(word, 29, 1) ? INSERT : SET, dest,
                               .value = (int64_t)bits(word, 5, 16) << 16 * bits(word, 21, 1)};
    return source == ARM64_SP ? decode_transfer(word) : (struct effect){OTHER};
}

static uint32_t word_at(struct bytes code, size_t pos)
{
    struct cursor c = cursor_at(code, pos);
    return cursor_u32(&c);
}

/* Traps and the end of the code count too. */
static bool is_branch(uint32_t word)
{
    return !word || (bits(word, 26, 3) == 5 && bits(word, 24, 8) != 0xd5);
}

static bool frees_stack(uint32_t word)
{
    struct effect e = decode(word);
    return e.kind != OTHER && e.dest == ARM64_SP && e.value > 0;
}

/* A jump through a register is a tail call if it follows an epilogue, and else a switch. */
static bool leaves_function(struct bytes code, size_t pos)
{
    uint32_t word = word_at(code, pos);
    if ((word & 0xfc000000) == 0x14000000) {
        int64_t target = (int64_t)pos + 4 * signed_bits(word, 0, 26);
        return target <= 0 || target >= (int64_t)code.size;
    }
    return word == RET ||
           ((word & 0xfffffc1f) == 0xd61f0000 && pos && frees_stack(word_at(code, pos - 4)));
}

/* Clang mixes other work into its epilogues, which is passed over. */
static bool run(const struct address_space *space, struct effect e, struct registers *registers)
{
    uint64_t *values = registers->values, value = (uint64_t)e.value;
    if ((e.kind == SET || e.kind == INSERT) && e.dest < FIRST_PRESERVED) {
        registers_set(registers, e.dest, e.kind == SET ? value : values[e.dest] | value);
        return true;
    }
    if (e.kind == OTHER || e.dest != ARM64_SP)
        return true;
    if ((e.value < 0 && e.source == ARM64_SP) || !registers_know(registers, e.source))
        return false;
    for (size_t i = 0; e.kind == LOAD && i < 2 && e.moved[i] < ARM64_SP; i++) {
        uint64_t loaded;
        if (!address_space_word(space, values[ARM64_SP] + (uint64_t)e.offset + 8 * i, &loaded))
            return false;
        registers_set(registers, e.moved[i], loaded);
    }
    values[ARM64_SP] = values[e.source] + value * (e.kind == ADD_REGISTER ? values[e.other] : 1);
    return true;
}

bool arm64_finish_epilogue(const struct edge_site *site, struct registers *registers)
{
    for (size_t i = 0, pos = site->pos; i < EPILOGUE_LENGTH_LIMIT; i++, pos += 4) {
        if (leaves_function(site->code, pos)) {
            registers->pc = registers->values[ARM64_LR];
            return registers_know(registers, ARM64_LR);
        }
        uint32_t word = word_at(site->code, pos);
        if (is_branch(word) || !run(site->space, decode(word), registers))
            break;
    }
    return false;
}

/* A prologue changes no preserved register but the frame pointer, and that after saving it. */
bool arm64_undo_prologue(const struct edge_site *site, struct registers *registers)
{
    uint64_t *values = registers->values;
    uint64_t sp_offset = 0, fp_slot = 0; /* from the caller's stack pointer */
    bool is_fp_saved = false;
    for (size_t pos = 0; pos < site->pos; pos += 4) {
        struct effect e = decode(word_at(site->code, pos));
        if (e.kind == STORE && e.moved[0] == ARM64_FP) {
            is_fp_saved = true;
            fp_slot = sp_offset + (uint64_t)e.offset;
        }
        if (e.kind != OTHER && e.dest == ARM64_SP && e.source == ARM64_SP)
            sp_offset += (uint64_t)e.value * (e.kind == ADD_REGISTER ? values[e.other] : 1);
    }
    values[ARM64_SP] -= sp_offset;
    registers->pc = values[ARM64_LR];
    return registers_know(registers, ARM64_LR) &&
           (!is_fp_saved ||
            address_space_word(site->space, values[ARM64_SP] + fp_slot, &values[ARM64_FP]));
}

/* An entry is adrp x16; ldr x17; add x16; br x17. */
bool arm64_is_in_plt(struct bytes code)
{
    size_t pos = 0;
    while (pos < 12 && (word_at(code, pos) & 0x1e) == 16 && !is_branch(word_at(code, pos)))
        pos += 4;
    return word_at(code, pos) == 0xd61f0220;
}
