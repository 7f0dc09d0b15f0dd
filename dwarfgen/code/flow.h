/* flow.h: dataflow over a method's instructions, for 64 facts at once.
 *
 * Each array has a word for every instruction, with a bit for every fact. */
#pragma once

#include "dwarfgen/code/code.h"

/* Facts that hold before an instruction only if they hold on every way to it. */
struct must_problem {
    uint64_t at_entry;
    const uint64_t *given;         /* known to hold before the instruction, whatever led there */
    const uint64_t *ends, *starts; /* what the instruction does, in this order */
    uint64_t survives_exceptions;
    size_t second_entry; /* an instruction that is also reached with no fact; zero for none */
};

/* Both fill `out` with what holds before each instruction. Code that no way reaches has only the
 * given facts. If loops nest too deeply to settle they return false, and nothing is known. */
bool flow_must_hold(const struct code *code, const struct must_problem *problem, uint64_t *out);

/* A value is live where some way leads to a read of it before it is replaced. */
bool flow_live(const struct code *code, const uint64_t *reads, const uint64_t *replaces,
               uint64_t survives_exceptions, uint64_t *out);
