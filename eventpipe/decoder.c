#include "eventpipe/decoder.h"

#include "base/search.h"
#include "base/text.h"
#include "base/utf16.h"
#include "profile/estimate.h"
#include "profile/rowsets.h"
#include "profile/shared/timeline.h"

#define STOCK_PERIOD (NANOSECONDS_PER_SECOND / 1000)

/* What has begun on a thread, and ends with a later event. */
struct thread_state {
    uint64_t id;
    uint32_t row; /* in the profile */
    bool has_sample, is_contending, is_suspending;
    struct sample sample, contention;
    int64_t suspended_at;
};

static struct thread_state *thread_of(struct decoder *d, uint64_t id)
{
    struct thread_state *thread = rowset_need_row(&d->threads, &id, sizeof id, sizeof *thread);
    if (!thread->row) { /* named now too, because names are not kept for ever */
        thread->row = profile_thread(d->profile, id);
        uint32_t name = profile_string(d->profile, trace_names_thread(d->names, id));
        if (!thread->row)
            memory_exhausted();
        ((struct profile_thread *)rowset_row(&d->profile->threads, thread->row))->name = name;
    }
    return thread;
}

uint64_t decoder_site(const struct decoder *decoder, const struct event_stack *stack, size_t index)
{
    uint64_t address = decoder->trace->addresses.items[stack->first + index];
    return index && !decoder->names->is_from_agent ? address - 1 : address;
}

static uint32_t stack_of(struct decoder *d, const struct trace_event *event)
{
    struct event_stack *stack = event->stack;
    if (!stack)
        return 0;
    /* Processes may share a stack, whose addresses then mean something else in each. */
    uint32_t space = event_space(event), row = (uint32_t)stack->memo;
    if (row && stack->memo >> 32 == d->generation && space == d->trace->header.process_id)
        return row;

    uint64_t sites[STACK_DEPTH_LIMIT];
    size_t count = stack->count < STACK_DEPTH_LIMIT ? stack->count : STACK_DEPTH_LIMIT;
    for (size_t i = 0; i < count; i++)
        sites[i] = decoder_site(d, stack, i);
    row = profile_stack(d->profile, space, sites, count);
    if (space == d->trace->header.process_id)
        stack->memo = (uint64_t)d->generation << 32 | row;
    return row;
}

static struct sample sample_of(struct decoder *d, const struct trace_event *event,
                               enum sample_kind kind)
{
    struct sample sample = {kind, thread_of(d, event->thread_id)->row, .time = event->time};
    sample.stack = stack_of(d, event);
    sample.label = d->profile->keeps_labels ? profile_label(d->profile, event->label) : 0;
    sample.amount.samples = 1;
    if (!sample.stack && !sample_kind_has_type(kind))
        sample.stack = profile_push_text(d->profile, 0, "[no stack]");
    return sample;
}

/* The agent never samples the threads that tracing needs, but a machine-wide trace has them. */
static bool is_tracing_thread(const char *name)
{
    return name && text_after(name, ".NET EventPipe");
}

static void add_weighted(struct decoder *d, const struct trace_event *event, enum sample_kind kind,
                         double weight)
{
    if (d->profile->timeline_views &&
        (!timeline_takes(d->profile, kind) ||
         is_tracing_thread(trace_names_thread(d->names, event->thread_id))))
        return;
    struct sample sample = sample_of(d, event, kind);
    sample.amount.value = weight;
    profile_record(d->profile, &sample);
}

