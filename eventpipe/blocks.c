#include "eventpipe/blocks.h"

#include <errno.h>
#include <inttypes.h>

/* In any other FastSerialization file: after three tags, two versions and the name's size. */
enum { FIRST_TYPE_NAME_OFF = sizeof SERIALIZATION_MAGIC - 1 + 15 };
enum { READ_SIZE = 1 << 17, TYPE_NAME_LIMIT = 256, TRACE_OBJECT_SIZE = 48 };

/* A cursor over bytes [start, start + size) of the block being read, failed if the source ends. */
static struct cursor look(struct block_reader *r, size_t start, size_t size)
{
    while (r->held.size - r->pos < start + size && !r->is_cut_off) {
        if (r->pos) {
            memmove(r->held.data, r->held.data + r->pos, r->held.size -= r->pos);
            r->held_off += r->pos;
            r->pos = 0;
        }
        buffer_reserve(&r->held, READ_SIZE);
        ssize_t got = r->source.read(r->source.context, r->held.data + r->held.size, READ_SIZE);
        r->read_error = got < 0 ? errno : 0;
        r->is_cut_off = got <= 0;
        r->held.size += got > 0 ? (size_t)got : 0;
    }
    struct cursor c = cursor_at(buffer_bytes(&r->held), r->pos + start);
    return cursor_sub(&c, size);
}

static bool has_at(struct block_reader *r, size_t start, const char *text, size_t size)
{
    bool was_cut_off = r->is_cut_off;
    struct cursor c = look(r, start, size);
    r->is_cut_off = was_cut_off || r->read_error;
    return !c.failed && c.data && memcmp(c.data + c.pos, text, size) == 0;
}

#define HAS_AT(r, start, literal) has_at(r, start, literal, sizeof(literal) - 1)

/* Sets the version, and gives the size of what precedes the first block. */
static bool read_start(struct block_reader *r, size_t *size, struct error *err)
{
    if (HAS_AT(r, 0, NETTRACE_MAGIC SERIALIZATION_MAGIC)) {
        r->version = 4;
        *size = sizeof(NETTRACE_MAGIC SERIALIZATION_MAGIC) - 1;
        return true;
    }
    if (HAS_AT(r, 0, NETTRACE_MAGIC "\0\0\0\0")) {
        struct cursor c = look(r, sizeof NETTRACE_MAGIC - 1 + 4, 8);
        r->version = cursor_u32(&c);
        *size = c.end - r->pos;
        return r->version == 6 || c.failed ||
               fail(err, ERR_UNSUPPORTED, "is nettrace version %u; aotsym reads 4, 5 and 6",
                    r->version);
    }
    if (r->read_error)
        return fail(err, ERR_IO, "%s", strerror(r->read_error));
    if (HAS_AT(r, 0, SERIALIZATION_MAGIC) && HAS_AT(r, FIRST_TYPE_NAME_OFF, "GCHeapDump"))
        return fail(err, ERR_UNSUPPORTED,
                    "is a heap dump, not a trace; `dotnet-gcdump report` reads it");
    if (HAS_AT(r, 0, SERIALIZATION_MAGIC))
        return fail(err, ERR_UNSUPPORTED,
                    "is in the netperf format of .NET Core 2; aotsym reads only nettrace");
    if (HAS_AT(r, 0, "PK\3\4") || HAS_AT(r, 0, "\x1f\x8b"))
        return fail(err, ERR_UNSUPPORTED, "is compressed; unpack it, or pipe it to `-`");
    if (HAS_AT(r, 0, NETTRACE_MAGIC))
        return fail(err, ERR_MALFORMED, "the nettrace header is damaged or cut off");
    return fail(err, ERR_MALFORMED, r->held.size ? "is not a nettrace file" : "is empty");
}

/* Where a block's parts lie, counted from its start. */
struct framing {
    enum block_kind kind;
    size_t opening_size, content_start, content_size, size;
};

