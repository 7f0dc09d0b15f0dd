#include "agent/recorder.h"

#include "agent/hooks/allocations.h"

enum { EXCEPTION_IS_CLS_COMPLIANT = 0x10, LONGEST_MESSAGE = 4096 };

static bool write_payload(struct recorder *recorder, struct event_record *record)
{
    record->payload = sink_bytes(&recorder->payload);
    bool ok = !recorder->payload.failed && recorder->write(recorder, record);
    sink_clear(&recorder->payload);
    return ok;
}

bool recorder_write_note(struct recorder *recorder, enum record_kind kind)
{
    return write_payload(recorder, &(struct event_record){kind, .thread_id = NO_THREAD});
}

size_t frames_shorten(const uint64_t *frames, size_t count, size_t limit, uint64_t *out)
{
    size_t kept = count < limit ? count : limit;
    if (kept)
        memcpy(out, frames, kept * sizeof *out);
    if (count > limit)
        out[limit - 1] = FRAME_TOO_DEEP;
    return kept;
}

static void add_sample(struct sink *out, const struct event *event)
{
    bool is_idle = event->kind == EVENT_IDLE;
    sink_u32(out, is_idle || event->sample.is_waiting ? SAMPLE_WAITING : SAMPLE_RUNNING);
    sink_u32(out, event->kind == EVENT_WALL_SAMPLE ? SAMPLE_CLOCK_WALL : SAMPLE_CLOCK_CPU);
    sink_u64(out, is_idle ? 0 : event->sample.weight_ns);
}

static void add_type(struct sink *out, uint64_t method_table)
{
    char name[NAME_SIZE_LIMIT];
    sink_u64(out, method_table);
    sink_utf16_part(out, name, aotsym_type_name(method_table, name));
}

static void add_allocation_sampled(struct sink *out, const struct event *event)
{
    sink_u32(out, event->allocation.heap);
    sink_u16(out, CLR_INSTANCE);
    add_type(out, event->allocation.method_table);
    sink_u64(out, event->allocation.address);
    sink_u64(out, event->allocation.size);
    sink_u64(out, event->allocation.sampled_offset);
}

static void add_allocation_tick(struct sink *out, const struct event *event)
{
    uint64_t amount = (uint64_t)allocation_weight(event->allocation.size);
    sink_u32(out, amount < UINT32_MAX ? amount : UINT32_MAX);
    sink_u32(out, event->allocation.heap);
    sink_u16(out, CLR_INSTANCE);
    sink_u64(out, amount);
    add_type(out, event->allocation.method_table);
    sink_u32(out, 0); /* the heap's index */
    sink_u64(out, event->allocation.address);
    sink_u64(out, event->allocation.size);
}

static void add_exception(struct sink *out, const struct event *event)
{
    size_t length = 0;
    while (length < event->exception.message_length && length < LONGEST_MESSAGE &&
           event->exception.message[length])
        length++;
    sink_utf16(out, event->exception.type_name);
    sink_add(out, event->exception.message, 2 * length);
    sink_u16(out, 0);
    sink_u64(out, event->frame_count ? event->frames[0] : 0);
    sink_u32(out, event->exception.hresult);
    sink_u16(out, EXCEPTION_IS_CLS_COMPLIANT);
    sink_u16(out, CLR_INSTANCE);
}

static void add_contention(struct sink *out, const struct event *event)
{
    double duration_ns = (double)event->contention_ns;
    sink_u8(out, 0); /* a managed lock */
    sink_u16(out, CLR_INSTANCE);
    if (event->kind == EVENT_CONTENTION_STOP)
        sink_add(out, &duration_ns, sizeof duration_ns);
}

static void add_collection(struct sink *out, const struct event *event)
{
    enum runtime_event id = event->gc.id;
    if (id == RUNTIME_SUSPEND_BEGIN)
        sink_u32(out, event->gc.reason);
    if (id == RUNTIME_SUSPEND_BEGIN || id == RUNTIME_GC_START || id == RUNTIME_GC_END)
        sink_u32(out, event->gc.count);
    if (id == RUNTIME_GC_START || id == RUNTIME_GC_END)
        sink_u32(out, event->gc.generation);
    if (id == RUNTIME_GC_START) {
        sink_u32(out, event->gc.reason);
        sink_u32(out, event->gc.type);
    }
    sink_u16(out, CLR_INSTANCE);
    if (id == RUNTIME_GC_START)
        sink_u64(out, 0); /* the client's sequence number */
}

