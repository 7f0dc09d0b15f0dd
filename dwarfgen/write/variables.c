/* variables.c: the expressions that locate variables and statics. */
#include <dwarf.h>

#include "dwarfgen/write/unit.h"

/* In an array object. */
enum { ARRAY_LENGTH_OFFSET = 8, ARRAY_DATA_OFFSET = 16 };

static void add_offset(struct buffer *b, uint64_t offset)
{
    if (!offset)
        return;
    buffer_u8(b, DW_OP_plus_uconst);
    buffer_uleb(b, offset);
}

static void add_register(struct buffer *b, uint8_t first_op, uint8_t general_op, unsigned reg)
{
    buffer_u8(b, reg < 32 ? first_op + reg : general_op);
    if (reg >= 32)
        buffer_uleb(b, reg);
}

struct locator {
    struct buffer *out;
    enum arch arch;
    const struct method *method;
    bool in_funclet;
};

/* Pushes the address of a place in memory, or the value of a register. */
static void push_place(const struct locator *l, struct place place)
{
    if (place.reg == BASE_CFA && l->in_funclet) { /* which runs with its method's frame pointer */
        place.reg = (uint8_t)frame_pointer_of(l->arch);
        place.offset -= l->method->fp_offset;
    }
    if (place.reg == BASE_CFA)
        buffer_u8(l->out, DW_OP_fbreg);
    else
        add_register(l->out, DW_OP_breg0, DW_OP_bregx, place.reg);
    buffer_sleb(l->out, place.offset);
    if (place.kind == PLACE_INDIRECT)
        buffer_u8(l->out, DW_OP_deref);
}

static void add_location(const struct locator *l, const struct location *location)
{
    for (const struct place *place = location->places; place < location->places + location->count;
         place++) {
        if (place->kind == PLACE_REGISTER)
            add_register(l->out, DW_OP_reg0, DW_OP_regx, place->reg);
        else
            push_place(l, *place);
        if (place->size) {
            buffer_u8(l->out, DW_OP_piece);
            buffer_uleb(l->out, place->size);
        }
    }
}

/* Pushes the address of a variable that has a holder, given where the outermost holder is. False if
 * that is a struct in registers. */
static bool push_held(const struct locator *l, const struct variable *variable,
                      const struct location *root)
{
    const struct variable *holder = variable->holder;
    bool is_reference = type_is_indirect(holder->type);
    bool in_register = !holder->holder && root->places->kind == PLACE_REGISTER;
    if (root->count != 1 || (in_register && !is_reference))
        return false;
    if (!holder->holder)
        push_place(l, root->places[0]);
    else if (!push_held(l, holder, root))
        return false;
    if (is_reference && !in_register)
        buffer_u8(l->out, DW_OP_deref);
    add_offset(l->out, variable->offset);
    return true;
}

static bool depends_on_cfa(const struct location *location)
{
    for (unsigned i = 0; i < location->count; i++)
        if (location->places[i].reg == BASE_CFA)
            return true;
    return false;
}

/* Writes the ranges of `source` that fall within `limit`, as those of `variable`. True if one
 * covers the frame, and so needed no list. */
static bool write_ranges(struct unit_writer *u, const struct locator *l,
                         const struct variable *variable, const struct variable *source,
                         struct span limit, struct span frame, bool *has_list)
{
    vec_each (range, &source->ranges) {
        struct span span = span_overlap(range->span, limit);
        if (span_is_empty(span) || (l->in_funclet && depends_on_cfa(&range->location) &&
                                    l->method->fp_offset == OFFSET_UNKNOWN))
            continue;
        expression_clear(&u->expression);
        if (source == variable)
            add_location(l, &range->location);
        else if (!push_held(l, variable, &range->location))
            continue;

        if (span.start == frame.start && span.end == frame.end) {
            die_expression(&u->dies, DW_AT_location, &u->expression);
            return true;
        }
        if (!*has_list)
            die_section_offset(&u->dies, DW_AT_location, lists_locations_begin(&u->dies.lists));
        *has_list = true;
        dies_location(&u->dies, span, &u->expression);
    }
    return false;
}

static bool refers_to_counted_elements(const struct type *type)
{
    if (type->kind != TYPE_REFERENCE || !type->target)
        return false;
    const struct type *object = type->target;
    if (!object->fields.count && object->target) /* as that of an absent local */
        object = object->target;
    vec_each (field, &object->fields)
        if (field->type->kind == TYPE_ELEMENTS && field->type->length_kind != LENGTH_FIXED)
            return true;
    return false;
}

void unit_variable_location(struct unit_writer *u, const struct method *method,
                            const struct frame *frame, const struct variable *variable)
{
    struct locator l = {&u->expression.bytes, u->model->image->arch, method,
                        frame != method->frames.items};
    struct span code = frame_span(frame);
    bool has_list = false;
    bool is_whole = write_ranges(u, &l, variable, variable, code, code, &has_list);

    const struct variable *root = variable;
    while (root->holder)
        root = root->holder;
    if (root != variable)
        is_whole |= write_ranges(u, &l, variable, root,
                                 span_overlap(code, (struct span){variable->held_from, code.end}),
                                 code, &has_list);
    /* Without even an empty list, gdb looks for the length of an array or string at address 0. */
    if (!is_whole && !has_list && refers_to_counted_elements(variable->type)) {
        die_section_offset(&u->dies, DW_AT_location, lists_locations_begin(&u->dies.lists));
        has_list = true;
    }
    if (has_list)
        lists_locations_end(&u->dies.lists);
}

/* Replaces the array on the stack by its element `index`, or by zero if it has none. A debugger
 * then reports that it cannot read the value, which this thread has not made yet. */
static void add_element(struct buffer *b, uint32_t index)
{
    const uint8_t length[] = {DW_OP_dup, DW_OP_plus_uconst, ARRAY_LENGTH_OFFSET, DW_OP_deref_size,
                              4};
    const uint8_t test[] = {DW_OP_gt, DW_OP_mul}; /* a branch here would crash gdb 13 */
    buffer_add(b, length, sizeof length);
    buffer_u8(b, DW_OP_constu);
    buffer_uleb(b, index);
    buffer_add(b, test, sizeof test);
    add_offset(b, ARRAY_DATA_OFFSET + (uint64_t)8 * index);
    buffer_u8(b, DW_OP_deref);
}

void unit_storage_expression(struct unit_writer *u, const struct storage *storage)
{
    struct buffer *b = &u->expression.bytes;
    expression_clear(&u->expression);
    if (storage->kind == STORAGE_THREAD) { /* an array by module, of arrays by type, of objects */
        buffer_u8(b, DW_OP_const8u);
        buffer_u64(b, u->model->runtime.thread_statics_tls_off);
        buffer_u8(b, DW_OP_GNU_push_tls_address);
        buffer_u8(b, DW_OP_deref);
        add_element(b, 0);
        add_element(b, storage->index);
        add_offset(b, storage->offset);
        return;
    }
    buffer_u8(b, DW_OP_addr);
    buffer_u64(b, storage->vaddr + (storage->indirections ? 0 : storage->offset));
    for (uint32_t i = 0; i < storage->indirections; i++)
        buffer_u8(b, DW_OP_deref);
    add_offset(b, storage->indirections ? storage->offset : 0);
}
