/* packet.h: growable bytes, written little-endian. A zeroed packet is empty.
 *
 * Unlike base/buffer.h it outlives a lack of memory: failure sticks, and writes then do nothing. */
#pragma once

#include "base/cursor.h"

struct packet {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
};

void packet_add(struct packet *packet, const void *data, size_t size);
void packet_u8(struct packet *packet, uint64_t value);
void packet_u16(struct packet *packet, uint64_t value);
void packet_u32(struct packet *packet, uint64_t value);
void packet_u64(struct packet *packet, uint64_t value);
void packet_uleb(struct packet *packet, uint64_t value);
/* UTF-8 as UTF-16, with a terminating zero. */
void packet_text(struct packet *packet, const char *text);
void packet_text_part(struct packet *packet, const char *text, size_t length);
/* Overwrites `size` bytes that were added before. */
void packet_patch(struct packet *packet, size_t pos, uint64_t value, size_t size);
void packet_clear(struct packet *packet);
void packet_deinit(struct packet *packet);

static inline struct bytes packet_bytes(const struct packet *packet)
{
    return (struct bytes){packet->data, packet->size};
}
