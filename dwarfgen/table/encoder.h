/* encoder.h: turns what a name table is to say into its bytes. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
#include "dwarfgen/code/helper_rules.h"
#include "stacks/call_table.h"

struct table_code {
    struct named_code code; /* but for its index */
    const char *name;
};

struct table_type {
    uint64_t vaddr;
    const char *name;
};

struct table_assembly {
    const char *name;
    bool is_own;
};

/* The line of the code from `vaddr` up to the next table_line. */
struct table_line {
    uint64_t vaddr;
    uint32_t file, line; /* line zero for none */
    bool follows_call;
};

typedef VEC(struct table_line) table_line_list;

/* The innermost copy of the code from `vaddr` up to the next of these; zero for none. */
struct table_inlined_code {
    uint64_t vaddr;
    uint32_t copy;
};

/* A named_copy, with the line on which its caller calls it; zero if it has no caller. */
struct table_copy {
    uint32_t inlinee, caller;
    uint32_t file, line;
};

struct table_inlinee {
    struct named_inlinee inlinee;
    const char *name;
};

struct table_inlining {
    VEC(struct table_inlined_code) code;
    VEC(struct table_copy) copies; /* number N is at index N - 1 */
    VEC(struct table_inlinee) inlinees;
};

struct table_jumper {
    uint32_t method, jumper; /* indexes of code */
};

typedef VEC(struct table_call) table_call_list;

/* What has an address is in order of it, below 4 GiB, and does not overlap. Text is borrowed. */
struct table_contents {
    uint32_t facts[FACT_COUNT];
    VEC(struct table_code) code;
    VEC(struct table_type) types;
    VEC(struct table_assembly) assemblies;
    frame_rules_list frames;
    table_line_list lines;
    VEC(const char *) files;

    struct table_inlining inlining;
    struct table_inlining own_inlining; /* the part of it that a traced binary carries */
    table_line_list inlined_lines;

    VEC(uint8_t) traits; /* for each item of `code` */
    table_call_list calls, plain_calls;
    VEC(struct table_jumper) sole_jumpers; /* by method */
};

void table_encode(const struct table_contents *contents, struct buffer *names,
                  struct buffer *lines);
void table_contents_deinit(struct table_contents *contents);
