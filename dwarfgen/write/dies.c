#include "dwarfgen/write/dies.h"

#include <assert.h>
#include <dwarf.h>

void dies_init(struct die_writer *w, struct sections *sections)
{
    *w = (struct die_writer){.sections = sections, .abbrev_off = sections->of[DEBUG_ABBREV].size};
}

void dies_resolve(struct die_writer *w)
{
    vec_each (patch, &w->patches) {
        assert(patch->label < w->offsets.count && w->offsets.items[patch->label]);
        uint32_t value = w->offsets.items[patch->label];
        if (patch->kind != PATCH_SECTION_U32)
            value -= patch->unit_off;
        if (patch->kind == PATCH_UNIT_ULEB)
            value = 0x808080 | (value & 0x7f) | (value << 1 & 0x7f00) | (value << 2 & 0x7f0000) |
                    (value << 3 & 0x7f000000);
        buffer_patch_u32(patch->buffer, patch->pos, value);
    }
    w->patches.count = w->offsets.count = 0;
}

void dies_deinit(struct die_writer *w)
{
    if (w->codes.count)
        buffer_u8(&w->sections->of[DEBUG_ABBREV], 0);
    sections_forget_texts(w->sections);
    buffer_deinit(&w->shape);
    buffer_deinit(&w->values);
    strmap_deinit(&w->codes);
    arena_deinit(&w->shapes);
    vec_deinit(&w->offsets);
    vec_deinit(&w->patches);
}

static void add_patch(struct die_writer *w, struct buffer *b, size_t pos, uint32_t label,
                      enum patch_kind kind)
{
    vec_push(&w->patches, (struct patch){b, (uint32_t)pos, label, (uint32_t)w->unit_off, kind});
}

/* DWARF 5, section 7.5.1. */
void dies_begin_unit(struct die_writer *w, struct unit_header header)
{
    bool is_type = header.type == DW_UT_type;
    struct buffer *b = &w->sections->of[is_type && header.version < 5 ? DEBUG_TYPES : DEBUG_INFO];
    w->unit_section = b;
    w->unit_off = record_begin(b);
    w->lists = (struct lists){w->sections, header.version, .unit_base = header.base};

    buffer_u16(b, header.version);
    if (header.version >= 5) {
        buffer_u8(b, header.type);
        buffer_u8(b, 8);
    }
    buffer_u32(b, w->abbrev_off);
    if (header.version < 5)
        buffer_u8(b, 8);
    if (is_type || (header.type == DW_UT_skeleton && header.version >= 5))
        buffer_u64(b, header.id);
    if (is_type) {
        add_patch(w, b, b->size, header.type_label, PATCH_UNIT_U32);
        buffer_u32(b, 0);
    }
}

void dies_end_unit(struct die_writer *w, const struct spans *code)
{
    record_end(w->unit_section, w->unit_off);
    lists_finish_unit(&w->lists, w->unit_off, code);
}

static uint64_t abbreviation_code(struct die_writer *w)
{
    uint64_t code = strmap_get(&w->codes, w->shape.data, w->shape.size).number;
    if (code)
        return code;
    code = w->codes.count + 1;
    const void *key = arena_copy(&w->shapes, w->shape.data, w->shape.size, 1);
    strmap_slot(&w->codes, key, w->shape.size)->number = code;

    struct buffer *table = &w->sections->of[DEBUG_ABBREV];
    buffer_uleb(table, code);
    buffer_add(table, w->shape.data, w->shape.size);
    buffer_u16(table, 0);
    return code;
}

static void write_open_entry(struct die_writer *w, bool has_children)
{
    struct cursor tag = cursor_at(buffer_bytes(&w->shape), 0);
    cursor_uleb(&tag);
    w->shape.data[tag.pos] = has_children;

    struct buffer *b = w->unit_section;
    buffer_uleb(b, abbreviation_code(w));
    for (size_t i = w->first_open_patch; i < w->patches.count; i++) {
        struct patch *patch = &w->patches.items[i];
        if (patch->buffer == &w->values) {
            patch->buffer = b;
            patch->pos += (uint32_t)b->size;
        }
    }
    buffer_add(b, w->values.data, w->values.size);
    w->shape.size = w->values.size = 0;
}

