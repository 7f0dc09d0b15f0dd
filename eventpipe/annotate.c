#include "eventpipe/annotate.h"

#include "eventpipe/format/code_records.h"
#include "profile/rowsets.h"

enum { RUNDOWN_BLOCK_SIZE = 1 << 16, RUNDOWN_KEYWORDS = 0x38 /* loader, JIT and NGen */ };

/* No thread has these ids, so the sequence numbers of the events that we add are their own. */
#define RUNDOWN_THREAD UINT32_MAX
#define CUT_OFF_THREAD (UINT32_MAX - 1)

static bool may_lack_names(const struct annotator *a)
{
    return a->decoder->trace->blocks.version == 4 && !a->decoder->names->is_from_agent;
}

static void write_block(struct annotator *a, const struct block *block)
{
    a->blocks.version = a->decoder->trace->blocks.version;
    block_write(&a->blocks, block, a->out);
}

static void write_rows(struct annotator *a, enum block_kind kind)
{
    if (a->rows.block.failed)
        memory_exhausted();
    a->blocks.version = a->decoder->trace->blocks.version;
    block_write_rows(&a->blocks, kind, &a->rows, a->out);
}

/* What was put into `a->payload`, which is then empty. The bytes last until the next write to it.
 */
static struct bytes take_payload(struct annotator *a)
{
    if (a->payload.failed)
        memory_exhausted();
    struct bytes payload = sink_bytes(&a->payload);
    sink_clear(&a->payload);
    return payload;
}

/* The payload with its type's name, or as it was. */
static struct bytes name_type(struct annotator *a, const struct trace_event *event)
{
    const struct trace_names *names = a->decoder->names;
    struct bytes payload = event->row->payload;
    struct cursor c = event_payload(event);
    struct allocation_head head =
        allocation_head_read(event, a->decoder->trace->header.pointer_size, &c);
    char name[NAME_SIZE_LIMIT];
    if (c.failed || head.is_named || !names->table ||
        !name_table_type_name(names->table, head.method_table - names->bias, name))
        return payload;
    sink_add(&a->payload, payload.data, (size_t)(head.type_name.data - payload.data));
    sink_utf16(&a->payload, name);
    sink_add(&a->payload, payload.data + c.pos, cursor_left(&c));
    return take_payload(a);
}

void annotator_take_event(struct annotator *annotator, const struct trace_event *event)
{
    struct row row = *event->row;
    annotator->last_ticks = row.ticks > annotator->last_ticks ? row.ticks : annotator->last_ticks;
    if (annotator->decoder->trace->blocks.version != 4)
        return;
    enum trace_event_kind kind = trace_event_kind(event);
    if (kind == TRACE_ALLOCATION_SAMPLE || kind == TRACE_ALLOCATION_TICK)
        row.payload = name_type(annotator, event);
    row_write(&annotator->rows, &row);
    annotator->has_methods |= kind == TRACE_METHOD || kind == TRACE_METHOD_AT_END;
}

static void note_sites(struct annotator *a)
{
    const struct nettrace *trace = a->decoder->trace;
    for (; a->stacks_noted < trace->stacks.count; a->stacks_noted++) {
        const struct event_stack *stack = &trace->stacks.items[a->stacks_noted];
        for (size_t i = 0; i < stack->count; i++) {
            uint64_t site = decoder_site(a->decoder, stack, i);
            rowset_need(&a->sites, &site, sizeof site, sizeof site);
        }
    }
}

void annotator_take_block(struct annotator *annotator)
{
    const struct nettrace *trace = annotator->decoder->trace;
    if (trace->block.kind == BLOCK_SEQUENCE_POINT) {
        struct cursor c = cursor_at(trace->block.content, 0);
        uint64_t ticks = cursor_u64(&c);
        annotator->last_ticks = ticks > annotator->last_ticks ? ticks : annotator->last_ticks;
        annotator->stacks_noted = 0;
    }
    if (trace->block.kind == BLOCK_STACKS && may_lack_names(annotator))
        note_sites(annotator);
    if (trace->block.kind == BLOCK_EVENTS && trace->blocks.version == 4)
        write_rows(annotator, BLOCK_EVENTS);
    else
        write_block(annotator, &trace->block);
}

/* A metadata or thread block of version 6. */
static void write_single_row(struct annotator *a, enum block_kind kind, struct bytes row)
{
    struct buffer content = {0};
    if (kind == BLOCK_METADATA)
        buffer_u16(&content, 0); /* the size of its header */
    buffer_u16(&content, row.size);
    buffer_add(&content, row.data, row.size);
    write_block(a, &(struct block){kind, .content = buffer_bytes(&content)});
    buffer_deinit(&content);
}

static void put_counted_text(struct buffer *out, const char *text)
{
    buffer_uleb(out, strlen(text));
    buffer_text(out, text);
}

/* Writes the metadata of a type of event, without its fields. */
static void describe_event(struct annotator *a, uint32_t metadata_id, struct event_type type,
                           uint64_t keywords)
{
    if (a->decoder->trace->blocks.version == 4) {
        struct event_schema schema = {type.id, 1, LEVEL_INFORMATIONAL, keywords, type.name};
        row_write_metadata(&a->rows, metadata_id, type.provider, &schema, a->last_ticks);
        write_rows(a, BLOCK_METADATA);
        return;
    }
    struct buffer row = {0};
    buffer_uleb(&row, metadata_id);
    put_counted_text(&row, type.provider);
    buffer_uleb(&row, type.id);
    put_counted_text(&row, type.name);
    buffer_u16(&row, 0); /* fields */
    buffer_u16(&row, 0); /* the size of the optional metadata */
    write_single_row(a, BLOCK_METADATA, buffer_bytes(&row));
    buffer_deinit(&row);
}

