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

struct stream_batch {
    struct packet stacks, events;
    uint32_t stack_count;
    struct {
        uint32_t id, pos;
    } stack_index[STACK_INDEX_SIZE]; /* by hash; a collision costs a repeated stack */
    struct event_header last;
    uint64_t first_ns;
};

struct stream_chunk {
    struct stream_chunk *next;
    struct packet bytes;
};

struct trace_stream {
    struct stream_batch batch;
    uint32_t sequence; /* of the last record, written or dropped */
    uint64_t last_ns, offset;
    /* Sealed, and not yet taken. */
    struct stream_chunk *first, **end;
    size_t queued_size, size_limit;
};

/* Queues the header and the metadata. It must not be moved afterwards. False without memory. */
bool stream_open(struct trace_stream *trace, size_t size_limit);
/* False if the queue is full. The reader then finds a gap in the sequence numbers. */
bool stream_write(struct trace_stream *trace, const struct record *record);
void stream_seal(struct trace_stream *trace);
void stream_finish(struct trace_stream *trace);
/* The next bytes of the stream, for the caller to release. False if there are none. */
bool stream_take(struct trace_stream *trace, struct packet *out);
/* Safe while zeroed. */
void stream_close(struct trace_stream *trace);