void die_open(struct die_writer *w, unsigned tag, uint32_t label)
{
    if (w->shape.size)
        write_open_entry(w, true);
    while (w->offsets.count <= label)
        vec_push(&w->offsets, 0);
    w->offsets.items[label] = (uint32_t)w->unit_section->size;
    w->first_open_patch = w->patches.count;
    buffer_uleb(&w->shape, tag);
    buffer_u8(&w->shape, DW_CHILDREN_no);
}

void die_close(struct die_writer *w)
{
    if (w->shape.size)
        write_open_entry(w, false);
    else
        buffer_u8(w->unit_section, 0);
}

static struct buffer *add_attribute(struct die_writer *w, unsigned name, unsigned form)
{
    assert(w->shape.size);
    buffer_uleb(&w->shape, name);
    buffer_uleb(&w->shape, form);
    return &w->values;
}

void die_raw(struct die_writer *w, unsigned name, unsigned form, struct bytes value)
{
    buffer_add(add_attribute(w, name, form), value.data, value.size);
}

void die_flag(struct die_writer *w, unsigned name)
{
    if (w->lists.version >= 4)
        add_attribute(w, name, DW_FORM_flag_present);
    else
        buffer_u8(add_attribute(w, name, DW_FORM_flag), 1);
}

void die_unsigned(struct die_writer *w, unsigned name, uint64_t value)
{
    buffer_uleb(add_attribute(w, name, DW_FORM_udata), value);
}

void die_signed(struct die_writer *w, unsigned name, int64_t value)
{
    buffer_sleb(add_attribute(w, name, DW_FORM_sdata), value);
}

void die_address(struct die_writer *w, unsigned name, uint64_t vaddr)
{
    buffer_u64(add_attribute(w, name, DW_FORM_addr), vaddr);
}

void die_section_offset(struct die_writer *w, unsigned name, uint64_t offset)
{
    unsigned form = w->lists.version >= 4 ? DW_FORM_sec_offset : DW_FORM_data4;
    buffer_u32(add_attribute(w, name, form), offset);
}

void die_string(struct die_writer *w, unsigned name, const char *text)
{
    buffer_u32(add_attribute(w, name, DW_FORM_strp), sections_string(w->sections, text));
}

void die_passing_string(struct die_writer *w, unsigned name, struct buffer *text)
{
    buffer_u32(add_attribute(w, name, DW_FORM_strp),
               sections_passing_string(w->sections, buffer_cstring(text), text->size));
}

void die_reference(struct die_writer *w, unsigned name, uint32_t label)
{
    add_patch(w, &w->values, w->values.size, label, PATCH_UNIT_U32);
    buffer_u32(add_attribute(w, name, DW_FORM_ref4), 0);
}

void die_far_reference(struct die_writer *w, unsigned name, uint32_t label)
{
    add_patch(w, &w->values, w->values.size, label, PATCH_SECTION_U32);
    buffer_uint(add_attribute(w, name, DW_FORM_ref_addr), 0, w->lists.version > 2 ? 4 : 8);
}

/* For an expression that was just appended to `b`. */
static void adopt_patches(struct die_writer *w, struct buffer *b, const struct expression *from)
{
    vec_each (patch, &from->patches)
        add_patch(w, b, b->size - from->bytes.size + patch->pos, patch->label, patch->kind);
}

void die_expression(struct die_writer *w, unsigned name, const struct expression *expression)
{
    unsigned form = w->lists.version >= 4 ? DW_FORM_exprloc : DW_FORM_block;
    struct buffer *b = add_attribute(w, name, form);
    buffer_uleb(b, expression->bytes.size);
    buffer_add(b, expression->bytes.data, expression->bytes.size);
    adopt_patches(w, b, expression);
}

void die_code(struct die_writer *w, const struct spans *spans)
{
    if (spans->count != 1) {
        die_section_offset(w, DW_AT_ranges, lists_ranges(&w->lists, spans));
        return;
    }
    die_address(w, DW_AT_low_pc, spans->items->start);
    die_unsigned(w, DW_AT_high_pc, spans->items->end - spans->items->start);
}

void dies_location(struct die_writer *w, struct span span, const struct expression *expression)
{
    lists_location(&w->lists, span, buffer_bytes(&expression->bytes));
    adopt_patches(w, lists_location_section(&w->lists), expression);
}

void expression_clear(struct expression *expression)
{
    expression->bytes.size = expression->patches.count = 0;
}

void expression_deinit(struct expression *expression)
{
    buffer_deinit(&expression->bytes);
    vec_deinit(&expression->patches);
}
