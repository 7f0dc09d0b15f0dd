/* types.c: the entries for a unit's types and statics. */
#include <dwarf.h>

#include "base/text.h"
#include "dwarfgen/write/unit.h"

/* Below this address a string is null. Above this length it is cut, because gdb refuses to print a
 * value of more than 64 KiB. */
enum { NULL_PAGE_SIZE = 4096, LONGEST_SHOWN_STRING = 30000 };

static struct type_state *state_of(const struct unit_writer *u, const struct type *type)
{
    return &u->states[type->index];
}

const char *unit_value_name(const char *name)
{
    if (text_equal(name, "signed"))
        return "signed_";
    return text_equal(name, "unsigned") ? "unsigned_" : name;
}

void unit_need_type(struct unit_writer *u, struct type *type)
{
    if (!type || type->kind == TYPE_VOID || state_of(u, type)->unit == u->unit)
        return;
    struct type_state *state = state_of(u, type);
    state->unit = u->unit;
    state->label = unit_new_label(u);
    state->first_child = state->last_child = state->next_sibling = NULL;
    unit_need_type(u, type->parent);
    if (type->kind != TYPE_CLASS)
        unit_need_type(u, type->target);

    struct type_state *parent = type->parent ? state_of(u, type->parent) : &u->top;
    *(parent->last_child ? &state_of(u, parent->last_child)->next_sibling : &parent->first_child) =
        type;
    parent->last_child = type;
}

void unit_need_definition(struct unit_writer *u, struct type *type)
{
    unit_need_type(u, type);
    unit_need_type(u, type->target);
    uint32_t length_label = state_of(u, type)->length_label = unit_new_label(u);
    vec_each (field, &type->fields) {
        unit_need_type(u, field->type);
        if (field->type->kind == TYPE_ELEMENTS)
            state_of(u, field->type)->length_label = length_label;
    }
    vec_each (field, &type->statics)
        unit_need_type(u, field->type);
    vec_each (method, &state_of(u, type)->members)
        unit_need_signature(u, *method);
}

void unit_type_attribute(struct unit_writer *u, const struct type *type)
{
    if (type && type->kind != TYPE_VOID)
        die_reference(&u->dies, DW_AT_type, state_of(u, type)->label);
}

/* The index of a string's last character. The object's address is here that of the characters. */
static void string_bound_expression(struct expression *expression)
{
    struct buffer *b = &expression->bytes;
    expression_clear(expression);
    const uint8_t operations[] = {
        DW_OP_push_object_address,
        DW_OP_const2u,
        NULL_PAGE_SIZE & 0xff,
        NULL_PAGE_SIZE >> 8,
        DW_OP_ge,
        DW_OP_bra,
        4,
        0,
        DW_OP_lit0,
        DW_OP_skip,
        17,
        0, /* null: no characters */
        DW_OP_push_object_address,
        DW_OP_lit4,
        DW_OP_minus,
        DW_OP_deref_size,
        4,
        DW_OP_dup,
        DW_OP_const2u,
        LONGEST_SHOWN_STRING & 0xff,
        LONGEST_SHOWN_STRING >> 8,
        DW_OP_le,
        DW_OP_bra,
        4,
        0,
        DW_OP_drop,
        DW_OP_const2u,
        LONGEST_SHOWN_STRING & 0xff,
        LONGEST_SHOWN_STRING >> 8,
        DW_OP_lit1,
        DW_OP_minus,
    };
    buffer_add(b, operations, sizeof operations);
}

/* gdb follows a count that refers to a member, and an upper bound that is an expression. lldb
 * follows neither, but prints text up to its terminator when there is a count of one as well. */
static void write_elements(struct unit_writer *u, const struct type *type)
{
    struct die_writer *w = &u->dies;
    die_open(w, DW_TAG_array_type, state_of(u, type)->label);
    unit_type_attribute(u, type->target);
    die_open(w, DW_TAG_subrange_type, NO_LABEL);
    if (type->length_kind == LENGTH_OF_ARRAY) {
        die_reference(w, DW_AT_count, state_of(u, type)->length_label);
    } else if (type->length_kind == LENGTH_OF_STRING) {
        string_bound_expression(&u->expression);
        die_expression(w, DW_AT_upper_bound, &u->expression);
        die_unsigned(w, DW_AT_count, 1);
    } else {
        die_unsigned(w, DW_AT_count, type->length);
    }
    die_close(w);
    die_close(w);
}

