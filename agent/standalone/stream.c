#include "agent/standalone/stream.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/clock.h"

enum { TAG_NULL = 1, TAG_BEGIN = 5, TAG_END = 6 };
enum { TRACE_VERSION = 4, BLOCK_VERSION = 2, BLOCK_HEADER_SIZE = 20, HEADERS_ARE_COMPRESSED = 1 };
enum {
    HAS_METADATA_ID = 1,
    HAS_SEQUENCE = 2,
    HAS_THREAD = 4,
    HAS_STACK = 8,
    IS_SORTED = 64,
    HAS_PAYLOAD_SIZE = 128,
};

enum { BATCH_SIZE = 64 << 10 };
/* The format numbers events by the thread that wrote them. Here they are one series. */
enum { CAPTURE_THREAD = 1 };
#define NO_PROCESSOR UINT32_MAX

/* Each trace may queue the first. Beyond it they share the second, so clients that stall take
 * little from the program, and leave enough to one that keeps up. */
enum { OWN_QUEUE_SIZE = 1 << 20, SHARED_QUEUE_SIZE = 32 << 20 };
static atomic_size_t queued_by_all;

static void add_counted(struct packet *out, const char *text)
{
    packet_u32(out, strlen(text));
    packet_add(out, text, strlen(text));
}

static void begin_object(struct packet *out, const char *type, uint32_t version)
{
    packet_add(out, (uint8_t[]){TAG_BEGIN, TAG_BEGIN, TAG_NULL}, 3);
    packet_u32(out, version);
    packet_u32(out, version); /* the oldest reader */
    add_counted(out, type);
    packet_u8(out, TAG_END);
}

static void add_block(const struct trace_stream *trace, struct packet *out, const char *type,
                      const void *head, size_t head_size, const struct packet *body)
{
    begin_object(out, type, BLOCK_VERSION);
    packet_u32(out, head_size + body->size);
    packet_add(out, "\0\0\0", -(trace->offset + out->size) & 3);
    packet_add(out, head, head_size);
    packet_add(out, body->data, body->size);
    packet_u8(out, TAG_END);
    out->failed |= body->failed;
}

static void add_event_block(const struct trace_stream *trace, struct packet *out, const char *type,
                            uint64_t first_ns, const struct packet *events)
{
    struct __attribute__((packed)) {
        uint16_t size, flags;
        uint64_t first_ns, last_ns;
    } head = {BLOCK_HEADER_SIZE, HEADERS_ARE_COMPRESSED, first_ns, trace->last_ns};
    add_block(trace, out, type, &head, sizeof head, events);
}

static void add_sequence_point(const struct trace_stream *trace, struct packet *out)
{
    struct __attribute__((packed)) {
        uint64_t time_ns;
        uint32_t thread_count;
        uint64_t thread;
        uint32_t sequence;
    } point = {trace->last_ns, 1, CAPTURE_THREAD, trace->sequence};
    add_block(trace, out, "SPBlock", &point, sizeof point, &(struct packet){0});
}

/* Takes over `bytes`. */
static bool enqueue(struct trace_stream *trace, struct packet *bytes)
{
    struct stream_chunk *chunk = bytes->failed ? NULL : malloc(sizeof *chunk);
    if (!chunk) {
        packet_deinit(bytes);
        return false;
    }
    *chunk = (struct stream_chunk){NULL, *bytes};
    *trace->end = chunk;
    trace->end = &chunk->next;
    trace->offset += bytes->size;
    trace->queued_size += bytes->capacity;
    queued_by_all += bytes->capacity;
    return true;
}

static void add_event(struct packet *out, struct event_header *last, struct event_header header,
                      struct bytes payload)
{
    bool is_next = header.sequence == last->sequence + 1 && last->sequence;
    header.payload_size = (uint32_t)payload.size;
    unsigned flags = IS_SORTED | HAS_METADATA_ID * (header.metadata_id != last->metadata_id) |
                     HAS_SEQUENCE * (header.metadata_id && !is_next) |
                     HAS_THREAD * (header.thread_id != last->thread_id) |
                     HAS_STACK * (header.stack_id != last->stack_id) |
                     HAS_PAYLOAD_SIZE * (header.payload_size != last->payload_size);
    packet_u8(out, flags);
    if (flags & HAS_METADATA_ID)
        packet_uleb(out, header.metadata_id);
    if (flags & HAS_SEQUENCE) {
        packet_uleb(out, (uint32_t)(header.sequence - last->sequence - 1));
        packet_uleb(out, CAPTURE_THREAD);
        packet_uleb(out, NO_PROCESSOR);
    }
    if (flags & HAS_THREAD)
        packet_uleb(out, header.thread_id);
    if (flags & HAS_STACK)
        packet_uleb(out, header.stack_id);
    packet_uleb(out, header.time_ns - last->time_ns);
    if (flags & HAS_PAYLOAD_SIZE)
        packet_uleb(out, header.payload_size);
    packet_add(out, payload.data, payload.size);
    *last = header;
}

static void add_trace_object(const struct trace_stream *trace, struct packet *out)
{
    struct timespec now;
    struct tm utc = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    gmtime_r(&now.tv_sec, &utc);
    int16_t date[] = {(int16_t)(utc.tm_year + 1900), (int16_t)(utc.tm_mon + 1),
                      (int16_t)utc.tm_wday,          (int16_t)utc.tm_mday,
                      (int16_t)utc.tm_hour,          (int16_t)utc.tm_min,
                      (int16_t)utc.tm_sec,           (int16_t)(now.tv_nsec / (long)MILLISECOND)};
    begin_object(out, "Trace", TRACE_VERSION);
    packet_add(out, date, sizeof date);
    packet_u64(out, trace->last_ns);
    packet_u64(out, SECOND); /* the clock's frequency */
    packet_u32(out, sizeof(void *));
    packet_u32(out, (uint64_t)getpid());
    packet_u32(out, (uint64_t)sysconf(_SC_NPROCESSORS_ONLN));
    packet_u32(out, DEFAULT_INTERVAL_NS);
    packet_u8(out, TAG_END);
}