static void take_sample(struct decoder *d, const struct trace_event *event, struct cursor *c)
{
    bool is_waiting = cursor_u32(c) != SAMPLE_RUNNING;
    enum sample_kind kind = is_waiting || d->profile->has_cpu_clock ? KIND_WALL : KIND_RUNNING;
    uint32_t clock = cursor_u32(c);
    uint64_t weight = cursor_u64(c);
    if (!c->failed) {
        if (weight)
            add_weighted(d, event, clock == SAMPLE_CLOCK_CPU ? KIND_CPU : kind, (double)weight);
    } else if (d->profile->timeline_views) {
        add_weighted(d, event, kind, 0);
    } else {
        struct sample sample = sample_of(d, event, kind);
        struct thread_state *thread = thread_of(d, event->thread_id);
        if (thread->has_sample && sample.time > thread->sample.time)
            thread->sample.amount.value = (double)(sample.time - thread->sample.time);
        if (thread->has_sample)
            profile_add(d->profile, &thread->sample);
        thread->sample = sample;
        thread->has_sample = true;
    }
}

struct allocation_head allocation_head_read(const struct trace_event *event, unsigned pointer_size,
                                            struct cursor *c)
{
    static const uint16_t null[] = {'N', 'U', 'L', 'L'};
    bool is_tick = trace_event_kind(event) == TRACE_ALLOCATION_TICK;
    struct allocation_head head = {0};
    cursor_take(c, is_tick ? 4 + 4 + 2 : 4 + 2); /* a tick's short amount; the heap; the instance */
    head.bytes = is_tick ? cursor_u64(c) : 0;
    head.method_table = cursor_uint(c, pointer_size);
    head.type_name = utf16_take(c);
    head.is_named = head.type_name.size && (head.type_name.size != sizeof null ||
                                            memcmp(head.type_name.data, null, sizeof null) != 0);
    return head;
}

static void forget_ticks(struct decoder *d)
{
    rowset_each (struct total, total, &d->profile->totals)
        if (total->key.kind == KIND_ALLOCATION)
            total->amount = (struct profile_amount){0};
    d->profile->kinds_seen[KIND_ALLOCATION] = 0;
}

/* Ticks count only in a trace without samples, or the same bytes would count twice. */
static void take_allocation(struct decoder *d, const struct trace_event *event, struct cursor *c)
{
    unsigned pointer_size = d->trace->header.pointer_size;
    bool is_tick = trace_event_kind(event) == TRACE_ALLOCATION_TICK;
    struct allocation_head head = allocation_head_read(event, pointer_size, c);
    struct profile_amount amount = {1, (double)head.bytes};
    if (!is_tick) {
        cursor_take(c, pointer_size);
        uint64_t size = cursor_u64(c);
        amount = estimate_allocation(size, cursor_u64(c));
    }
    bool has_samples = d->profile->kinds_seen[KIND_ALLOCATION] && !d->allocations_are_ticks;
    if (c->failed || (is_tick && has_samples))
        return;
    if (!is_tick && d->allocations_are_ticks)
        forget_ticks(d);
    d->allocations_are_ticks = is_tick;

    struct sample sample = sample_of(d, event, KIND_ALLOCATION);
    d->text.size = 0;
    utf16_decode(head.type_name, &d->text);
    sample.stack = head.is_named
                       ? profile_push_text(d->profile, sample.stack, buffer_cstring(&d->text))
                       : profile_push(d->profile, sample.stack, SPACE_TYPE, head.method_table);
    sample.amount = amount;
    profile_add(d->profile, &sample);
}

static void take_exception(struct decoder *d, const struct trace_event *event, struct cursor *c)
{
    const char *type = utf16_read(c, &d->text);
    utf16_take(c); /* the message, which may be different each time */
    uint64_t thrown_at = cursor_uint(c, d->trace->header.pointer_size);
    struct sample sample = sample_of(d, event, KIND_EXCEPTION);
    if (!sample.stack && thrown_at)
        sample.stack = profile_push(d->profile, 0, event_space(event), thrown_at - 1);
    sample.stack = profile_push_text(d->profile, sample.stack, *type ? type : "[unknown type]");
    sample.amount.value = 1;
    profile_add(d->profile, &sample);
}

