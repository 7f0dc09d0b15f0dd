/* named_streams.h: a Windows PDB's information stream, with its table from names to streams.
 *
 * The format is in microsoft/pdb-rs, docs/pdb/pdbi_stream.md. The bytes are borrowed. Safe to
 * deinit while zeroed. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "base/vec.h"

enum { INFORMATION_STREAM = 1 };

struct named_stream {
    const char *name;
    uint32_t name_off, stream;
};

struct named_streams {
    struct bytes identity; /* version, signature, age and GUID */
    struct bytes names, features;
    VEC(struct named_stream) entries;
    struct strmap by_name;
};

/* False if the stream is damaged. */
bool named_streams_read(struct named_streams *table, struct bytes stream);
void named_streams_deinit(struct named_streams *table);

/* The number of the stream of this name; else zero, which no named stream has. */
uint32_t named_streams_find(const struct named_streams *table, const char *name);
/* Appends the whole stream as it is with one more name. */
void named_streams_write_with(const struct named_streams *table, const char *name, uint32_t stream,
                              struct buffer *out);

uint32_t named_streams_hash(const char *name);
