/* decoder.h: turns a trace's events into a profile's samples, and adds up its GC pauses.
 *
 * A stock runtime's sample weighs the time until its thread's next one, as in dotnet-trace. Those
 * of aotsym's agent carry their weights. The caller sets the first three fields and zeroes the
 * rest. */
#pragma once

#include "eventpipe/trace_names.h"
#include "profile/summary.h"

struct decoder {
    const struct nettrace *trace;
    struct trace_names *names;
    struct profile *profile;

    struct gc_summary gc;
    bool allocations_are_ticks;
    unsigned session_flags; /* of enum session_flag */
    bool has_cut_off_event;
    uint64_t lost_samples;

    struct rowset threads;
    int64_t rundown_time; /* of its first event, or zero */
    uint64_t suspending_thread;
    uint32_t generation;            /* of the profile's stacks */
    VEC(struct profile_place) seen; /* in order; made when the rundown begins */
    struct buffer text;
};

void decoder_take(struct decoder *decoder, const struct trace_event *event);
/* Adds each thread's last sample, and sets what the profile says of the whole trace. */
void decoder_finish(struct decoder *decoder);
/* Forgets the rows of a profile that has been cleared, to go on with the same trace. */
void decoder_restart(struct decoder *decoder);
void decoder_deinit(struct decoder *decoder);

/* Whether the trace lacks its last events: it stops short, or says that it once did. */
static inline bool decoder_is_cut_off(const struct decoder *decoder)
{
    return decoder->trace->blocks.is_cut_off || decoder->has_cut_off_event;
}

/* The runtime's allocation events, as far as the type's name. */
struct allocation_head {
    uint64_t bytes; /* of a tick: since the last one */
    uint64_t method_table;
    struct bytes type_name;
    bool is_named; /* NativeAOT writes "NULL" */
};

struct allocation_head allocation_head_read(const struct trace_event *event, unsigned pointer_size,
                                            struct cursor *c);
/* Where to look up frame `index` of an event's stack. */
uint64_t decoder_site(const struct decoder *decoder, const struct event_stack *stack, size_t index);