static void take_contention_start(struct decoder *d, const struct trace_event *event)
{
    struct sample sample = sample_of(d, event, KIND_CONTENTION);
    struct thread_state *thread = thread_of(d, event->thread_id);
    thread->contention = sample;
    thread->is_contending = true;
}

static void take_contention_stop(struct decoder *d, const struct trace_event *event,
                                 struct cursor *c)
{
    struct thread_state *thread = thread_of(d, event->thread_id);
    bool has_start = thread->is_contending;
    thread->is_contending = false;
    struct sample sample = has_start ? thread->contention : sample_of(d, event, KIND_CONTENTION);
    cursor_take(c, 1 + 2); /* flags and instance */
    uint64_t bits = cursor_u64(c);
    memcpy(&sample.amount.value, &bits, sizeof bits);
    if (!(sample.amount.value > 0 && sample.amount.value < 0x1p60))
        sample.amount.value = event->time > sample.time ? (double)(event->time - sample.time) : 0;
    profile_add(d->profile, &sample);
}

static void take_gc_start(struct decoder *d, struct cursor *c)
{
    cursor_u32(c);
    uint32_t generation = cursor_u32(c);
    if (generation < GENERATION_COUNT && !c->failed)
        d->gc.collections[generation]++;
}

/* The stock sampler suspends the runtime too, for another reason. */
static void take_suspension(struct decoder *d, const struct trace_event *event, struct cursor *c)
{
    enum { FOR_GC = 1, FOR_GC_PREPARATION = 6 };
    uint32_t reason = cursor_u32(c);
    struct thread_state *thread = thread_of(d, event->thread_id);
    bool is_for_gc = reason == FOR_GC || reason == FOR_GC_PREPARATION;
    thread->is_suspending = true;
    thread->suspended_at = is_for_gc ? event->time : -1;
    if (is_for_gc)
        d->suspending_thread = event->thread_id;
}

static void take_restart(struct decoder *d, const struct trace_event *event)
{
    struct thread_state *thread = thread_of(d, event->thread_id);
    if (!thread->is_suspending) /* any of the server GC's threads may end a pause */
        thread = rowset_find_row(&d->threads, &d->suspending_thread, sizeof d->suspending_thread);
    if (!thread || !thread->is_suspending || event->time < thread->suspended_at)
        return;
    thread->is_suspending = false;
    if (thread->suspended_at < 0)
        return;
    int64_t pause = event->time - thread->suspended_at;
    d->gc.pauses++;
    d->gc.paused += pause < INT64_MAX - d->gc.paused ? pause : 0;
    d->gc.longest_pause = pause > d->gc.longest_pause ? pause : d->gc.longest_pause;
}

static void take_session(struct decoder *d, struct cursor *c)
{
    cursor_u32(c);
    uint64_t cpu = cursor_u64(c), wall = cursor_u64(c), period = wall ? wall : cpu;
    d->session_flags = cursor_u32(c);
    d->profile->has_cpu_clock = cpu;
    d->profile->has_wall_clock = wall;
    d->profile->period = (int64_t)(period < LONGEST_INTERVAL_NS ? period : LONGEST_INTERVAL_NS);
}

static void take_other_than_time(struct decoder *d, const struct trace_event *event,
                                 struct cursor *c)
{
    switch (trace_event_kind(event)) {
    case TRACE_ALLOCATION_SAMPLE:
    case TRACE_ALLOCATION_TICK:
        take_allocation(d, event, c);
        break;
    case TRACE_EXCEPTION:
        take_exception(d, event, c);
        break;
    case TRACE_CONTENTION_START:
        take_contention_start(d, event);
        break;
    case TRACE_CONTENTION_STOP:
        take_contention_stop(d, event, c);
        break;
    case TRACE_GC_START:
        take_gc_start(d, c);
        break;
    case TRACE_SUSPENSION:
        take_suspension(d, event, c);
        break;
    case TRACE_RESTART:
        take_restart(d, event);
        break;
    default:
        break;
    }
}

