#include "dwarfgen/write/lists.h"

#include <dwarf.h>

/* DWARF 5, sections 7.28 and 7.29. Lists are found by offset, so there is no table of them. */
static void begin_part(struct buffer *b, size_t *header)
{
    if (*header)
        return;
    *header = record_begin(b) + 1;
    buffer_u16(b, 5);
    buffer_u8(b, 8);
    buffer_u8(b, 0);
    buffer_u32(b, 0);
}

static void add_pair(struct buffer *b, uint64_t first, uint64_t second)
{
    buffer_u64(b, first);
    buffer_u64(b, second);
}

uint64_t lists_ranges(struct lists *lists, const struct spans *spans)
{
    struct buffer *b = &lists->sections->of[lists->version < 5 ? DEBUG_RANGES : DEBUG_RNGLISTS];
    if (lists->version < 5) {
        size_t start = b->size;
        vec_each (span, spans)
            add_pair(b, span->start - lists->unit_base, span->end - lists->unit_base);
        add_pair(b, 0, 0);
        return start;
    }
    begin_part(b, &lists->rnglists_header);
    size_t start = b->size;
    vec_each (span, spans) {
        buffer_u8(b, DW_RLE_start_length);
        buffer_u64(b, span->start);
        buffer_uleb(b, span->end - span->start);
    }
    buffer_u8(b, DW_RLE_end_of_list);
    return start;
}

struct buffer *lists_location_section(const struct lists *lists)
{
    return &lists->sections->of[lists->version < 5 ? DEBUG_LOC : DEBUG_LOCLISTS];
}

uint64_t lists_locations_begin(struct lists *lists)
{
    struct buffer *b = lists_location_section(lists);
    if (lists->version >= 5)
        begin_part(b, &lists->loclists_header);
    lists->list_base = UINT64_MAX;
    return b->size;
}

void lists_location(struct lists *lists, struct span span, struct bytes expression)
{
    struct buffer *b = lists_location_section(lists);
    if (lists->version < 5) {
        add_pair(b, span.start - lists->unit_base, span.end - lists->unit_base);
        buffer_u16(b, expression.size);
    } else {
        if (span.start < lists->list_base) {
            buffer_u8(b, DW_LLE_base_address);
            buffer_u64(b, lists->list_base = span.start);
        }
        buffer_u8(b, DW_LLE_offset_pair);
        buffer_uleb(b, span.start - lists->list_base);
        buffer_uleb(b, span.end - lists->list_base);
        buffer_uleb(b, expression.size);
    }
    buffer_add(b, expression.data, expression.size);
}

void lists_locations_end(struct lists *lists)
{
    if (lists->version < 5)
        add_pair(lists_location_section(lists), 0, 0);
    else
        buffer_u8(lists_location_section(lists), DW_LLE_end_of_list);
}

void lists_finish_unit(struct lists *lists, uint64_t unit_off, const struct spans *code)
{
    struct buffer *of = lists->sections->of, *b = &of[DEBUG_ARANGES];
    if (lists->loclists_header)
        record_end(&of[DEBUG_LOCLISTS], lists->loclists_header - 1);
    if (lists->rnglists_header)
        record_end(&of[DEBUG_RNGLISTS], lists->rnglists_header - 1);
    if (!code->count)
        return;

    size_t start = record_begin(b); /* DWARF 5, section 6.1.2 */
    buffer_u16(b, 2);
    buffer_u32(b, unit_off);
    buffer_u8(b, 8);
    buffer_u8(b, 0);
    buffer_align(b, 16, 0);
    vec_each (span, code)
        add_pair(b, span->start, span->end - span->start);
    add_pair(b, 0, 0);
    record_end(b, start);
}
