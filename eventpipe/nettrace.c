#include "eventpipe/nettrace.h"

#include <inttypes.h>
#include <time.h>

#include "base/text.h"
#include "base/utf16.h"
#include "profile/rowsets.h"

enum { REMEMBERED_THREAD_LIMIT = 1 << 16 };

enum { THREAD_NAME_LIMIT = 64 };
/* For the stacks between two sequence points, which a runtime writes every 10 MB. */
enum { STACK_BYTES_LIMIT = 256 << 20 };

struct thread_row {
    uint64_t index, id;
    uint32_t process_id;
    bool is_removed;
    char name[THREAD_NAME_LIMIT];
};

struct label_row {
    uint32_t id;
    struct label label;
};

/* Of version 6. */
static struct bytes take_string(struct cursor *c)
{
    return cursor_bytes(c, cursor_uleb(c));
}

static const char *copy_string(struct bytes text, struct buffer *out)
{
    out->size = 0;
    buffer_add(out, text.data, text.size);
    return buffer_cstring(out);
}

static int64_t read_date(struct cursor *c)
{
    enum { YEAR, MONTH, WEEKDAY, DAY, HOUR, MINUTE, SECOND, MILLISECOND, FIELD_COUNT };
    int fields[FIELD_COUNT];
    for (size_t i = 0; i < FIELD_COUNT; i++)
        fields[i] = cursor_u16(c);
    struct tm utc = {fields[SECOND], fields[MINUTE],    fields[HOUR],
                     fields[DAY],    fields[MONTH] - 1, fields[YEAR] - 1900};
    time_t seconds = timegm(&utc);
    if (seconds < 0 || seconds > UINT32_MAX)
        return 0;
    return seconds * NANOSECONDS_PER_SECOND + fields[MILLISECOND] * INT64_C(1000000);
}

static void read_header(struct nettrace *t, struct cursor *c)
{
    t->header.start = read_date(c);
    t->header.start_ticks = cursor_u64(c);
    t->header.ticks_per_second = cursor_u64(c);
    t->header.pointer_size = cursor_u32(c);
    if (t->header.pointer_size != 4 && t->header.pointer_size != 8)
        t->problem = "the size of a pointer is neither 4 nor 8";
    else if (!t->header.ticks_per_second)
        t->problem = "the clock has no frequency";
    else
        t->nanoseconds_per_tick = NANOSECONDS_PER_SECOND / (double)t->header.ticks_per_second;
    if (t->blocks.version == 4) {
        t->header.process_id = cursor_u32(c);
        return;
    }
    struct buffer text = {0};
    for (uint32_t count = cursor_u32(c); count && !c->failed; count--) {
        bool is_process = text_equal(copy_string(take_string(c), &text), "ProcessId");
        const char *value = copy_string(take_string(c), &text);
        if (is_process)
            t->header.process_id = (uint32_t)strtoul(value, NULL, 10);
    }
    buffer_deinit(&text);
}

static void define_type(struct nettrace *t, uint32_t metadata_id, struct event_type wanted)
{
    struct buffer key = {0};
    buffer_string(&key, wanted.provider);
    buffer_string(&key, wanted.name);
    buffer_u32(&key, wanted.id);
    struct event_type *type = strmap_get(&t->types_by_key, key.data, key.size).pointer;
    if (!type) {
        const char *kept = arena_copy(&t->arena, key.data, key.size, 1);
        type = arena_new(&t->arena, struct event_type);
        *type = (struct event_type){kept, kept + strlen(kept) + 1, wanted.id};
        strmap_slot(&t->types_by_key, kept, key.size)->pointer = type;
        vec_push(&t->types, type);
    }
    intmap_slot(&t->types_by_id, metadata_id)->pointer = type;
    if (metadata_id > t->highest_metadata_id)
        t->highest_metadata_id = metadata_id;
    buffer_deinit(&key);
}

/* Fields are passed over, and with them all that version 5 adds: the events that matter here are
 * known by their ids. */