static void (*const payload_writers[OPTIONAL_RECORD_COUNT])(struct sink *, const struct event *) = {
    [RECORD_SAMPLE] = add_sample,
    [RECORD_GC_START... RECORD_RESTART_END] = add_collection,
    [RECORD_ALLOCATION_TICK] = add_allocation_tick,
    [RECORD_ALLOCATION_SAMPLED] = add_allocation_sampled,
    [RECORD_EXCEPTION] = add_exception,
    [RECORD_CONTENTION_START... RECORD_CONTENTION_STOP] = add_contention,
};

static enum record_kind kind_of(const struct recorder *recorder, const struct event *event)
{
    enum record_kind kind = RECORD_GC_START;
    switch (event->kind) {
    case EVENT_ALLOCATION:
        return request_has(&recorder->request, RECORD_ALLOCATION_SAMPLED)
                   ? RECORD_ALLOCATION_SAMPLED
                   : RECORD_ALLOCATION_TICK;
    case EVENT_EXCEPTION:
        return RECORD_EXCEPTION;
    case EVENT_CONTENTION_START:
        return RECORD_CONTENTION_START;
    case EVENT_CONTENTION_STOP:
        return RECORD_CONTENTION_STOP;
    case EVENT_GC:
        while (kind < RECORD_RESTART_END && record_types[kind].schema.id != event->gc.id)
            kind++;
        return kind;
    default:
        return RECORD_SAMPLE;
    }
}

static size_t frames_of(const struct recorder *recorder, const struct event *event,
                        enum record_kind kind, uint64_t *out)
{
    if (event->kind == EVENT_IDLE) {
        *out = FRAME_IDLE;
        return 1;
    }
    bool has_stack = kind == RECORD_SAMPLE ||
                     (kind != RECORD_CONTENTION_STOP && !recorder->request.omits_stacks);
    return has_stack ? frames_shorten(event->frames, event->frame_count, recorder->frame_limit, out)
                     : 0;
}

static void receive(struct subscriber *subscriber, const struct event *event)
{
    struct recorder *recorder = (struct recorder *)subscriber;
    if (event->kind == EVENT_LOST) {
        sink_u64(&recorder->payload, event->lost_count);
        recorder_write_note(recorder, RECORD_SAMPLES_LOST);
        return;
    }
    enum record_kind kind = kind_of(recorder, event);
    if (!request_has(&recorder->request, kind) ||
        (recorder->is_runtimes && event->is_known_to_runtime))
        return;

    uint64_t frames[FRAME_LIMIT];
    struct event_record record = {kind, event->time_ns, event->thread_id, frames,
                                  frames_of(recorder, event, kind, frames)};
    metadata_emit_for_event(recorder, event->thread_id, event->thread_name, frames,
                            record.frame_count);
    payload_writers[kind](&recorder->payload, event);
    write_payload(recorder, &record);
}

static unsigned want_if(const struct request *request, enum record_kind first,
                        enum record_kind last, unsigned want)
{
    for (enum record_kind kind = first; kind <= last; kind++)
        if (request_has(request, kind))
            return want;
    return 0;
}

void recorder_init(struct recorder *recorder)
{
    const struct request *request = &recorder->request;
    uint64_t interval_ns = request_has(request, RECORD_SAMPLE) ? request_interval(request) : 0;
    unsigned wants =
        want_if(request, RECORD_GC_START, RECORD_RESTART_END, WANT_GC) |
        want_if(request, RECORD_ALLOCATION_TICK, RECORD_ALLOCATION_SAMPLED, WANT_ALLOCATIONS) |
        want_if(request, RECORD_EXCEPTION, RECORD_EXCEPTION, WANT_EXCEPTIONS) |
        want_if(request, RECORD_CONTENTION_START, RECORD_CONTENTION_STOP, WANT_CONTENTION);
    recorder->subscriber =
        (struct subscriber){request->samples_cpu ? interval_ns : 0,
                            request->omits_wall ? 0 : interval_ns, wants, receive};
}

void recorder_deinit(struct recorder *recorder)
{
    sink_deinit(&recorder->payload);
    emitted_metadata_deinit(&recorder->emitted);
}
