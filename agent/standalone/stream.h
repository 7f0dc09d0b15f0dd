/* stream.h: the nettrace stream of one session, queued until its client takes it.
 *
 * Records gather in a batch. Sealing turns that into a stack block, an event block and a sequence
 * point, so a reader never has to keep more. The caller supplies the locking. */
#pragma once

#include "agent/records.h"

enum { STACK_INDEX_SIZE = 1024 };

struct stream_batch {
    struct row_writer events;
    struct sink stacks; /* the content of a stack block */
    uint32_t stack_count;
    struct {
        uint32_t id, pos;
    } stack_index[STACK_INDEX_SIZE]; /* by hash; a collision costs a repeated stack */
};

struct stream_chunk {
    struct stream_chunk *next;
    struct sink bytes;
};

struct trace_stream {
    struct stream_batch batch;
    uint32_t sequence; /* of the last record, written or dropped */
    uint64_t last_ns;
    struct block_writer blocks; /* as of the end of the queue */
    /* The chunks that are sealed, and not yet taken. */
    struct stream_chunk *first, **end;
    size_t queued_size, size_limit;
};

/* Queues the header and the metadata. The stream must not be moved afterwards. False without
 * memory. */
bool stream_open(struct trace_stream *trace, size_t size_limit);
/* Adds a record, or returns false if the queue is full. The reader then finds a gap in the sequence
 * numbers. */
bool stream_write(struct trace_stream *trace, const struct event_record *record);
/* Moves the batch into the queue. */
void stream_seal(struct trace_stream *trace);
/* Seals the batch, and queues the end of the stream. */
void stream_finish(struct trace_stream *trace);
/* Gives the next bytes of the stream, for the caller to release. False if there are none. */
bool stream_take(struct trace_stream *trace, struct sink *out);
/* A zeroed stream is safe to close. */
void stream_close(struct trace_stream *trace);
