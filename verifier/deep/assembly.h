/* assembly.h: one line of LLVM's disassembly, split up, and the readers for each processor. */
#pragma once

#include "verifier/deep/instruction.h"

enum operand_kind {
    OPERAND_OTHER,
    OPERAND_REGISTER,      /* all of a general register */
    OPERAND_PART_REGISTER, /* its low bits */
    OPERAND_NUMBER,
    OPERAND_SHIFT,  /* left, by `number` */
    OPERAND_MEMORY, /* at exactly `reg` plus `number` */
};

struct operand {
    enum operand_kind kind;
    uint8_t reg;
    bool writes_back; /* the address also goes to `reg` */
    int64_t number;
};

struct deep_assembly {
    char mnemonic[24];
    size_t count;
    struct operand operands[6]; /* those beyond `count` are OPERAND_OTHER */
};

/* Each takes a word of `length` letters and digits, and gives OPERAND_OTHER unless it names a
 * general register. */
struct operand x64_register(const char *word, size_t length);
struct operand arm64_register(const char *word, size_t length);

/* Each fills in the flow, target and effects. `out` has its size set already. */
void x64_interpret(const struct deep_assembly *line, struct instruction *out);
void arm64_interpret(const struct deep_assembly *line, struct instruction *out);

/* Whether the mnemonic is one of `words`, which has a space before and after each. */
bool assembly_is(const struct deep_assembly *line, const char *words);
/* An amount that does not fit makes the effect one with an unknown result. */
void instruction_add(struct instruction *instruction, enum effect_kind kind, uint8_t reg,
                     uint8_t base, int64_t amount);
void instruction_add_pair(struct instruction *instruction, enum effect_kind kind, uint8_t reg,
                          uint8_t base, uint8_t other);
void instruction_clobber(struct instruction *instruction, const struct operand *operand);
/* Takes the target from the last operand, where it counts from `origin` bytes into the instruction.
 */
void instruction_aim(struct instruction *instruction, const struct deep_assembly *line, int origin);
