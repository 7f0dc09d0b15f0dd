#include "eventpipe/rows.h"

/* A compressed row begins with these. What it leaves out is as in the row before. */
enum {
    HAS_METADATA = 1,
    HAS_CAPTURE = 2,
    HAS_THREAD = 4,
    HAS_STACK = 8,
    HAS_ACTIVITY = 16, /* in version 6, a label list */
    HAS_RELATED_ACTIVITY = 32,
    IS_SORTED = 64,
    HAS_SIZE = 128,
};

enum { BLOCK_HEADER_SIZE = 20, BLOCK_IS_COMPRESSED = 1, GUID_SIZE = 16 };

void row_reader_init(struct row_reader *reader, unsigned version, struct bytes block)
{
    struct cursor header = cursor_at(block, 0);
    size_t header_size = cursor_u16(&header);
    *reader = (struct row_reader){cursor_at(block, header_size), version,
                                  cursor_u16(&header) & BLOCK_IS_COMPRESSED};
    reader->cursor.failed |= header_size < BLOCK_HEADER_SIZE;
}

static void read_guid(struct cursor *c, uint8_t out[GUID_SIZE])
{
    const uint8_t *guid = cursor_take(c, GUID_SIZE);
    if (guid)
        memcpy(out, guid, GUID_SIZE);
}

static void read_compressed(struct cursor *c, unsigned version, struct row *row)
{
    unsigned flags = cursor_u8(c);
    if (flags & HAS_METADATA)
        row->metadata_id = (uint32_t)cursor_uleb(c);
    if (flags & HAS_CAPTURE) {
        row->sequence += (uint32_t)cursor_uleb(c);
        row->capture_thread = cursor_uleb(c);
        row->processor = (uint32_t)cursor_uleb(c);
    }
    row->sequence += row->metadata_id || version >= 6;
    if (flags & HAS_THREAD)
        row->thread = cursor_uleb(c);
    if (flags & HAS_STACK)
        row->stack_id = (uint32_t)cursor_uleb(c);
    row->ticks += cursor_uleb(c);
    if (flags & HAS_ACTIVITY && version >= 6)
        row->label_id = (uint32_t)cursor_uleb(c);
    if (flags & HAS_ACTIVITY && version < 6)
        read_guid(c, row->activities[0]);
    if (flags & HAS_RELATED_ACTIVITY && version < 6)
        read_guid(c, row->activities[1]);
    row->is_sorted = flags & IS_SORTED;
    row->payload = cursor_bytes(c, flags & HAS_SIZE ? cursor_uleb(c) : row->payload.size);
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

static unsigned flags_of(const struct row *row, const struct row *last)
{
    bool follows = row->sequence == last->sequence + (row->metadata_id != 0) &&
                   row->capture_thread == last->capture_thread && row->processor == last->processor;
    return (row->metadata_id != last->metadata_id ? HAS_METADATA : 0) |
           (follows ? 0 : HAS_CAPTURE) | (row->thread != last->thread ? HAS_THREAD : 0) |
           (row->stack_id != last->stack_id ? HAS_STACK : 0) |
           (memcmp(row->activities[0], last->activities[0], GUID_SIZE) ? HAS_ACTIVITY : 0) |
           (memcmp(row->activities[1], last->activities[1], GUID_SIZE) ? HAS_RELATED_ACTIVITY : 0) |
           (row->is_sorted ? IS_SORTED : 0) |
           (row->payload.size != last->payload.size ? HAS_SIZE : 0);
}

void row_write(struct row_writer *writer, const struct row *row)
{
    struct buffer *out = &writer->block;
    if (!out->size) {
        buffer_extend(out, BLOCK_HEADER_SIZE);
        *writer = (struct row_writer){*out, .earliest = row->ticks, .latest = row->ticks};
    }
    const struct row *last = &writer->last;
    unsigned flags = flags_of(row, last);
    buffer_u8(out, flags);
    if (flags & HAS_METADATA)
        buffer_uleb(out, row->metadata_id);
    if (flags & HAS_CAPTURE) {
        buffer_uleb(out, row->sequence - last->sequence - (row->metadata_id != 0));
        buffer_uleb(out, row->capture_thread);
        buffer_uleb(out, row->processor);
    }
    if (flags & HAS_THREAD)
        buffer_uleb(out, row->thread);
    if (flags & HAS_STACK)
        buffer_uleb(out, row->stack_id);
    buffer_uleb(out, row->ticks - last->ticks);
    buffer_add(out, row->activities[0], flags & HAS_ACTIVITY ? GUID_SIZE : 0);
    buffer_add(out, row->activities[1], flags & HAS_RELATED_ACTIVITY ? GUID_SIZE : 0);
    if (flags & HAS_SIZE)
        buffer_uleb(out, row->payload.size);
    buffer_add(out, row->payload.data, row->payload.size);

    writer->last = *row;
    writer->earliest = row->ticks < writer->earliest ? row->ticks : writer->earliest;
    writer->latest = row->ticks > writer->latest ? row->ticks : writer->latest;
}

struct bytes row_writer_take(struct row_writer *writer)
{
    struct bytes content = buffer_bytes(&writer->block);
    writer->block.size = 0;
    if (content.size) { /* into the room that was left for it */
        buffer_u16(&writer->block, BLOCK_HEADER_SIZE);
        buffer_u16(&writer->block, BLOCK_IS_COMPRESSED);
        buffer_u64(&writer->block, writer->earliest);
        buffer_u64(&writer->block, writer->latest);
    }
    writer->block.size = 0;
    return content;
}