static void read_metadata_4(struct nettrace *t, struct cursor *c)
{
    struct buffer provider = {0}, name = {0};
    struct row_reader rows;
    for (row_reader_init(&rows, 4, t->block.content); !c->failed && row_read(&rows);) {
        struct cursor row = cursor_at(rows.row.payload, 0);
        uint32_t metadata_id = cursor_u32(&row);
        struct event_type type = {utf16_read(&row, &provider)};
        type.id = cursor_u32(&row);
        type.name = utf16_read(&row, &name);
        define_type(t, metadata_id, type);
        c->failed = row.failed;
    }
    c->failed |= rows.cursor.failed;
    buffer_deinit(&provider);
    buffer_deinit(&name);
}

static void read_metadata_6(struct nettrace *t, struct cursor *c)
{
    struct buffer provider = {0}, name = {0};
    cursor_take(c, cursor_u16(c));
    while (cursor_left(c)) {
        struct cursor row = cursor_sub(c, cursor_u16(c));
        uint32_t metadata_id = (uint32_t)cursor_uleb(&row);
        struct event_type type = {copy_string(take_string(&row), &provider)};
        type.id = (uint32_t)cursor_uleb(&row);
        type.name = copy_string(take_string(&row), &name);
        c->failed |= row.failed;
        define_type(t, metadata_id, type);
    }
    buffer_deinit(&provider);
    buffer_deinit(&name);
}

static void read_stacks(struct nettrace *t, struct cursor *c)
{
    uint32_t id = cursor_u32(c);
    for (uint32_t count = cursor_u32(c); count && !c->failed; count--) {
        struct cursor addresses = cursor_sub(c, cursor_u32(c));
        struct event_stack stack = {t->addresses.count};
        for (; cursor_left(&addresses) >= t->header.pointer_size; stack.count++)
            vec_push(&t->addresses,
                     t->header.pointer_size == 8 ? cursor_u64(&addresses) : cursor_u32(&addresses));
        vec_push(&t->stacks, stack);
        intmap_slot(&t->stacks_by_id, id++)->number = t->stacks.count;
        if (t->stacks.count * sizeof stack + t->addresses.count * sizeof(uint64_t) >
            STACK_BYTES_LIMIT) {
            t->problem = "over 256 MiB of stacks have come without a sequence point";
            return;
        }
    }
}

/* Notes that `thread` has logged up to `sequence`, of which the last `seen` are at hand. */
static void count_lost(struct nettrace *t, uint64_t thread, uint32_t sequence, uint32_t seen)
{
    if (t->sequences.count >= REMEMBERED_THREAD_LIMIT) {
        intmap_deinit(&t->sequences);
        t->has_forgotten_threads = true;
    }
    const uint64_t is_known = UINT64_C(1) << 32;
    uint64_t *last = &intmap_slot(&t->sequences, thread & INT64_MAX)->number;
    int32_t gap = (int32_t)(sequence - (uint32_t)*last - seen); /* negative if the id was reused */
    if (gap > 0 && (*last || !t->has_forgotten_threads))
        t->lost += (uint64_t)gap;
    if (gap > 0 || seen || !*last)
        *last = is_known | sequence;
}

static int64_t time_of(const struct nettrace *t, uint64_t ticks)
{
    double time = (double)(int64_t)(ticks - t->header.start_ticks) * t->nanoseconds_per_tick;
    return time > 0 ? (int64_t)(time < 0x1p60 ? time + 0.5 : 0x1p60) : 0;
}

static void read_sequence_point(struct nettrace *t, struct cursor *c)
{
    enum { FLUSHES_THREADS = 1, FLUSHES_METADATA = 2 };
    bool is_old = t->blocks.version == 4;
    t->point_time = time_of(t, cursor_u64(c));
    uint32_t flags = is_old ? 0 : cursor_u32(c);
    for (uint32_t count = cursor_u32(c); count && !c->failed; count--) {
        uint64_t thread = is_old ? cursor_u64(c) : cursor_uleb(c);
        count_lost(t, thread, is_old ? cursor_u32(c) : (uint32_t)cursor_uleb(c), 0);
    }
    t->stacks.count = t->addresses.count = 0;
    intmap_deinit(&t->stacks_by_id);
    rowset_deinit(&t->labels);
    if (flags & FLUSHES_THREADS) {
        rowset_deinit(&t->threads);
        intmap_deinit(&t->sequences);
        t->removed_threads = 0;
        t->has_forgotten_threads = true;
    }
    if (flags & FLUSHES_METADATA)
        intmap_deinit(&t->types_by_id);
}

