/* code.h: one method's instructions, funclets included, and the ways between them.
 *
 * A `struct code` starts zeroed, and can be filled again and again without allocating anew. */
#pragma once

#include "base/map.h"
#include "dwarfgen/model.h"
#include "image/code/insn.h"

/* A way from one instruction to another, besides falling through. Both are indexes. */
struct edge {
    uint32_t from, to;
    bool is_exceptional; /* into or out of a funclet: only the stack frame survives it */
};

struct code {
    enum arch arch;
    VEC(struct insn) insns; /* by address; none if the method could not be decoded */
    VEC(struct edge) edges; /* by `from` */
    VEC(uint32_t) indexes;  /* for each byte up to the last instruction, what code_index says */
    struct x64_cache *cache;
};

/* Finds the runtime's helpers that code_decode treats specially. */
void code_find_helpers(const symbol_list *symbols, struct intmap *out);

/* True for the routine through which .NET 11 calls an interface's methods. */
bool code_is_dispatch(const struct intmap *helpers, uint64_t vaddr);

void code_decode(struct code *code, const struct model *model, const struct intmap *helpers,
                 const struct method *method);
void code_deinit(struct code *code);

/* The index of the first instruction at or after `vaddr`, or their count. */
static inline size_t code_index(const struct code *code, uint64_t vaddr)
{
    if (!code->insns.count || vaddr < code->insns.items->vaddr)
        return 0;
    uint64_t offset = vaddr - code->insns.items->vaddr;
    return offset < code->indexes.count ? code->indexes.items[offset] : code->insns.count;
}

/* The address of an instruction, or for their count the end of the last. */
uint64_t code_address(const struct code *code, size_t index);

/* The address that instruction `index` makes, alone or as an adrp with the add after it; or zero.
 */
uint64_t code_address_made_at(const struct code *code, size_t index);
/* For a call through a register that was loaded with an address just before: that address, or else
 * zero. The JIT calls the helper that makes a thread's statics like this. */
uint64_t code_fixed_callee(const struct code *code, size_t index);

/* True if this stretch has no jump, and calls nothing but write barriers. */
bool code_runs_straight(const struct code *code, struct span span);
