/* chains.h: all pending async methods, linked into chains by who awaits whom, and equal chains
 * counted together. Safe to release while zeroed. */
#pragma once

#include "inspect/heap/tasks.h"

#define NO_LINK UINT32_MAX

struct chain_link {
    uint64_t box;
    struct async_call call;
    uint32_t next;           /* the first that awaits it, or NO_LINK */
    uint32_t awaited;        /* one that it awaits, or NO_LINK */
    bool is_continued;       /* it is the `next` of another */
    bool has_blocked_thread; /* waiting for it */
};

struct chains {
    VEC(struct chain_link) links; /* by their boxes' addresses, then innermost first */
};

/* Links the boxes, which are in order of address and may have ended. The target must be stopped. */
void chains_read(struct tasks *tasks, const uint64_t *boxes, size_t count, struct chains *out);
void chains_print(const struct chains *chains, size_t top, struct buffer *out);
void chains_deinit(struct chains *chains);
