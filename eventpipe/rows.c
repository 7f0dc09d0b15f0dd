#include "eventpipe/rows.h"

void row_reader_init(struct row_reader *reader, unsigned version, struct bytes block)
{
    struct cursor header = cursor_at(block, 0);
    size_t header_size = cursor_u16(&header);
    *reader = (struct row_reader){cursor_at(block, header_size), version,
                                  cursor_u16(&header) & ROWS_ARE_COMPRESSED};
    reader->cursor.failed |= header_size < ROWS_HEADER_SIZE;
}

static void read_guid(struct cursor *c, uint8_t out[ACTIVITY_ID_SIZE])
{
    const uint8_t *guid = cursor_take(c, ACTIVITY_ID_SIZE);
    if (guid)
        memcpy(out, guid, ACTIVITY_ID_SIZE);
}

static void read_compressed(struct cursor *c, unsigned version, struct row *row)
{
    unsigned flags = cursor_u8(c);
    if (flags & ROW_HAS_METADATA)
        row->metadata_id = (uint32_t)cursor_uleb(c);
    if (flags & ROW_HAS_CAPTURE) {
        row->sequence += (uint32_t)cursor_uleb(c);
        row->capture_thread = cursor_uleb(c);
        row->processor = (uint32_t)cursor_uleb(c);
    }
    row->sequence += row->metadata_id || version >= 6;
    if (flags & ROW_HAS_THREAD)
        row->thread = cursor_uleb(c);
    if (flags & ROW_HAS_STACK)
        row->stack_id = (uint32_t)cursor_uleb(c);
    row->ticks += cursor_uleb(c);
    if (flags & ROW_HAS_ACTIVITY && version >= 6)
        row->label_id = (uint32_t)cursor_uleb(c);
    if (flags & ROW_HAS_ACTIVITY && version < 6)
        read_guid(c, row->activities[0]);
    if (flags & ROW_HAS_RELATED_ACTIVITY && version < 6)
        read_guid(c, row->activities[1]);
    row->is_sorted = flags & ROW_IS_SORTED;
    row->payload = cursor_bytes(c, flags & ROW_HAS_SIZE ? cursor_uleb(c) : row->payload.size);
}

static void read_plain(struct cursor *c, unsigned version, struct row *row)
{
    cursor_u32(c); /* the row's size, which the rest implies */
    uint32_t id = cursor_u32(c);
    row->metadata_id = id & INT32_MAX;
    row->is_sorted = id >> 31;
    row->sequence = cursor_u32(c);
    row->thread = cursor_u64(c);
    row->capture_thread = cursor_u64(c);
    row->processor = cursor_u32(c);
    row->stack_id = cursor_u32(c);
    row->ticks = cursor_u64(c);
    if (version >= 6) {
        row->label_id = cursor_u32(c);
    } else {
        read_guid(c, row->activities[0]);
        read_guid(c, row->activities[1]);
    }
    row->payload = cursor_bytes(c, cursor_u32(c));
    if (version < 6 && cursor_left(c))
        cursor_take(c, -c->pos & 3);
}

bool row_read(struct row_reader *reader)
{
    if (!cursor_left(&reader->cursor))
        return false;
    if (reader->is_compressed)
        read_compressed(&reader->cursor, reader->version, &reader->row);
    else
        read_plain(&reader->cursor, reader->version, &reader->row);
    return !reader->cursor.failed;
}
