/* writer.h: writes nettrace, for the agent's traces and for those that the tool writes again.
 *
 * It needs only the C library. A lack of memory shows in the `failed` of the sink written to. */
#pragma once

#include "eventpipe/format/events.h"
#include "eventpipe/format/layout.h"
#include "profile/shared/sink.h"

struct block_writer {
    unsigned version;    /* 4 or 6 */
    uint64_t stream_off; /* of the next block; version 4 aligns a block's content by it */
};

/* Appends the block as the next of the stream. A block without an opening is given one, except that
 * the BLOCK_TRACE of version 6 must bring its own. */
void block_write(struct block_writer *writer, const struct block *block, struct sink *out);

/* Gathers rows into the content of one block of version 4, which is one of version 6 too if no row
 * has an activity. A zeroed writer is empty. Release it by its `block`. */
struct row_writer {
    struct sink block;
    struct row last;
    uint64_t earliest, latest;
};

void row_write(struct row_writer *writer, const struct row *row);
/* Writes the gathered rows as a block of this kind, if there are any, and empties `rows`. */
void block_write_rows(struct block_writer *writer, enum block_kind kind, struct row_writer *rows,
                      struct sink *out);

/* What a trace's metadata says of one type of event. */
struct event_schema {
    uint32_t id, version;
    enum event_level level;
    uint64_t keywords;
    /* Both may be NULL for an event that readers know by its id. Each field is a letter for its
     * type (I for 32 bits, L for 64, S for a string) and its name, and ends in a space. */
    const char *name, *fields;
};

/* Appends the schema as version 4 and the runtime's EventPipe encode it. */
void event_schema_write(const struct event_schema *schema, struct sink *out);
/* Adds the row of a version 4 metadata block that gives `metadata_id` its meaning. */
void row_write_metadata(struct row_writer *writer, uint32_t metadata_id, const char *provider,
                        const struct event_schema *schema, uint64_t ticks);
