#include "eventpipe/annotate.h"

#include "base/utf16.h"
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
    a->scratch.size = 0;
    block_write(&a->blocks, block, &a->scratch);
    sink_add(a->out, a->scratch.data, a->scratch.size);
}

static void write_rows(struct annotator *a, enum block_kind kind)
{
    struct block block = {kind, .content = row_writer_take(&a->rows)};
    if (block.content.size)
        write_block(a, &block);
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
    a->scratch.size = 0;
    buffer_add(&a->scratch, payload.data, (size_t)(head.type_name.data - payload.data));
    utf16_write(&a->scratch, name);
    buffer_add(&a->scratch, payload.data + c.pos, cursor_left(&c));
    return buffer_bytes(&a->scratch);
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
    struct buffer row = {0};
    if (a->decoder->trace->blocks.version == 4) {
        buffer_u32(&row, metadata_id);
        utf16_write(&row, type.provider);
        buffer_u32(&row, type.id);
        utf16_write(&row, type.name);
        buffer_u64(&row, keywords);
        buffer_u32(&row, 1); /* version */
        buffer_u32(&row, LEVEL_INFORMATIONAL);
        buffer_u32(&row, 0); /* fields */
        row_write(&a->rows, &(struct row){.ticks = a->last_ticks,
                                          .is_sorted = true,
                                          .payload = buffer_bytes(&row)});
        write_rows(a, BLOCK_METADATA);
    } else {
        buffer_uleb(&row, metadata_id);
        put_counted_text(&row, type.provider);
        buffer_uleb(&row, type.id);
        put_counted_text(&row, type.name);
        buffer_u16(&row, 0); /* fields */
        buffer_u16(&row, 0); /* the size of the optional metadata */
        write_single_row(a, BLOCK_METADATA, buffer_bytes(&row));
    }
    buffer_deinit(&row);
}

struct rundown {
    struct annotator *annotator;
    const struct name_table *table;
    uint64_t bias;
    uint32_t module_type, method_type, sequence;
    struct buffer payload;
    struct rowset methods, modules; /* that have been written */
};

static void write_event(struct rundown *r, uint32_t metadata_id)
{
    buffer_u16(&r->payload, 0); /* the runtime's instance */
    struct row row = {metadata_id,
                      ++r->sequence,
                      .thread = RUNDOWN_THREAD,
                      .capture_thread = RUNDOWN_THREAD,
                      .ticks = r->annotator->last_ticks + 1,
                      .is_sorted = true,
                      .payload = buffer_bytes(&r->payload)};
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
    r->payload.size = 0;
    buffer_u64(&r->payload, assembly + 1);
    buffer_u64(&r->payload, assembly + 1);
    buffer_u32(&r->payload, name_table_assembly_is_own(r->table, assembly) ? MODULE_OWN : 0);
    buffer_u32(&r->payload, 0);
    utf16_write(&r->payload, buffer_cstring(&path));
    utf16_write(&r->payload, "");
    write_event(r, r->module_type);
    buffer_deinit(&path);
}

/* Readers put a dot between a method's namespace and its name. Zero if there is none to split at.
 */
static size_t namespace_size(const char *name)
{
    size_t last = 0;
    int depth = 0;
    for (size_t i = 0; name[i] && name[i] != '('; i++) {
        depth += (name[i] == '<') - (name[i] == '>');
        if (name[i] == '.' && depth == 0 && i > last + 1)
            last = i;
    }
    return last;
}

static void write_method(struct rundown *r, const struct named_code *code)
{
    char name[NAME_SIZE_LIMIT];
    name_table_code_name(r->table, code->index, name);
    size_t split = namespace_size(name);
    r->payload.size = 0;
    buffer_u64(&r->payload, code->start + r->bias); /* its id */
    buffer_u64(&r->payload, code->assembly + 1);
    buffer_u64(&r->payload, code->start + r->bias);
    buffer_u32(&r->payload, code->end - code->start);
    buffer_u32(&r->payload, 0); /* token */
    buffer_u32(&r->payload, METHOD_JITTED | (code->is_plumbing ? METHOD_PLUMBING : 0) |
                                (code->kind == CODE_FUNCTION ? METHOD_NATIVE : 0));
    utf16_write_part(&r->payload, name, split);
    utf16_write(&r->payload, name + split + (split > 0));
    utf16_write(&r->payload, "");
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
    buffer_deinit(&r.payload);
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
    buffer_deinit(&annotator->rows.block);
    buffer_deinit(&annotator->scratch);
    rowset_deinit(&annotator->sites);
}
