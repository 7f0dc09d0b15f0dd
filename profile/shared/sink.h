/* sink.h: where a format's bytes go. A zeroed sink gathers them on the heap.
 *
 * Unlike base/buffer.h it survives running out of memory: failure sticks, and later writes do
 * nothing, so check `failed` once at the end. */
#pragma once

#include "base/cursor.h"

struct sink {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
    /* If set, this function is handed the bytes whenever many have gathered, and by sink_flush. */
    bool (*drain)(void *context, struct bytes bytes);
    void *context;
};

void sink_add(struct sink *sink, const void *data, size_t size);
/* These four write the low bytes of `value`, little-endian. */
void sink_u8(struct sink *sink, uint64_t value);
void sink_u16(struct sink *sink, uint64_t value);
void sink_u32(struct sink *sink, uint64_t value);
void sink_u64(struct sink *sink, uint64_t value);
/* Overwrites `size` bytes that were added at `pos`. The sink must have no `drain`. */
void sink_patch(struct sink *sink, size_t pos, uint64_t value, size_t size);
/* These two write UTF-8 text as UTF-16, with a terminating zero. */
void sink_utf16(struct sink *sink, const char *text);
void sink_utf16_part(struct sink *sink, const char *text, size_t length);
/* Writes the text as it is, without its terminating zero. */
void sink_text(struct sink *sink, const char *text);
void sink_decimal(struct sink *sink, uint64_t value);
/* Writes an unsigned LEB128 number, which protobuf calls a varint. */
void sink_varint(struct sink *sink, uint64_t value);
void sink_hex(struct sink *sink, struct bytes bytes);
/* Formats numbers and short constants: the result is cut at 255 bytes. */
void sink_printf(struct sink *sink, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Writes valid UTF-8 as the inside of a JSON string, which is safe in an HTML script element
 * too. */
void sink_json_text(struct sink *sink, const char *text);
/* Writes what sink_json_text does, between quotes. */
void sink_json_string(struct sink *sink, const char *text);
/* Hands the gathered bytes to `drain`, if that is set. False if anything was lost. */
bool sink_flush(struct sink *sink);
/* Forgets the bytes and any failure, and keeps the memory. */
void sink_clear(struct sink *sink);
void sink_deinit(struct sink *sink);

static inline struct bytes sink_bytes(const struct sink *sink)
{
    return (struct bytes){sink->data, sink->size};
}
