/* blocks.h: splits a nettrace stream into its blocks, holding one at a time and never seeking. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"
#include "eventpipe/format/layout.h"

enum { BLOCK_SIZE_LIMIT = 64 << 20 };

struct byte_source {
    /* As read(2), but never interrupted. */
    ssize_t (*read)(void *context, void *out, size_t size);
    void *context;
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

/* Reads the next block, which is borrowed until the one after it is read. The first is BLOCK_TRACE,
 * and the last is BLOCK_END, even where the stream is cut off. */
bool block_read(struct block_reader *reader, struct block *out, struct error *err);
void block_reader_deinit(struct block_reader *reader);
