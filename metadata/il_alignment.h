/* il_alignment.h: finds the instructions of a method's IL again in what the JIT was given.
 *
 * The compiler removes branches that its settings make dead. Since .NET 9 it also lengthens short
 * jumps, so offsets change. Following both bodies from the start pairs the rest. */
#pragma once

#include "base/arena.h"
#include "jit-recorder/record.h"
#include "metadata/il.h"

#define IL_UNALIGNED UINT32_MAX

/* For each byte of `given`, the offset in `original` of the instruction that starts there, or
 * IL_UNALIGNED. NULL if it is another body altogether. */
uint32_t *il_align(const struct record_il *given, struct bytes original, struct il_clauses clauses,
                   struct arena *arena);
