#include "eventpipe/format/writer.h"

enum { CONTENT_ALIGNMENT = 4, VERSION_6_KIND_SHIFT = 24 };
/* Values of System.TypeCode. */
enum { TYPE_CODE_UINT32 = 10, TYPE_CODE_UINT64 = 12, TYPE_CODE_STRING = 18 };

/* A sink that drains forgets how much it was given, so the writer counts. */
static void put(struct block_writer *writer, const void *data, size_t size, struct sink *out)
{
    sink_add(out, data, size);
    writer->stream_off += size;
}

static void put_uint(struct block_writer *writer, uint64_t value, size_t size, struct sink *out)
{
    put(writer, &value, size, out);
}

static void open_object(struct block_writer *writer, enum block_kind kind, struct sink *out)
{
    static const char stream_start[] = NETTRACE_MAGIC SERIALIZATION_MAGIC;
    const char *type = block_type_name(kind);
    uint32_t version = kind == BLOCK_TRACE ? TRACE_OBJECT_VERSION : BLOCK_OBJECT_VERSION;
    if (kind == BLOCK_TRACE)
        put(writer, stream_start, sizeof stream_start - 1, out);
    put(writer, (uint8_t[]){TAG_BEGIN, TAG_BEGIN, TAG_NULL}, 3, out);
    put_uint(writer, version, 4, out);
    put_uint(writer, version, 4, out); /* the oldest reader */
    put_uint(writer, strlen(type), 4, out);
    put(writer, type, strlen(type), out);
    put_uint(writer, TAG_END, 1, out);
}

static void write_version_4(struct block_writer *writer, const struct block *block,
                            struct sink *out)
{
    if (block->kind == BLOCK_END) {
        put_uint(writer, TAG_NULL, 1, out);
        return;
    }
    if (block->opening.size)
        put(writer, block->opening.data, block->opening.size, out);
    else
        open_object(writer, block->kind, out);
    if (block->kind != BLOCK_TRACE) {
        put_uint(writer, block->content.size, 4, out);
        put_uint(writer, 0, -writer->stream_off % CONTENT_ALIGNMENT, out);
    }
    put(writer, block->content.data, block->content.size, out);
    put_uint(writer, TAG_END, 1, out);
}

static void write_version_6(struct block_writer *writer, const struct block *block,
                            struct sink *out)
{
    if (block->opening.size)
        put(writer, block->opening.data, block->opening.size, out);
    else
        put_uint(writer, block->content.size | (uint32_t)block->kind << VERSION_6_KIND_SHIFT, 4,
                 out);
    put(writer, block->content.data, block->content.size, out);
}

void block_write(struct block_writer *writer, const struct block *block, struct sink *out)
{
    if (writer->version == 4)
        write_version_4(writer, block, out);
    else
        write_version_6(writer, block, out);
}

/* A reader counts each event's sequence number up by itself, but not that of a metadata row. */
static uint32_t expected_sequence(const struct row *row, const struct row *last)
{
    return last->sequence + (row->metadata_id ? 1 : 0);
}

static unsigned flags_of(const struct row *row, const struct row *last)
{
    unsigned flags = row->is_sorted ? ROW_IS_SORTED : 0;
    if (row->metadata_id != last->metadata_id)
        flags |= ROW_HAS_METADATA;
    if (row->sequence != expected_sequence(row, last) ||
        row->capture_thread != last->capture_thread || row->processor != last->processor)
        flags |= ROW_HAS_CAPTURE;
    if (row->thread != last->thread)
        flags |= ROW_HAS_THREAD;
    if (row->stack_id != last->stack_id)
        flags |= ROW_HAS_STACK;
    if (memcmp(row->activities[0], last->activities[0], ACTIVITY_ID_SIZE) != 0)
        flags |= ROW_HAS_ACTIVITY;
    if (memcmp(row->activities[1], last->activities[1], ACTIVITY_ID_SIZE) != 0)
        flags |= ROW_HAS_RELATED_ACTIVITY;
    if (row->payload.size != last->payload.size)
        flags |= ROW_HAS_SIZE;
    return flags;
}

