/* blocks.h: a method's machine code as basic blocks, in the work's scratch arena.
 *
 * A call does not end a block. Handlers are entered from nowhere, and a catch block leads to where
 * the method resumes. */
#pragma once

#include "dwarfgen/lines/graph.h"
#include "dwarfgen/passes/pass.h"

enum block_entry {
    BLOCK_FOLLOWS, /* other blocks, or is padding */
    BLOCK_BEGINS_METHOD,
    BLOCK_BEGINS_FUNCLET,
    BLOCK_IS_STRAY, /* no way to it was found */
};

struct code_block {
    uint32_t first, end; /* its instructions */
    enum block_entry entry;
    bool only_throws; /* it ends in a call that does not return */
    bool is_detour;   /* it only calls a helper, on the way from one block to the next */
    bool leads_on;    /* the next block runs exactly when this one has, unless that threw */
};

struct code_blocks {
    struct code_block *items; /* by address */
    size_t count;
    struct flow_graph graph;
    uint32_t *of_insn;
};

struct code_blocks code_blocks_find(struct method_work *w);
