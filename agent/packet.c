#include "agent/packet.h"

#include <stdlib.h>

#include "base/unicode.h"

static bool make_room(struct packet *packet, size_t size)
{
    if (!packet->failed && size > packet->capacity - packet->size) {
        size_t capacity = 2 * packet->size + size + 256;
        uint8_t *data = realloc(packet->data, capacity);
        packet->failed = !data;
        if (data)
            *packet = (struct packet){data, packet->size, capacity};
    }
    return !packet->failed;
}

void packet_add(struct packet *packet, const void *data, size_t size)
{
    if (size && make_room(packet, size)) {
        memcpy(packet->data + packet->size, data, size);
        packet->size += size;
    }
}

void packet_u8(struct packet *packet, uint64_t value)
{
    packet_add(packet, &value, 1);
}

void packet_u16(struct packet *packet, uint64_t value)
{
    packet_add(packet, &value, 2);
}

void packet_u32(struct packet *packet, uint64_t value)
{
    packet_add(packet, &value, 4);
}

void packet_u64(struct packet *packet, uint64_t value)
{
    packet_add(packet, &value, 8);
}

void packet_uleb(struct packet *packet, uint64_t value)
{
    if (!make_room(packet, 10))
        return;
    for (; value > 0x7f; value >>= 7)
        packet->data[packet->size++] = (uint8_t)(value | 0x80);
    packet->data[packet->size++] = (uint8_t)value;
}

void packet_text_part(struct packet *packet, const char *text, size_t length)
{
    if (make_room(packet, 2 * (length + 1)))
        packet->size += 2 * (utf16_from_utf8(text, length, packet->data + packet->size) + 1);
}

void packet_text(struct packet *packet, const char *text)
{
    packet_text_part(packet, text, strlen(text));
}

void packet_patch(struct packet *packet, size_t pos, uint64_t value, size_t size)
{
    if (!packet->failed)
        memcpy(packet->data + pos, &value, size);
}

void packet_clear(struct packet *packet)
{
    packet->size = 0;
    packet->failed = false;
}

void packet_deinit(struct packet *packet)
{
    free(packet->data);
    *packet = (struct packet){0};
}