static int compare_places(const void *a, const void *b)
{
    return place_order(*(const struct profile_place *)a, *(const struct profile_place *)b);
}

/* A rundown lists every method, and may be most of a trace. Few of them were ever sampled. */
static bool was_sampled(struct decoder *d, const struct trace_event *event, struct cursor c)
{
    if (!d->seen.count) {
        rowset_each (const struct profile_location, location, &d->profile->locations)
            vec_push(&d->seen, location->place);
        vec_sort(&d->seen, compare_places);
    }
    if (d->seen.count != d->profile->locations.count) /* more samples came after all */
        return true;
    cursor_take(&c, 8 + 8); /* the ids of method and module */
    struct profile_place start = {cursor_u64(&c), event_space(event)};
    size_t first = first_index(i, d->seen.count, place_order(d->seen.items[i], start) >= 0);
    return first < d->seen.count && d->seen.items[first].address - start.address < cursor_u32(&c);
}

void decoder_take(struct decoder *decoder, const struct trace_event *event)
{
    struct cursor c = event_payload(event);
    enum trace_event_kind kind = trace_event_kind(event);
    bool is_rundown = text_equal(event->type->provider, RUNDOWN_PROVIDER);
    if (is_rundown && !decoder->rundown_time)
        decoder->rundown_time = event->time;
    if (kind == TRACE_METHOD_AT_END && !was_sampled(decoder, event, c))
        return;
    if (kind == TRACE_CUT_OFF) {
        decoder->has_cut_off_event = true;
        return;
    }
    trace_names_take(decoder->names, event);
    if (kind == TRACE_SAMPLE)
        take_sample(decoder, event, &c);
    else if (kind == TRACE_PERF_SAMPLE)
        add_weighted(decoder, event, KIND_CPU, (double)cursor_uleb(&c) * STOCK_PERIOD);
    else if (kind == TRACE_SESSION)
        take_session(decoder, &c);
    else if (kind == TRACE_SAMPLES_LOST)
        decoder->lost_samples += cursor_u64(&c);
    else if (!decoder->profile->timeline_views)
        take_other_than_time(decoder, event, &c);

    /* A rundown comes after the session has ended. */
    if (event->time > decoder->profile->duration && !is_rundown)
        decoder->profile->duration = event->time;
}

void decoder_finish(struct decoder *decoder)
{
    struct profile *profile = decoder->profile;
    /* A session may outlast its last event. It ends with its rundown, or with a sequence point. */
    int64_t end = decoder->rundown_time ? decoder->rundown_time : decoder->trace->point_time;
    if (!profile->timeline_views && end > profile->duration)
        profile->duration = end;
    rowset_each (struct thread_state, thread, &decoder->threads) {
        /* A wait for a lock that has no end lasts to the trace's, unless its end may be lost. */
        if (thread->is_contending && !decoder->trace->lost) {
            thread->contention.amount.value = (double)(profile->duration - thread->contention.time);
            profile_add(profile, &thread->contention);
        }
        thread->is_contending = false;
        if (thread->has_sample)
            profile_add(profile, &thread->sample);
        thread->has_sample = false;
    }
    rowset_each (struct profile_thread, thread, &profile->threads) {
        const char *latest = trace_names_thread(decoder->names, thread->id);
        thread->name = latest ? profile_string(profile, latest) : thread->name;
    }
    profile->start = decoder->trace->header.start;
    profile->program = decoder->names->program;
    profile->shows_modules = !decoder->names->is_native_aot;
}

void decoder_restart(struct decoder *decoder)
{
    rowset_deinit(&decoder->threads);
    decoder->seen.count = 0;
    decoder->generation++;
}

void decoder_deinit(struct decoder *decoder)
{
    rowset_deinit(&decoder->threads);
    vec_deinit(&decoder->seen);
    buffer_deinit(&decoder->text);
}
