/* serializer.h: the FastSerialization stream of PerfView's libraries, in which a .gcdump is
 * written.
 *
 * Numbers are little-endian, and go straight into the buffer. */
#pragma once

#include "base/buffer.h"

void serializer_begin(struct buffer *out);
/* `position` is that of the end of `out` in the file. */
void serializer_end(struct buffer *out, uint64_t position);

void serializer_begin_object(struct buffer *out, const char *class, uint32_t version,
                             uint32_t oldest_reader);
void serializer_end_object(struct buffer *out);
void serializer_null(struct buffer *out);

/* `text` is UTF-8, or NULL. */
void serializer_string(struct buffer *out, const char *text);
/* Fields that a reader may lack carry a tag. */
void serializer_tagged_bool(struct buffer *out, bool value);
void serializer_tagged_string(struct buffer *out, const char *text);

/* A graph's numbers: seven bits a byte, the highest first, with a sign. */
void serializer_compressed(struct buffer *out, int32_t value);
