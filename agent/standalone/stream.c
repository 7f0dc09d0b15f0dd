#include "agent/standalone/stream.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/clock.h"

enum { BATCH_SIZE = 64 << 10 };
/* The format numbers events by the thread that wrote them. Here they are one series. */
enum { CAPTURE_THREAD = 1 };
#define NO_PROCESSOR UINT32_MAX

/* Each trace may queue the first. Beyond it they share the second, so clients that stall take
 * little from the program, and leave enough to one that keeps up. */
enum { OWN_QUEUE_SIZE = 1 << 20, SHARED_QUEUE_SIZE = 32 << 20 };
static atomic_size_t queued_by_all;

/* A stack block begins with the id of its first stack, and their count. */
enum { FIRST_STACK_ID = 1, STACK_COUNT_POS = 4 };

/* Blocks on their way into the queue. They are written with a copy of the stream's writer, so that
 * those after them are still aligned if these are lost for lack of memory. */
struct pending_chunk {
    struct block_writer blocks;
    struct sink bytes;
};

static void add_block(struct pending_chunk *out, enum block_kind kind, const void *content,
                      size_t size)
{
    block_write(&out->blocks, &(struct block){kind, .content = {content, size}}, &out->bytes);
}

static void add_sequence_point(const struct trace_stream *trace, struct pending_chunk *out)
{
    struct __attribute__((packed)) {
        uint64_t time_ns;
        uint32_t thread_count;
        uint64_t thread;
        uint32_t sequence;
    } point = {trace->last_ns, 1, CAPTURE_THREAD, trace->sequence};
    add_block(out, BLOCK_SEQUENCE_POINT, &point, sizeof point);
}

/* Takes over the bytes of `pending`. */
static bool enqueue(struct trace_stream *trace, struct pending_chunk *pending)
{
    struct stream_chunk *chunk = pending->bytes.failed ? NULL : malloc(sizeof *chunk);
    if (!chunk) {
        sink_deinit(&pending->bytes);
        return false;
    }
    *chunk = (struct stream_chunk){NULL, pending->bytes};
    *trace->end = chunk;
    trace->end = &chunk->next;
    trace->blocks = pending->blocks;
    trace->queued_size += chunk->bytes.capacity;
    queued_by_all += chunk->bytes.capacity;
    return true;
}

static void add_trace_object(const struct trace_stream *trace, struct pending_chunk *out)
{
    struct timespec now;
    struct tm utc = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    gmtime_r(&now.tv_sec, &utc);
    struct {
        int16_t year, month, weekday, day, hour, minute, second, millisecond;
        uint64_t start_ticks, ticks_per_second;
        uint32_t pointer_size, process_id, processor_count, sampling_interval_ns;
    } object = {
        .year = (int16_t)(utc.tm_year + 1900),
        .month = (int16_t)(utc.tm_mon + 1),
        .weekday = (int16_t)utc.tm_wday,
        .day = (int16_t)utc.tm_mday,
        .hour = (int16_t)utc.tm_hour,
        .minute = (int16_t)utc.tm_min,
        .second = (int16_t)utc.tm_sec,
        .millisecond = (int16_t)(now.tv_nsec / (long)MILLISECOND),
        .start_ticks = trace->last_ns,
        .ticks_per_second = SECOND,
        .pointer_size = sizeof(void *),
        .process_id = (uint32_t)getpid(),
        .processor_count = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN),
        .sampling_interval_ns = DEFAULT_INTERVAL_NS,
    };
    add_block(out, BLOCK_TRACE, &object, sizeof object);
}

static uint32_t metadata_id_of(enum record_kind kind)
{
    return kind + 1;
}

static void add_metadata(const struct trace_stream *trace, struct pending_chunk *out)
{
    struct row_writer rows = {0};
    for (enum record_kind kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        const struct event_record_type *type = &record_types[kind];
        row_write_metadata(&rows, metadata_id_of(kind), provider_names[type->provider],
                           &type->schema, trace->last_ns);
    }
    block_write_rows(&out->blocks, BLOCK_METADATA, &rows, &out->bytes);
    sink_deinit(&rows.block);
}