static void read_threads(struct nettrace *t, struct cursor *c)
{
    enum { NAME = 1, PROCESS_ID, THREAD_ID, KEY_VALUE };
    while (cursor_left(c)) {
        struct cursor row = cursor_sub(c, cursor_u16(c));
        uint64_t index = cursor_uleb(&row);
        struct thread_row thread = {index, index, t->header.process_id};
        for (unsigned kind; cursor_left(&row) && (kind = cursor_u8(&row)) <= KEY_VALUE;) {
            if (kind == PROCESS_ID)
                thread.process_id = (uint32_t)cursor_uleb(&row);
            if (kind == THREAD_ID)
                thread.id = cursor_uleb(&row);
            if (kind == KEY_VALUE) {
                take_string(&row);
                take_string(&row);
            }
            struct bytes name = kind == NAME ? take_string(&row) : (struct bytes){0};
            if (name.size)
                memcpy(thread.name, name.data,
                       name.size < THREAD_NAME_LIMIT ? name.size : THREAD_NAME_LIMIT - 1);
        }
        c->failed |= row.failed;
        *(struct thread_row *)rowset_need_row(&t->threads, &index, sizeof index, sizeof thread) =
            thread;
    }
}

static void read_removed_threads(struct nettrace *t, struct cursor *c)
{
    while (cursor_left(c)) {
        uint64_t index = cursor_uleb(c);
        count_lost(t, index, (uint32_t)cursor_uleb(c), 0);
        struct thread_row *thread = rowset_find_row(&t->threads, &index, sizeof index);
        if (thread)
            thread->is_removed = true;
        t->removed_threads++;
    }
    if (t->removed_threads <= t->threads.count / 2)
        return;
    struct rowset live = {0};
    rowset_each (const struct thread_row, thread, &t->threads)
        if (!thread->is_removed)
            memcpy(rowset_need_row(&live, &thread->index, sizeof thread->index, sizeof *thread),
                   thread, sizeof *thread);
    rowset_deinit(&t->threads);
    t->threads = live;
    t->removed_threads = 0;
}

/* False for a kind whose size is not known. */
static bool read_label(struct cursor *c, unsigned kind, struct label *out)
{
    enum { TRACE_ID = 3, SPAN_ID, TEXT, NUMBER };
    static const uint8_t sizes[] = {0, 16, 16, 16, 8, 0, 0, 1, 8, 1, 1};
    if (!kind || kind >= sizeof sizes)
        return false;
    const uint8_t *value = cursor_take(c, sizes[kind]);
    if (value && kind == TRACE_ID)
        memcpy(out->trace_id, value, sizeof out->trace_id);
    for (size_t i = 0; value && kind == SPAN_ID && i < sizeof out->span_id; i++)
        out->span_id[i] = value[sizeof out->span_id - 1 - i]; /* a number, to be shown in hex */
    if (kind == TEXT || kind == NUMBER) {
        take_string(c);
        uint64_t size_or_number = cursor_uleb(c);
        cursor_take(c, kind == TEXT ? size_or_number : 0);
    }
    return true;
}

static void read_labels(struct nettrace *t, struct cursor *c)
{
    enum { IS_LAST = 0x80 };
    uint32_t id = cursor_u32(c);
    for (uint32_t count = cursor_u32(c); count && !c->failed; count--, id++) {
        struct label_row *row = rowset_need_row(&t->labels, &id, sizeof id, sizeof *row);
        row->label = (struct label){0};
        for (unsigned kind = 0; !(kind & IS_LAST);) {
            kind = cursor_u8(c);
            if (!read_label(c, kind & ~IS_LAST, &row->label))
                return;
        }
    }
}