struct rundown {
    struct annotator *annotator;
    const struct name_table *table;
    uint64_t bias;
    uint32_t module_type, method_type, sequence;
    struct rowset methods, modules; /* that have been written */
};

static void write_event(struct rundown *r, uint32_t metadata_id)
{
    struct row row = {metadata_id,
                      ++r->sequence,
                      .thread = RUNDOWN_THREAD,
                      .capture_thread = RUNDOWN_THREAD,
                      .ticks = r->annotator->last_ticks + 1,
                      .is_sorted = true,
                      .payload = take_payload(r->annotator)};
    row_write(&r->annotator->rows, &row);
    if (r->annotator->rows.block.size >= RUNDOWN_BLOCK_SIZE)
        write_rows(r->annotator, BLOCK_EVENTS);
}

static bool is_new(struct rowset *written, uint32_t number)
{
    uint32_t known = written->count;
    return rowset_need(written, &number, sizeof number, sizeof number) > known;
}

/* An assembly's number, plus one, is its id. */
static void write_module(struct rundown *r, uint32_t assembly)
{
    struct buffer path = {0};
    if (assembly)
        buffer_printf(&path, "%s.dll", name_table_assembly(r->table, assembly));
    else
        buffer_text(&path, r->annotator->decoder->names->program.path);
    uint32_t flags = name_table_assembly_is_own(r->table, assembly) ? MODULE_OWN : 0;
    struct module_record module = {assembly + 1, assembly + 1, flags, buffer_cstring(&path)};
    module_record_write(&module, &r->annotator->payload);
    write_event(r, r->module_type);
    buffer_deinit(&path);
}

static void write_method(struct rundown *r, const struct named_code *code)
{
    char name[NAME_SIZE_LIMIT];
    name_table_code_name(r->table, code->index, name);
    struct method_record method = {.start = code->start + r->bias,
                                   .end = code->end + r->bias,
                                   .module_id = code->assembly + 1,
                                   .name = name,
                                   .is_plumbing = code->is_plumbing,
                                   .is_native = code->kind == CODE_FUNCTION};
    method_record_write(&method, &r->annotator->payload);
    write_event(r, r->method_type);
}

static void write_rundown(struct annotator *a)
{
    const struct trace_names *names = a->decoder->names;
    uint32_t highest = a->decoder->trace->highest_metadata_id;
    struct rundown r = {a, names->table, names->bias, highest + 1, highest + 2};
    describe_event(a, r.module_type, (struct event_type){RUNDOWN_PROVIDER, "", RUNDOWN_MODULE},
                   RUNDOWN_KEYWORDS);
    describe_event(a, r.method_type, (struct event_type){RUNDOWN_PROVIDER, "", RUNDOWN_METHOD},
                   RUNDOWN_KEYWORDS);

    rowset_each (const uint64_t, site, &a->sites) {
        struct named_code code;
        if (!name_table_find_code(r.table, *site - r.bias, &code) ||
            !is_new(&r.methods, code.index))
            continue;
        if (is_new(&r.modules, code.assembly))
            write_module(&r, code.assembly);
        write_method(&r, &code);
    }
    write_rows(a, BLOCK_EVENTS);
    rowset_deinit(&r.methods);
    rowset_deinit(&r.modules);
}

/* Version 6 names a thread by an index, which must have been announced. */
static void announce_thread(struct annotator *a, uint32_t index)
{
    struct buffer row = {0};
    buffer_uleb(&row, index);
    write_single_row(a, BLOCK_THREADS, buffer_bytes(&row));
    buffer_deinit(&row);
}

/* Other tools refuse a trace without its end. With one, only this event tells that it was cut. */
static void write_cut_off_event(struct annotator *a)
{
    const struct nettrace *trace = a->decoder->trace;
    uint32_t type = trace->highest_metadata_id + 3; /* after those of a rundown */
    uint64_t start = trace->header.start_ticks;
    describe_event(a, type, (struct event_type){AGENT_PROVIDER, "CutOff", AGENT_CUT_OFF}, 0);
    if (trace->blocks.version == 6)
        announce_thread(a, CUT_OFF_THREAD);
    row_write(&a->rows,
              &(struct row){type, 1, .thread = CUT_OFF_THREAD, .capture_thread = CUT_OFF_THREAD,
                            .ticks = (a->last_ticks > start ? a->last_ticks : start) + 1,
                            .is_sorted = true});
    write_rows(a, BLOCK_EVENTS);
}

void annotator_finish(struct annotator *annotator)
{
    if (may_lack_names(annotator) && annotator->decoder->names->table && !annotator->has_methods)
        write_rundown(annotator);
    if (annotator->decoder->trace->blocks.is_cut_off)
        write_cut_off_event(annotator);
    write_block(annotator, &(struct block){BLOCK_END});
}

void annotator_deinit(struct annotator *annotator)
{
    sink_deinit(&annotator->rows.block);
    sink_deinit(&annotator->payload);
    rowset_deinit(&annotator->sites);
}
