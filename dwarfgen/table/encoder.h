/* encoder.h: turns what a name table is to say into its bytes. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
#include "dwarfgen/code/helper_rules.h"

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

/* What has an address is in order of it, below 4 GiB, and does not overlap. Text is borrowed. */
struct table_contents {
    uint32_t facts[FACT_COUNT];
    VEC(struct table_code) code;
    VEC(struct table_type) types;
    VEC(struct table_assembly) assemblies;
    frame_rules_list frames;
    VEC(struct table_line) lines;
    VEC(const char *) files;
};

void table_encode(const struct table_contents *contents, struct buffer *names,
                  struct buffer *lines);
void table_contents_deinit(struct table_contents *contents);
