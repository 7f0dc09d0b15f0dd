/* rows.h: the rows of an event block, or of a version 4 metadata block, with their ids unresolved.
 */
#pragma once

#include "base/buffer.h"

struct row {
    uint32_t metadata_id, sequence, processor, stack_id, label_id;
    uint64_t thread, capture_thread; /* ids in version 4, and indexes in 6 */
    uint64_t ticks;
    uint8_t activities[2][16]; /* of version 4: its own, and the related one */
    bool is_sorted;
    struct bytes payload;
};

struct row_reader {
    struct cursor cursor; /* failed if the block is damaged */
    unsigned version;
    bool is_compressed;
    struct row row;
};

void row_reader_init(struct row_reader *reader, unsigned version, struct bytes block);
/* Moves `reader->row` on. False at the end. */
bool row_read(struct row_reader *reader);

/* Makes a block of version 4, which is one of version 6 too if no row has an activity. A zeroed one
 * is empty. */
struct row_writer {
    struct buffer block;
    struct row last;
    uint64_t earliest, latest;
};

void row_write(struct row_writer *writer, const struct row *row);
/* The block's content, valid until the next row, which begins another. */
struct bytes row_writer_take(struct row_writer *writer);
