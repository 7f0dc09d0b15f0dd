/* types.c: reads the compiler's types. */
#include "base/text.h"
#include "dwarfgen/read/reader.h"

struct class_parts {
    struct type *type;
    VEC(struct field) fields;
    VEC(struct static_field) statics;
    VEC(uint64_t) static_offsets;
    VEC(struct enumerator) enumerators;
};

static struct type *class_named(struct reader *r, const struct entry *entry)
{
    /* Made-up classes for state machines are named by a token that other assemblies reuse. */
    if (text_after(entry->name, "StateMachineLocals_") && !entry->is_declaration)
        return model_add_type(r->model, TYPE_CLASS, entry->name);
    union map_value *slot = strmap_slot(&r->classes, entry->name, strlen(entry->name));
    if (!slot->pointer)
        slot->pointer = model_add_type(r->model, TYPE_CLASS, entry->name);
    return slot->pointer;
}

static bool read_length(struct reader *r, Dwarf_Die *die, struct entry *entry, void *length)
{
    (void)r, (void)die;
    *(uint32_t *)length = (uint32_t)(entry_number(&entry->upper_bound) + 1);
    return true;
}

static bool is_nested_too_deeply(const struct type *type)
{
    unsigned depth = 0;
    for (; type && type->kind != TYPE_CLASS && depth < TYPE_DEPTH_LIMIT; type = type->target)
        depth++;
    return depth == TYPE_DEPTH_LIMIT;
}

/* A class's members and an enum's values come later, from read_type_definition. */
static struct type *make_type(struct reader *r, Dwarf_Die *die, struct entry *entry)
{
    struct type *target = read_type(r, &entry->type), *type;
    uint32_t length = 0;
    if (is_nested_too_deeply(target))
        return NULL;
    switch (entry->tag) {
    case DW_TAG_class_type:
        return class_named(r, entry);
    case DW_TAG_unspecified_type:
        return r->void_type;
    case DW_TAG_pointer_type:
        return model_pointer_to(r->model, target ? target : r->void_type);
    case DW_TAG_reference_type:
        return model_reference_to(r->model, target ? target : r->void_type);
    case DW_TAG_array_type:
        if (!target || !entry_children(r, die, read_length, &length))
            return NULL;
        return model_elements(r->model, target, LENGTH_FIXED, length);
    case DW_TAG_base_type:
    case DW_TAG_enumeration_type:
        type = model_add_type(r->model, entry->tag == DW_TAG_base_type ? TYPE_BASE : TYPE_ENUM,
                              entry->name);
        type->target = target;
        type->size = (uint32_t)entry_number(&entry->size);
        type->encoding = (uint8_t)entry_number(&entry->encoding);
        return type;
    default:
        return NULL;
    }
}

static struct type *type_at(struct reader *r, Dwarf_Die *die, struct entry *entry)
{
    struct type *type = intmap_get(&r->types, entry->unit_off).pointer;
    if (type || r->depth == TYPE_DEPTH_LIMIT)
        return type;
    r->depth++;
    type = make_type(r, die, entry);
    r->depth--;
    if (type)
        intmap_slot(&r->types, entry->unit_off)->pointer = type;
    return type;
}

struct type *read_type(struct reader *r, Dwarf_Attribute *reference)
{
    uint64_t unit_off = entry_number(reference);
    struct type *type = intmap_get(&r->types, unit_off).pointer;
    Dwarf_Die die;
    struct entry entry;
    if (type || !unit_off || !dwarf_formref_die(reference, &die) || !entry_read(r, &die, &entry))
        return type;
    return type_at(r, &die, &entry);
}

static bool read_member(struct reader *r, Dwarf_Die *die, struct entry *entry, void *context)
{
    struct class_parts *parts = context;
    if (entry->tag == DW_TAG_subprogram)
        return read_method_declaration(r, die, entry, parts->type);
    if (entry->tag == DW_TAG_enumerator) {
        vec_push(&parts->enumerators,
                 (struct enumerator){entry_keep_name(r, entry), entry_number(&entry->value)});
        return true;
    }

    struct type *type = read_type(r, &entry->type);
    if (!type)
        return reader_fail(r, entry->unit_off, "a member has no type");
    if (entry->tag == DW_TAG_inheritance) {
        parts->type->target = type;
    } else if (entry->is_declaration) {
        vec_push(&parts->statics, (struct static_field){entry_keep_name(r, entry), type, {0}});
        vec_push(&parts->static_offsets, entry->unit_off);
    } else {
        uint32_t offset = (uint32_t)entry_number(&entry->member_offset);
        vec_push(&parts->fields, (struct field){entry_keep_name(r, entry), type, offset});
    }
    return true;
}

bool read_type_definition(struct reader *r, Dwarf_Die *die, struct entry *entry)
{
    struct class_parts parts = {.type = type_at(r, die, entry)};
    struct type *type = parts.type;
    if (!type)
        return reader_fail(r, entry->unit_off, "an unknown entry, or a type nested over 200 deep");
    if (entry->is_declaration || (type->kind != TYPE_CLASS && type->kind != TYPE_ENUM))
        return true;

    /* Shared generic code defines one class many times over, each time with other methods. */
    bool ok = entry_children(r, die, read_member, &parts);
    if (ok && !type->is_defined) {
        struct arena *arena = &r->model->arena;
        type->is_defined = true;
        type->size = (uint32_t)entry_number(&entry->size);
        array_assign(&type->fields, arena, &parts.fields);
        array_assign(&type->statics, arena, &parts.statics);
        array_assign(&type->enumerators, arena, &parts.enumerators);
        for (size_t i = 0; i < parts.static_offsets.count; i++)
            intmap_slot(&r->statics, parts.static_offsets.items[i])->pointer =
                &type->statics.items[i];
    }
    vec_deinit(&parts.fields);
    vec_deinit(&parts.statics);
    vec_deinit(&parts.static_offsets);
    vec_deinit(&parts.enumerators);
    return ok;
}