void row_write(struct row_writer *writer, const struct row *row)
{
    struct sink *out = &writer->block;
    if (!out->size) {
        sink_add(out, (uint8_t[ROWS_HEADER_SIZE]){0}, ROWS_HEADER_SIZE); /* filled in at the end */
        *writer = (struct row_writer){*out, .earliest = row->ticks, .latest = row->ticks};
    }
    const struct row *last = &writer->last;
    unsigned flags = flags_of(row, last);
    sink_u8(out, flags);
    if (flags & ROW_HAS_METADATA)
        sink_varint(out, row->metadata_id);
    if (flags & ROW_HAS_CAPTURE) {
        sink_varint(out, row->sequence - expected_sequence(row, last));
        sink_varint(out, row->capture_thread);
        sink_varint(out, row->processor);
    }
    if (flags & ROW_HAS_THREAD)
        sink_varint(out, row->thread);
    if (flags & ROW_HAS_STACK)
        sink_varint(out, row->stack_id);
    sink_varint(out, row->ticks - last->ticks);
    if (flags & ROW_HAS_ACTIVITY)
        sink_add(out, row->activities[0], ACTIVITY_ID_SIZE);
    if (flags & ROW_HAS_RELATED_ACTIVITY)
        sink_add(out, row->activities[1], ACTIVITY_ID_SIZE);
    if (flags & ROW_HAS_SIZE)
        sink_varint(out, row->payload.size);
    sink_add(out, row->payload.data, row->payload.size);

    writer->last = *row;
    if (row->ticks < writer->earliest)
        writer->earliest = row->ticks;
    if (row->ticks > writer->latest)
        writer->latest = row->ticks;
}

void block_write_rows(struct block_writer *writer, enum block_kind kind, struct row_writer *rows,
                      struct sink *out)
{
    struct sink *content = &rows->block;
    if (content->failed) {
        out->failed = true;
    } else if (content->size) {
        sink_patch(content, 0, ROWS_HEADER_SIZE, 2);
        sink_patch(content, 2, ROWS_ARE_COMPRESSED, 2);
        sink_patch(content, 4, rows->earliest, 8);
        sink_patch(content, 12, rows->latest, 8);
        block_write(writer, &(struct block){kind, .content = sink_bytes(content)}, out);
    }
    sink_clear(content);
}

static uint32_t type_code_of(char letter)
{
    switch (letter) {
    case 'I':
        return TYPE_CODE_UINT32;
    case 'L':
        return TYPE_CODE_UINT64;
    default:
        return TYPE_CODE_STRING;
    }
}

void event_schema_write(const struct event_schema *schema, struct sink *out)
{
    sink_u32(out, schema->id);
    sink_utf16(out, schema->name ? schema->name : "");
    sink_u64(out, schema->keywords);
    sink_u32(out, schema->version);
    sink_u32(out, schema->level);
    size_t count_pos = out->size, count = 0;
    sink_u32(out, 0);
    for (const char *field = schema->fields; field && *field; field = strchr(field, ' ') + 1) {
        sink_u32(out, type_code_of(*field));
        sink_utf16_part(out, field + 1, strcspn(field + 1, " "));
        count++;
    }
    sink_patch(out, count_pos, count, 4);
}

void row_write_metadata(struct row_writer *writer, uint32_t metadata_id, const char *provider,
                        const struct event_schema *schema, uint64_t ticks)
{
    struct sink payload = {0};
    sink_u32(&payload, metadata_id);
    sink_utf16(&payload, provider);
    event_schema_write(schema, &payload);
    row_write(writer,
              &(struct row){.ticks = ticks, .is_sorted = true, .payload = sink_bytes(&payload)});
    writer->block.failed |= payload.failed;
    sink_deinit(&payload);
}