static void read_tables(struct nettrace *t, struct cursor *c)
{
    switch (t->block.kind) {
    case BLOCK_TRACE:
        read_header(t, c);
        break;
    case BLOCK_EVENTS:
        row_reader_init(&t->rows, t->blocks.version, t->block.content);
        break;
    case BLOCK_METADATA:
        (t->blocks.version == 4 ? read_metadata_4 : read_metadata_6)(t, c);
        break;
    case BLOCK_SEQUENCE_POINT:
        read_sequence_point(t, c);
        break;
    case BLOCK_STACKS:
        read_stacks(t, c);
        break;
    case BLOCK_THREADS:
        read_threads(t, c);
        break;
    case BLOCK_REMOVED_THREADS:
        read_removed_threads(t, c);
        break;
    case BLOCK_LABELS:
        read_labels(t, c);
        break;
    default:
        break;
    }
}

static bool check_block(const struct nettrace *t, bool overran, struct error *err)
{
    const char *problem = overran ? "a record runs past the end of its block" : t->problem;
    return !problem ||
           fail(err, ERR_MALFORMED, "at byte %" PRIu64 ", %s", t->block.stream_off, problem);
}

bool nettrace_next_block(struct nettrace *trace, struct error *err)
{
    if (!check_block(trace, trace->rows.cursor.failed, err))
        return false;
    trace->rows = (struct row_reader){0};
    if (!block_read(&trace->blocks, &trace->block, err))
        return false;
    struct cursor c = cursor_at(trace->block.content, 0);
    read_tables(trace, &c);
    return check_block(trace, c.failed, err);
}

bool nettrace_open(struct nettrace *trace, struct byte_source source, struct error *err)
{
    *trace = (struct nettrace){.blocks.source = source};
    return nettrace_next_block(trace, err);
}

/* Clamped to decades, so that no sum of times can overflow. */
static void resolve_version_6(const struct nettrace *t, struct trace_event *event)
{
    const struct row *row = event->row;
    const struct thread_row *thread =
        rowset_find_row(&t->threads, &row->thread, sizeof row->thread);
    const struct label_row *labels =
        rowset_find_row(&t->labels, &row->label_id, sizeof row->label_id);
    if (thread) {
        event->thread_id = thread->id;
        event->process_id = thread->process_id;
        event->thread_name = *thread->name ? thread->name : NULL;
    }
    event->label = labels ? &labels->label : NULL;
}

bool nettrace_next_event(struct nettrace *trace, struct trace_event *out)
{
    if (trace->problem || !row_read(&trace->rows))
        return false;
    const struct row *row = &trace->rows.row;
    size_t stack = row->stack_id ? intmap_get(&trace->stacks_by_id, row->stack_id).number : 0;
    *out = (struct trace_event){
        .row = row,
        .type = intmap_get(&trace->types_by_id, row->metadata_id).pointer,
        .stack =
            stack && trace->stacks.items[stack - 1].count ? &trace->stacks.items[stack - 1] : NULL,
        .time = time_of(trace, row->ticks),
        .thread_id = row->thread,
        .process_id = trace->header.process_id,
    };
    if (!out->type) {
        trace->problem = "an event is of a type that the trace has not described";
        return false;
    }
    if (trace->blocks.version >= 6)
        resolve_version_6(trace, out);
    out->type->count++;
    count_lost(trace, row->capture_thread, row->sequence, 1);
    return true;
}

void nettrace_close(struct nettrace *trace)
{
    block_reader_deinit(&trace->blocks);
    vec_deinit(&trace->types);
    vec_deinit(&trace->addresses);
    vec_deinit(&trace->stacks);
    arena_deinit(&trace->arena);
    strmap_deinit(&trace->types_by_key);
    intmap_deinit(&trace->types_by_id);
    intmap_deinit(&trace->stacks_by_id);
    intmap_deinit(&trace->sequences);
    rowset_deinit(&trace->labels);
    rowset_deinit(&trace->threads);
    *trace = (struct nettrace){0};
}
