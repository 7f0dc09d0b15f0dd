/* findings.h: what one verification found.
 *
 * The struct has a fixed size and no pointers, so a child process can fill it in shared memory.
 * All text in it but the paths is printable UTF-8. A zeroed one is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "verifier/rules.h"

enum { EXAMPLE_LIMIT = 100, ASSEMBLY_LIMIT = 2048, PATH_LIMIT = 4096 };

struct example {
    char subject[512]; /* the method, variable, type or section */
    char detail[256];
    uint64_t vaddr;     /* 0 if the finding has no address */
    uint64_t entry_off; /* in .debug_info; 0 if it concerns no entry */
};

struct tally {
    uint64_t count;
    /* The first `own_count` examples are about the user's own code. */
    size_t example_count, own_count;
    struct example examples[EXAMPLE_LIMIT];
};

struct coverage {
    char assembly[256];
    uint64_t methods, with_name, with_lines, with_variables, with_source;
};

struct findings {
    char binary_path[PATH_LIMIT], debug_path[PATH_LIMIT];
    bool managed, repaired; /* made by the NativeAOT compiler; stamped by `aotsym fix` */
    bool recorded;          /* `fix` had the JIT's record */
    struct tally tallies[RULE_COUNT];
    struct coverage total;
    size_t assembly_count;
    struct coverage assemblies[ASSEMBLY_LIMIT]; /* those with most methods lacking lines first */
};

/* Adds the tallies of `later`, as if they had been counted after those of `findings`. */
void findings_merge(struct findings *findings, const struct findings *later);

/* Counts a finding. Returns the example to fill in, its subject set, or NULL if there are enough.
 */
struct example *findings_add(struct findings *findings, enum rule_id rule, const char *subject,
                             bool is_own);