static void write_members(struct unit_writer *u, const struct type *type)
{
    struct die_writer *w = &u->dies;
    struct type_state *state = state_of(u, type);
    if (type->target) {
        die_open(w, DW_TAG_inheritance, NO_LABEL);
        unit_type_attribute(u, type->target);
        die_unsigned(w, DW_AT_data_member_location, 0);
        die_close(w);
    }
    vec_each (field, &type->fields) {
        die_open(w, DW_TAG_member, field == type->fields.items ? state->length_label : NO_LABEL);
        die_string(w, DW_AT_name, unit_value_name(field->name));
        unit_type_attribute(u, field->type);
        die_unsigned(w, DW_AT_data_member_location, field->offset);
        die_close(w);
    }
    state->first_static_label = u->last_label + 1;
    vec_each (field, &type->statics) {
        die_open(w, DW_TAG_member, unit_new_label(u));
        die_string(w, DW_AT_name, field->name);
        unit_type_attribute(u, field->type);
        die_flag(w, DW_AT_external);
        die_flag(w, DW_AT_declaration);
        die_close(w);
    }
    vec_each (method, &state->members)
        unit_write_declaration(u, *method);
}

static void write_enumerators(struct unit_writer *u, const struct type *type)
{
    struct die_writer *w = &u->dies;
    bool is_signed = type->target && type->target->encoding == DW_ATE_signed;
    unsigned spare_bits = type->size - 1 < 8 ? 64 - 8 * type->size : 0;
    vec_each (enumerator, &type->enumerators) {
        die_open(w, DW_TAG_enumerator, NO_LABEL);
        die_string(w, DW_AT_name, enumerator->name);
        if (is_signed)
            die_signed(w, DW_AT_const_value,
                       (int64_t)(enumerator->value << spare_bits) >> spare_bits);
        else
            die_unsigned(w, DW_AT_const_value, enumerator->value);
        die_close(w);
    }
}

static void write_type(struct unit_writer *u, const struct type *type)
{
    static const unsigned tags[] = {
        [TYPE_BASE] = DW_TAG_base_type,           [TYPE_POINTER] = DW_TAG_pointer_type,
        [TYPE_REFERENCE] = DW_TAG_reference_type, [TYPE_ENUM] = DW_TAG_enumeration_type,
        [TYPE_CLASS] = DW_TAG_structure_type, /* whose members are public unless it says otherwise
                                               */
        [TYPE_FUNCTION] = DW_TAG_subroutine_type, [TYPE_NAMESPACE] = DW_TAG_namespace,
    };
    struct die_writer *w = &u->dies;
    const struct type_state *state = state_of(u, type);
    if (type->kind == TYPE_ELEMENTS) {
        write_elements(u, type);
        return;
    }

    die_open(w, tags[type->kind], state->label);
    if (type->name)
        die_string(w, DW_AT_name, type->name);
    if (type->kind != TYPE_CLASS)
        unit_type_attribute(u, type->target);
    /* Without a size on its declaration, lldb 19 lays a class out as C++ would. */
    if (type->size || type->is_defined)
        die_unsigned(w, DW_AT_byte_size, type->size);

    if (type->kind == TYPE_BASE) {
        die_unsigned(w, DW_AT_encoding, type->encoding);
    } else if (type->kind == TYPE_ENUM) {
        die_flag(w, DW_AT_enum_class); /* else its names would hide variables of the same name */
        write_enumerators(u, type);
    } else if (type->kind == TYPE_CLASS && state->home == u->unit) {
        write_members(u, type);
    } else if (type->kind == TYPE_CLASS) {
        die_flag(w, DW_AT_declaration);
        u->counts->declarations++;
    }
    for (const struct type *child = state->first_child; child;
         child = state_of(u, child)->next_sibling)
        write_type(u, child);
    die_close(w);
}

void unit_write_types(struct unit_writer *u)
{
    for (const struct type *type = u->top.first_child; type; type = state_of(u, type)->next_sibling)
        write_type(u, type);
}

/* Only those that are named like something in the C library, which gdb would otherwise find. */
void unit_import_statics(struct unit_writer *u, const struct type *type)
{
    const struct type_state *state = state_of(u, type);
    for (uint32_t i = 0; state->home == u->unit && i < type->statics.count; i++) {
        const char *name = type->statics.items[i].name;
        if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789")])
            continue;
        die_open(&u->dies, DW_TAG_imported_declaration, NO_LABEL);
        die_reference(&u->dies, DW_AT_import, state->first_static_label + i);
        die_close(&u->dies);
    }
}

void unit_write_statics(struct unit_writer *u, const struct type *type)
{
    struct die_writer *w = &u->dies;
    uint32_t label = state_of(u, type)->first_static_label;
    for (size_t i = 0; i < type->statics.count; i++) {
        const struct storage *storage = &type->statics.items[i].storage;
        if (storage->kind == STORAGE_UNKNOWN)
            continue;
        unit_storage_expression(u, storage);
        die_open(w, DW_TAG_variable, NO_LABEL);
        die_reference(w, DW_AT_specification, label + (uint32_t)i);
        die_expression(w, DW_AT_location, &u->expression);
        die_close(w);
    }
}
