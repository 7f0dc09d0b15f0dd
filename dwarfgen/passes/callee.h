/* callee.h: describes what a call goes to, so that the machine code's calls can be compared with
 * those of the IL. */
#pragma once

#include "dwarfgen/passes/pass.h"

/* Stands for the callee of a `throw`. */
enum { CALLEE_THROW = 1 };

/* Hashes, to compare a call in the code with one in the IL. Zero for what is not known. */
struct callee {
    uint64_t method; /* of the next two together */
    uint64_t name, type;
    bool is_helper;  /* of the runtime, which the IL does not name */
    bool is_check;   /* the helper that throws when a check fails, as of an index */
    bool is_virtual; /* the code calls through a pointer; the IL calls an interface or delegate */
    bool is_builder; /* of an async method, which only that method itself calls */
};

enum likeness { UNLIKE, LIKE_IN_KIND, SAME_NAME, SAME_METHOD };

/* The callee of a call in the IL, from its name and that of its type, without type arguments. */
struct callee callee_named(struct slice name, struct slice type);
/* The callee of a call or tail call in the machine code. */
struct callee callee_of(const struct method_work *w, const struct insn *insn);
enum likeness callee_likeness(const struct callee *in_code, const struct callee *in_il);

/* True if the instruction calls or jumps to another method, which can then appear in a stack. */
bool insn_calls_out(const struct method_work *w, const struct insn *insn);
