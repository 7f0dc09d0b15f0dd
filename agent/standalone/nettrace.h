/* nettrace.h: writes a stream in version 4 of the format (NetTraceFormat_v5.md in PerfView).
 *
 * Records gather in a batch. Sealing turns that into a stack block, an event block and a sequence
 * point, so a reader never has to keep more. The caller supplies the locking. */
#pragma once

#include "agent/records.h"

enum { STACK_INDEX_SIZE = 1024 };

/* The fields of the last event's header, which the next leaves out where they repeat. */
struct event_header {
    uint32_t metadata_id, sequence, stack_id, payload_size;
    uint64_t thread_id, time_ns;
};

struct batch {
    struct packet stacks, events;
    uint32_t stack_count;
    struct {
        uint32_t id, pos;
    } stack_index[STACK_INDEX_SIZE]; /* by hash; a collision costs a repeated stack */
    struct event_header last;
    uint64_t first_ns;
};

struct chunk {
    struct chunk *next;
    struct packet bytes;
};

struct nettrace {
    struct batch batch;
    uint32_t sequence; /* of the last record, written or dropped */
    uint64_t last_ns, offset;
    /* Sealed, and not yet taken. */
    struct chunk *first, **end;
    size_t queued_size, size_limit;
};

/* Queues the header and the metadata. It must not be moved afterwards. False without memory. */
bool nettrace_open(struct nettrace *trace, size_t size_limit);
/* False if the queue is full. The reader then finds a gap in the sequence numbers. */
bool nettrace_write(struct nettrace *trace, const struct record *record);
void nettrace_seal(struct nettrace *trace);
void nettrace_finish(struct nettrace *trace);
/* The next bytes of the stream, for the caller to release. False if there are none. */
bool nettrace_take(struct nettrace *trace, struct packet *out);
/* Safe while zeroed. */
void nettrace_close(struct nettrace *trace);
