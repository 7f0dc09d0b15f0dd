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
    /* If set, it is handed the bytes whenever many have gathered, and by sink_flush. */
    bool (*drain)(void *context, struct bytes bytes);
    void *context;
};

void sink_add(struct sink *sink, const void *data, size_t size);
void sink_text(struct sink *sink, const char *text);
void sink_decimal(struct sink *sink, uint64_t value);
void sink_varint(struct sink *sink, uint64_t value);
void sink_hex(struct sink *sink, struct bytes bytes);
/* For numbers and short constants: the result is cut at 255 bytes. */
void sink_printf(struct sink *sink, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Valid UTF-8 as the inside of a JSON string, which is safe in an HTML script element too. */
void sink_json_text(struct sink *sink, const char *text);
/* The same with its quotes. */
void sink_json_string(struct sink *sink, const char *text);
/* False if anything was lost. */
bool sink_flush(struct sink *sink);
void sink_deinit(struct sink *sink);

static inline struct bytes sink_bytes(const struct sink *sink)
{
    return (struct bytes){sink->data, sink->size};
}
