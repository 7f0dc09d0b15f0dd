/* blocks.h: splits a nettrace stream into its blocks, holding one at a time and never seeking.
 *
 * Versions 4 and 5 wrap each block in a FastSerialization object, and both call themselves 4.
 * Version 6 has a word of size and kind. See NetTraceFormat*.md in microsoft/perfview. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

enum { BLOCK_SIZE_LIMIT = 64 << 20 };

/* Numbered as in version 6. */
enum block_kind {
    BLOCK_END,
    BLOCK_TRACE,
    BLOCK_EVENTS,
    BLOCK_METADATA,
    BLOCK_SEQUENCE_POINT,
    BLOCK_STACKS,
    BLOCK_THREADS,
    BLOCK_REMOVED_THREADS,
    BLOCK_LABELS,
    BLOCK_UNKNOWN, /* or above */
};

struct byte_source {
    /* As read(2), but never interrupted. */
    ssize_t (*read)(void *context, void *out, size_t size);
    void *context;
};

/* Borrowed until the next one is read. */
struct block {
    enum block_kind kind;
    uint64_t stream_off;
    /* Of version 4, the object's tags and type; of version 6, the word. The first block's has the
     * start of the stream before it. */
    struct bytes opening;
    struct bytes content;
};

struct block_reader {
    struct byte_source source;
    unsigned version; /* 4 or 6 */
    bool is_cut_off;  /* the source ended before the stream did */
    struct buffer held;
    size_t pos;        /* in `held` */
    uint64_t held_off; /* in the stream */
    int read_error;
};

/* The first is BLOCK_TRACE, and the last is BLOCK_END, even where the stream is cut off. */
bool block_read(struct block_reader *reader, struct block *out, struct error *err);
void block_reader_deinit(struct block_reader *reader);

struct block_writer {
    unsigned version;
    uint64_t stream_off;
};

/* Appends a block as it is to be written next. One without an opening gets its own. */
void block_write(struct block_writer *writer, const struct block *block, struct buffer *out);
