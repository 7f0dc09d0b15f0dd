/* nettrace.h: the events of a nettrace stream of version 4, 5 or 6, in the order of the stream.
 *
 * The reader holds one block, the types of event, the threads, and the stacks since the last
 * sequence point. Events are in order of time only for each capturing thread. The reader is safe to
 * close while zeroed. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"
#include "eventpipe/blocks.h"
#include "eventpipe/rows.h"
#include "profile/shared/profile.h"

struct nettrace_header {
    int64_t start; /* in Unix nanoseconds */
    uint64_t start_ticks, ticks_per_second;
    unsigned pointer_size;
    uint32_t process_id;
};

/* A type of event, which lives as long as the reader. The runtime's own events have no names. */
struct event_type {
    const char *provider, *name;
    uint32_t id;
    uint64_t count;
    const void *memo; /* for the reader's user; NULL at first */
};

struct event_stack {
    size_t first, count; /* in the reader's `addresses`, newest first */
    uint64_t memo;       /* for the reader's user; zero at first */
};

/* One event, whose parts are borrowed until the next event or block. */
struct trace_event {
    const struct row *row;
    struct event_type *type;
    struct event_stack *stack; /* NULL if it has none */
    int64_t time;              /* nanoseconds from the start */
    uint64_t thread_id;
    uint32_t process_id;
    const char *thread_name;   /* or NULL */
    const struct label *label; /* or NULL */
};

struct nettrace {
    struct block_reader blocks;
    struct nettrace_header header;
    struct block block;
    VEC(struct event_type *) types; /* each once, however often it is described */
    VEC(uint64_t) addresses;
    uint64_t lost;      /* events, judged by the gaps in their sequence numbers */
    int64_t point_time; /* of the latest sequence point, in nanoseconds from the start */
    uint32_t highest_metadata_id;

    struct row_reader rows;
    double nanoseconds_per_tick;
    const char *problem; /* in the current block */
    struct arena arena;
    struct strmap types_by_key;
    struct intmap types_by_id, stacks_by_id, sequences;
    VEC(struct event_stack) stacks;
    struct rowset labels, threads; /* of version 6 */
    size_t removed_threads;
    bool has_forgotten_threads;
};

/* Reads the header, which is then the current block. Errors do not name the source. */
bool nettrace_open(struct nettrace *trace, struct byte_source source, struct error *err);
/* Moves to the next block, until one is BLOCK_END. Also reports damage found in the last one. */
bool nettrace_next_block(struct nettrace *trace, struct error *err);
/* False when the current block has no more events. */
bool nettrace_next_event(struct nettrace *trace, struct trace_event *out);
void nettrace_close(struct nettrace *trace);

static inline struct cursor event_payload(const struct trace_event *event)
{
    return cursor_at(event->row->payload, 0);
}

/* The event's process as the `space` of a profile_place. It stays below SPACE_TYPE and SPACE_TEXT.
 */
static inline uint32_t event_space(const struct trace_event *event)
{
    return event->process_id & INT32_MAX;
}
