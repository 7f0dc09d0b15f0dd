/* summary.h: what a source of samples knows about its recording, besides the samples.
 *
 * The source owns the strings and the list. A zeroed summary describes a whole, unbiased recording
 * of time. */
#pragma once

#include "profile/shared/view.h"

enum { GENERATION_COUNT = 3 };

struct gc_summary {
    uint64_t collections[GENERATION_COUNT];
    uint64_t pauses;
    int64_t paused, longest_pause; /* nanoseconds */
};

enum allocation_sampling {
    ALLOCATIONS_RANDOM, /* every byte had the same chance, as a confidence interval presumes */
    ALLOCATIONS_BIASED, /* samples, but some objects had a better chance than their size gives */
    ALLOCATIONS_TICKS,  /* an event after each 100 KB or so, which names only the last object */
};

/* How often one type of event occurred. */
struct event_tally {
    const char *provider;
    const char *name; /* or "" */
    uint32_t id;
    uint64_t count;
};

struct profile_summary {
    uint32_t process_id;
    const char *os_name, *architecture; /* or NULL */
    uint64_t lost;                      /* events or samples that never arrived */
    bool is_cut_off;                    /* the recording lacks its end */

    bool omits_time; /* no clock was asked for, so it is no fault that there is no such sample */
    bool may_miss_running; /* the sampler may not have told running threads from waiting ones */
    enum allocation_sampling allocations;
    /* Why a view's figures may be off by more than chance, as a clause for the user; or NULL. */
    const char *biases[VIEW_COUNT];

    struct gc_summary gc;
    struct {
        const struct event_tally *items;
        size_t count;
    } events; /* the types that occurred */
};