bool stream_open(struct trace_stream *trace, size_t size_limit)
{
    struct pending_chunk out = {{.version = 4}};
    *trace = (struct trace_stream){
        .last_ns = clock_now(), .end = &trace->first, .size_limit = size_limit};
    add_trace_object(trace, &out);
    add_metadata(trace, &out);
    return enqueue(trace, &out);
}

static uint32_t intern_stack(struct stream_batch *batch, const uint64_t *frames, size_t count)
{
    if (!batch->stack_count) {
        sink_u32(&batch->stacks, FIRST_STACK_ID);
        sink_u32(&batch->stacks, 0); /* the count, which sealing fills in */
    }
    uint64_t hash = 0;
    uint32_t size = (uint32_t)(count * sizeof *frames);
    for (size_t i = 0; i < count; i++)
        hash = (hash + frames[i]) * UINT64_C(0x9e3779b97f4a7c15);
    __auto_type entry = &batch->stack_index[(hash >> 40) % STACK_INDEX_SIZE];
    struct cursor known = cursor_at(sink_bytes(&batch->stacks), entry->pos);
    const uint8_t *same = cursor_u32(&known) == size ? cursor_take(&known, size) : NULL;
    if (!entry->id || !same || memcmp(same, frames, size) != 0) {
        entry->id = ++batch->stack_count;
        entry->pos = (uint32_t)batch->stacks.size;
        sink_u32(&batch->stacks, size);
        sink_add(&batch->stacks, frames, size);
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
bool stream_write(struct trace_stream *trace, const struct event_record *record)
{
    struct stream_batch *batch = &trace->batch;
    if (batch->stacks.size + batch->events.block.size >= BATCH_SIZE)
        stream_seal(trace);
    trace->sequence++;
    if (is_full(trace))
        return false;

    if (record->time_ns > trace->last_ns)
        trace->last_ns = record->time_ns;
    struct row row = {.metadata_id = metadata_id_of(record->kind),
                      .sequence = trace->sequence,
                      .processor = NO_PROCESSOR,
                      .thread = record->thread_id,
                      .capture_thread = CAPTURE_THREAD,
                      .ticks = trace->last_ns,
                      .is_sorted = true,
                      .payload = record->payload};
    if (record->frame_count)
        row.stack_id = intern_stack(batch, record->frames, record->frame_count);
    row_write(&batch->events, &row);
    return !batch->events.block.failed;
}

void stream_seal(struct trace_stream *trace)
{
    struct stream_batch *batch = &trace->batch;
    struct pending_chunk out = {trace->blocks};
    if (!batch->events.block.size && !batch->events.block.failed)
        return;
    out.bytes.failed = batch->stacks.failed;
    if (batch->stack_count) {
        sink_patch(&batch->stacks, STACK_COUNT_POS, batch->stack_count, 4);
        add_block(&out, BLOCK_STACKS, batch->stacks.data, batch->stacks.size);
    }
    block_write_rows(&out.blocks, BLOCK_EVENTS, &batch->events, &out.bytes);
    add_sequence_point(trace, &out);
    enqueue(trace, &out);

    sink_clear(&batch->stacks);
    batch->stack_count = 0;
    memset(batch->stack_index, 0, sizeof batch->stack_index);
}

void stream_finish(struct trace_stream *trace)
{
    stream_seal(trace);
    struct pending_chunk out = {trace->blocks};
    trace->last_ns = clock_now();
    add_sequence_point(trace,
                       &out); /* which counts the last drops, and tells when the trace ends */
    add_block(&out, BLOCK_END, NULL, 0);
    enqueue(trace, &out);
}

bool stream_take(struct trace_stream *trace, struct sink *out)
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
    for (struct sink bytes; stream_take(trace, &bytes);)
        sink_deinit(&bytes);
    sink_deinit(&trace->batch.stacks);
    sink_deinit(&trace->batch.events.block);
}