static enum block_kind kind_named(struct bytes name)
{
    for (enum block_kind kind = BLOCK_TRACE; kind < BLOCK_UNKNOWN; kind++) {
        const char *type = block_type_name(kind);
        if (type && name.size == strlen(type) && !memcmp(name.data, type, name.size))
            return kind;
    }
    return BLOCK_UNKNOWN;
}

/* Returns NULL, or what is wrong. The result means nothing if the stream is cut off. */
static const char *frame_object(struct block_reader *r, size_t start, struct framing *out)
{
    struct cursor c = look(r, start, 1);
    if (cursor_u8(&c) == TAG_NULL) {
        *out = (struct framing){BLOCK_END, .size = start + 1};
        return NULL;
    }
    c = look(r, start, 15);
    if (cursor_uint(&c, 3) != (TAG_BEGIN | TAG_BEGIN << 8 | TAG_NULL << 16))
        return "no block begins here";
    cursor_u32(&c);
    uint32_t reader_version = cursor_u32(&c), name_size = cursor_u32(&c);
    if (name_size > TYPE_NAME_LIMIT)
        return "a block's name is too long";

    c = look(r, start + 15, name_size + 1 + 4);
    out->kind = kind_named(cursor_bytes(&c, name_size));
    out->opening_size = out->content_start = start + 15 + name_size + 1;
    if (cursor_u8(&c) != TAG_END)
        return "a block's type does not end";
    if (out->kind != BLOCK_UNKNOWN &&
        reader_version > (out->kind == BLOCK_TRACE ? 5 : BLOCK_OBJECT_VERSION))
        return "a block is of a version that aotsym does not know";
    out->content_size = out->kind == BLOCK_TRACE ? TRACE_OBJECT_SIZE : cursor_u32(&c);
    if (out->content_size > BLOCK_SIZE_LIMIT)
        return "a block is larger than 64 MiB";
    if (out->kind != BLOCK_TRACE)
        out->content_start += 4 + (-(r->held_off + r->pos + out->content_start) & 3);
    out->size = out->content_start + out->content_size + 1;
    c = look(r, out->size - 1, 1);
    return cursor_u8(&c) == TAG_END ? NULL : "a block does not end where its size says";
}

static void frame_version_6(struct block_reader *r, size_t start, struct framing *out)
{
    struct cursor c = look(r, start, 4);
    out->content_size = cursor_uint(&c, 3);
    out->kind = cursor_u8(&c);
    out->opening_size = out->content_start = start + 4;
    out->size = out->content_start + out->content_size;
    look(r, 0, out->size);
}

bool block_read(struct block_reader *reader, struct block *out, struct error *err)
{
    size_t start = 0;
    bool is_first = !reader->version;
    if (is_first && !read_start(reader, &start, err))
        return false;

    struct framing framing = {0};
    const char *problem = NULL;
    if (reader->version == 4)
        problem = frame_object(reader, start, &framing);
    else
        frame_version_6(reader, start, &framing);
    *out = (struct block){.stream_off = reader->held_off + reader->pos};
    if (reader->read_error)
        return fail(err, ERR_IO, "%s", strerror(reader->read_error));
    if (reader->is_cut_off)
        return !is_first || fail(err, ERR_MALFORMED, "is cut off within its header");
    if (!problem && is_first != (framing.kind == BLOCK_TRACE))
        problem = "the trace's header is out of place";
    if (problem)
        return fail(err, ERR_MALFORMED, "at byte %" PRIu64 ", %s", out->stream_off, problem);

    const uint8_t *first = reader->held.data + reader->pos;
    out->kind = framing.kind;
    out->opening = (struct bytes){first, framing.opening_size};
    out->content = (struct bytes){first + framing.content_start, framing.content_size};
    reader->pos += framing.size;
    return true;
}

void block_reader_deinit(struct block_reader *reader)
{
    buffer_deinit(&reader->held);
}
