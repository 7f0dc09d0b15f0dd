#include "agent/protocol.h"

#include <strings.h>

#include "base/unicode.h"

enum { NEWEST_COLLECT_VERSION = 5, FORMAT_NETTRACE = 1, SESSION_STREAMS = 0 };
enum { PROVIDER_NAME_SIZE = 256, ARGUMENTS_SIZE = 1024 };
enum { REPLY_SET = 0xff, REPLY_OK = 0, REPLY_ERROR = 0xff };

static bool has_magic(struct bytes start)
{
    size_t size = start.size < sizeof MESSAGE_MAGIC ? start.size : sizeof MESSAGE_MAGIC;
    return !size || memcmp(start.data, MESSAGE_MAGIC, size) == 0;
}

size_t message_size(struct bytes start)
{
    if (!has_magic(start))
        return start.size;
    struct cursor c = cursor_at(start, sizeof MESSAGE_MAGIC);
    size_t size = cursor_u16(&c);
    return size > MESSAGE_HEADER_SIZE ? size : MESSAGE_HEADER_SIZE;
}

static struct bytes read_units(struct cursor *c)
{
    return cursor_bytes(c, 2 * (uint64_t)cursor_u32(c));
}

static size_t read_text(struct cursor *c, char *out, size_t size)
{
    struct bytes units = read_units(c);
    return utf16_to_utf8(units.data, units.size / 2, out, size);
}

/* The records that a provider's list of event ids lets through. */
static uint32_t read_event_filter(struct cursor *c)
{
    bool lists_the_wanted = cursor_u8(c);
    uint32_t listed = 0;
    for (uint32_t count = cursor_u32(c); count && !c->failed; count--) {
        uint32_t id = cursor_u32(c);
        for (unsigned kind = 0; kind < OPTIONAL_RECORD_COUNT; kind++)
            listed |= (uint32_t)(record_types[kind].schema.id == id) << kind;
    }
    return lists_the_wanted ? listed : ~listed;
}

static void read_provider(struct cursor *c, unsigned version, struct ipc_command *command)
{
    struct request *request = &command->request;
    char name[PROVIDER_NAME_SIZE], arguments[ARGUMENTS_SIZE];
    uint64_t keywords = cursor_u64(c);
    uint32_t level = cursor_u32(c);
    c->failed |= !read_text(c, name, sizeof name);
    size_t length = read_text(c, arguments, sizeof arguments);
    uint32_t records = request_records_of(name, keywords, level);
    if (version >= 5)
        records &= read_event_filter(c);
    request->records |= records;
    if (records & 1U << RECORD_SAMPLE)
        request_read_arguments(request, (struct bytes){(const uint8_t *)arguments, length});
    command->wants_heap_snapshot |=
        !c->failed && keywords == KEYWORDS_HEAP_SNAPSHOT && strcasecmp(name, RUNTIME_PROVIDER) == 0;
}

static uint32_t read_collect(struct cursor *c, unsigned version, struct ipc_command *out)
{
    if (version >= 5 && cursor_u32(c) != SESSION_STREAMS)
        return ERROR_NOT_SUPPORTED;
    out->code = COMMAND_COLLECT_TRACING;
    out->buffer_megabytes = cursor_u32(c);
    bool is_nettrace = cursor_u32(c) == FORMAT_NETTRACE;
    cursor_take(c, version >= 4 ? 8 : version >= 2); /* the rundown, of which there is none */
    out->request.omits_stacks = version >= 3 && !cursor_u8(c);
    uint32_t provider_count = cursor_u32(c);
    for (uint32_t i = 0; i < provider_count && !c->failed; i++)
        read_provider(c, version, out);
    if (c->failed || !provider_count || !out->buffer_megabytes)
        return ERROR_BAD_ENCODING;
    return is_nettrace && !out->wants_heap_snapshot ? 0 : ERROR_NOT_SUPPORTED;
}

uint32_t ipc_command_parse(struct bytes message, struct ipc_command *out)
{
    struct cursor c = cursor_at(message, sizeof MESSAGE_MAGIC);
    *out = (struct ipc_command){0};
    if (!has_magic(message))
        return ERROR_BAD_MAGIC;
    if (cursor_u16(&c) != message.size)
        return ERROR_BAD_ENCODING;
    unsigned code = __builtin_bswap16(cursor_u16(&c)), version = code - COMMAND_COLLECT_TRACING + 1;
    cursor_u16(&c);
    if (version >= 1 && version <= NEWEST_COLLECT_VERSION)
        return read_collect(&c, version, out);

    switch (out->code = code) {
    case COMMAND_STOP_TRACING:
        out->session_id = cursor_u64(&c);
        break;
    case COMMAND_SET_VARIABLE:
        out->name = read_units(&c);
        out->value = read_units(&c);
        break;
    case COMMAND_PROCESS_INFO:
    case COMMAND_PROCESS_INFO_2:
    case COMMAND_PROCESS_INFO_3:
    case COMMAND_RESUME:
    case COMMAND_ENVIRONMENT:
        break;
    default:
        return ERROR_UNKNOWN_COMMAND;
    }
    return c.failed ? ERROR_BAD_ENCODING : 0;
}

static size_t add_reply_header(struct sink *out, unsigned id)
{
    size_t start = out->size;
    sink_add(out, MESSAGE_MAGIC, sizeof MESSAGE_MAGIC);
    sink_add(out, (uint8_t[]){0, 0, REPLY_SET, (uint8_t)id, 0, 0}, 6);
    return start;
}

size_t reply_begin(struct sink *out)
{
    return add_reply_header(out, REPLY_OK);
}

void reply_end(struct sink *out, size_t start)
{
    sink_patch(out, start + sizeof MESSAGE_MAGIC, out->size - start, 2);
}

void reply_error(struct sink *out, uint32_t error)
{
    size_t start = add_reply_header(out, REPLY_ERROR);
    sink_u32(out, error);
    reply_end(out, start);
}