static uint32_t metadata_id_of(enum record_kind kind)
{
    return kind + 1;
}

static void add_metadata(const struct trace_stream *trace, struct packet *out)
{
    struct packet events = {0}, payload = {0};
    struct event_header last = {0};
    for (enum record_kind kind = 0; kind < RECORD_KIND_COUNT && !events.failed; kind++) {
        packet_clear(&payload);
        packet_u32(&payload, metadata_id_of(kind));
        packet_text(&payload, provider_names[record_types[kind].provider]);
        record_type_describe(&record_types[kind], &payload);
        add_event(&events, &last, (struct event_header){.time_ns = trace->last_ns},
                  packet_bytes(&payload));
        events.failed |= payload.failed;
    }
    add_event_block(trace, out, "MetadataBlock", trace->last_ns, &events);
    packet_deinit(&events);
    packet_deinit(&payload);
}

bool stream_open(struct trace_stream *trace, size_t size_limit)
{
    struct packet out = {0};
    *trace = (struct trace_stream){
        .last_ns = clock_now(), .end = &trace->first, .size_limit = size_limit};
    packet_add(&out, "Nettrace", 8);
    add_counted(&out, "!FastSerialization.1");
    add_trace_object(trace, &out);
    add_metadata(trace, &out);
    return enqueue(trace, &out);
}

static uint32_t intern_stack(struct stream_batch *batch, const uint64_t *frames, size_t count)
{
    uint64_t hash = 0;
    uint32_t size = (uint32_t)(count * sizeof *frames);
    for (size_t i = 0; i < count; i++)
        hash = (hash + frames[i]) * UINT64_C(0x9e3779b97f4a7c15);
    __auto_type entry = &batch->stack_index[(hash >> 40) % STACK_INDEX_SIZE];
    struct cursor known = cursor_at(packet_bytes(&batch->stacks), entry->pos);
    const uint8_t *same = cursor_u32(&known) == size ? cursor_take(&known, size) : NULL;
    if (!entry->id || !same || memcmp(same, frames, size) != 0) {
        entry->id = ++batch->stack_count;
        entry->pos = (uint32_t)batch->stacks.size;
        packet_u32(&batch->stacks, size);
        packet_add(&batch->stacks, frames, size);
    }
    return entry->id;
}

static bool is_full(const struct trace_stream *trace)
{
    return trace->queued_size >= trace->size_limit ||
           (trace->queued_size >= OWN_QUEUE_SIZE && queued_by_all >= SHARED_QUEUE_SIZE);
}

/* A sample reaches us late, and then takes the time of the event before it: readers that work live
 * wait for events that are marked as sorted. */
bool stream_write(struct trace_stream *trace, const struct record *record)
{
    struct stream_batch *batch = &trace->batch;
    if (batch->stacks.size + batch->events.size >= BATCH_SIZE)
        stream_seal(trace);
    trace->sequence++;
    if (is_full(trace))
        return false;

    if (record->time_ns > trace->last_ns)
        trace->last_ns = record->time_ns;
    if (!batch->events.size)
        batch->first_ns = trace->last_ns;
    struct event_header header = {metadata_id_of(record->kind), trace->sequence,
                                  .thread_id = record->thread_id, .time_ns = trace->last_ns};
    if (record->frame_count)
        header.stack_id = intern_stack(batch, record->frames, record->frame_count);
    add_event(&batch->events, &batch->last, header, record->payload);
    return !batch->events.failed;
}

void stream_seal(struct trace_stream *trace)
{
    struct stream_batch *batch = &trace->batch;
    struct packet out = {0};
    if (!batch->events.size && !batch->events.failed)
        return;
    uint32_t stack_ids[] = {1, batch->stack_count};
    if (batch->stack_count)
        add_block(trace, &out, "StackBlock", stack_ids, sizeof stack_ids, &batch->stacks);
    add_event_block(trace, &out, "EventBlock", batch->first_ns, &batch->events);
    add_sequence_point(trace, &out);
    enqueue(trace, &out);

    packet_clear(&batch->stacks);
    packet_clear(&batch->events);
    *batch = (struct stream_batch){batch->stacks, batch->events};
}

void stream_finish(struct trace_stream *trace)
{
    struct packet out = {0};
    stream_seal(trace);
    add_sequence_point(trace, &out); /* which counts the last drops */
    packet_u8(&out, TAG_NULL);
    enqueue(trace, &out);
}

bool stream_take(struct trace_stream *trace, struct packet *out)
{
    struct stream_chunk *chunk = trace->first;
    if (!chunk)
        return false;
    trace->first = chunk->next;
    if (!trace->first)
        trace->end = &trace->first;
    trace->queued_size -= chunk->bytes.capacity;
    queued_by_all -= chunk->bytes.capacity;
    *out = chunk->bytes;
    free(chunk);
    return true;
}

void stream_close(struct trace_stream *trace)
{
    for (struct packet bytes; stream_take(trace, &bytes);)
        packet_deinit(&bytes);
    packet_deinit(&trace->batch.stacks);
    packet_deinit(&trace->batch.events);
}
