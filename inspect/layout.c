#include "inspect/layout.h"

#include <stdio.h>

#include "base/text.h"
#include "clr/mangling.h"
#include "inspect/dwarf_index.h"

/* Of base classes, of arrays in arrays and of anonymous members. */
enum { DEPTH_LIMIT = 256 };
enum { MANGLED_NAME_LIMIT = 256 };

struct layouts {
    struct dwarf_index index;
    struct intmap by_offset;
    unsigned depth;
};

bool layouts_open(struct elf_file *file, struct layouts **out, struct error *err)
{
    *out = memory_zeroed(1, sizeof **out);
    if (index_open(&(*out)->index, file, err))
        return true;
    layouts_close(*out);
    *out = NULL;
    return false;
}

void layouts_close(struct layouts *layouts)
{
    if (!layouts)
        return;
    index_close(&layouts->index);
    intmap_deinit(&layouts->by_offset);
    free(layouts);
}

static bool entry_at(const struct layouts *layouts, Dwarf_Off offset, Dwarf_Die *out)
{
    return offset && dwarf_offdie(layouts->index.input.dwarf, offset, out);
}

/* Zero if the attribute is absent or no constant. */
static uint64_t number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

static Dwarf_Off type_of(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &type)
               ? dwarf_dieoffset(&type)
               : 0;
}

#define each_child(child, parent)                                                                  \
    for (int status = dwarf_child(parent, child); status == 0;                                     \
         status = dwarf_siblingof(child, child))

/* The expressions are those that dwarfgen/write/variables.c writes, or a C++ compiler's plain
 * address. Where clang has merged several globals into one, an offset follows that. */
static void locate(Dwarf_Die *variable, struct member *out)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Op *ops;
    size_t count;
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &ops, &count) != 0 || !count)
        return;
    const Dwarf_Op *last = &ops[count - 1];
    out->offset = last->atom == DW_OP_plus_uconst ? last->number : 0;
    bool is_plain = count == 1 || (count == 2 && last->atom == DW_OP_plus_uconst);
    if (ops->atom == DW_OP_addr && (is_plain || ops[1].atom == DW_OP_deref)) {
        out->static_kind = is_plain ? STATIC_PLAIN : STATIC_GC;
        out->vaddr = ops->number;
    } else if (ops->atom == DW_OP_addrx && is_plain) {
        if (dwarf_getlocation_attr(&location, ops, &indexed) == 0 &&
            dwarf_formaddr(&indexed, &out->vaddr) == 0)
            out->static_kind = STATIC_PLAIN;
    } else if (count > 2 && ops[1].atom == DW_OP_GNU_push_tls_address) {
        out->static_kind = STATIC_THREAD;
        for (const Dwarf_Op *op = ops; op < last; op++)
            if (op->atom == DW_OP_constu)
                out->vaddr = op->number;
    }
    if (out->static_kind == STATIC_PLAIN) {
        out->vaddr += out->offset;
        out->offset = 0;
    }
}

static const struct layout *layout_at(struct layouts *layouts, Dwarf_Off offset);

static void read_members(struct layouts *layouts, Dwarf_Die *type, bool is_managed,
                         struct layout *out)
{
    VEC(struct member) fields = {0}, statics = {0};
    Dwarf_Die child, definition;
    each_child(&child, type)
    {
        int tag = dwarf_tag(&child);
        uint64_t offset = number_of(&child, DW_AT_data_member_location);
        if (tag == DW_TAG_inheritance && !out->base && !offset)
            out->base = layout_at(layouts, type_of(&child));
        if (tag != DW_TAG_member)
            continue;
        const char *name = dwarf_diename(&child);
        struct member member = {name ? name : "", offset, type_of(&child)};
        if (!dwarf_hasattr(&child, DW_AT_declaration)) {
            member.offset += number_of(&child, DW_AT_data_bit_offset) / 8;
            vec_push(&fields, member);
        } else if (is_managed) {
            if (entry_at(layouts,
                         intmap_get(&layouts->index.definitions, dwarf_dieoffset(&child)).number,
                         &definition))
                locate(&definition, &member);
            vec_push(&statics, member);
        }
    }
    struct arena *arena = &layouts->index.arena;
    out->fields = (struct members){
        arena_copy(arena, fields.items, fields.count, sizeof *fields.items), fields.count};
    out->statics = (struct members){
        arena_copy(arena, statics.items, statics.count, sizeof *statics.items), statics.count};
    vec_deinit(&fields);
    vec_deinit(&statics);
}

/* An array of several dimensions is taken as flat. */
static void read_array(struct layouts *layouts, Dwarf_Die *type, struct layout *out)
{
    Dwarf_Die child;
    out->count = 1;
    each_child(&child, type)
    {
        uint64_t last = number_of(&child, DW_AT_upper_bound);
        if (!dwarf_hasattr(&child, DW_AT_upper_bound))
            out->count *= number_of(&child, DW_AT_count);
        else if (last)
            out->count *= last + 1;
        else
            out->count = 0; /* the bound is computed, or stands for any length */
    }
    const struct layout *element = out->count ? layout_at(layouts, out->target_off) : NULL;
    out->size = element ? out->count * element->size : 0;
}

static bool is_signed(Dwarf_Die *type)
{
    uint64_t encoding = number_of(type, DW_AT_encoding);
    return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

static const struct layout *read_layout(struct layouts *layouts, Dwarf_Die *type)
{
    struct dwarf_index *index = &layouts->index;
    struct name_space *space = index_unit_of(index, type);
    const char *name = intmap_get(&index->names, dwarf_dieoffset(type)).pointer;
    /* Each unit repeats some types, so the first of a name stands for all. */
    bool is_shared = name && (space == &index->managed || dwarf_hasattr(type, DW_AT_declaration));
    Dwarf_Off definition = is_shared ? index_type(index, space, name) : 0;
    if (definition && definition != dwarf_dieoffset(type))
        return layout_at(layouts, definition);

    struct layout layout = {.name = name ? name : "",
                            .size = number_of(type, DW_AT_byte_size),
                            .target_off = type_of(type)};
    const struct layout *underlying;
    switch (dwarf_tag(type)) {
    case DW_TAG_base_type:
        layout.is_signed = is_signed(type);
        break;
    case DW_TAG_enumeration_type:
        underlying = layout_at(layouts, layout.target_off);
        layout.is_signed = underlying && underlying->is_signed;
        break;
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
        layout.kind = dwarf_tag(type) == DW_TAG_reference_type && space == &index->managed
                          ? LAYOUT_REFERENCE
                          : LAYOUT_POINTER;
        layout.size = 8;
        break;
    case DW_TAG_array_type:
        layout.kind = LAYOUT_ARRAY;
        read_array(layouts, type, &layout);
        break;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        layout.kind = LAYOUT_STRUCT;
        read_members(layouts, type, space == &index->managed, &layout);
        break;
    default:
        return NULL;
    }
    return arena_copy(&index->arena, &layout, 1, sizeof layout);
}

/* While a type is being read it is unknown, so a damaged file cannot make it its own base. */
static const struct layout *layout_at(struct layouts *layouts, Dwarf_Off offset)
{
    static const struct layout unknown;
    Dwarf_Die named, type;
    if (!layouts || !offset)
        return NULL;
    const struct layout *layout = intmap_get(&layouts->by_offset, offset).pointer;
    if (layout)
        return layout == &unknown ? NULL : layout;
    if (layouts->depth >= DEPTH_LIMIT || !entry_at(layouts, offset, &named) ||
        dwarf_peel_type(&named, &type) != 0)
        return NULL;
    intmap_slot(&layouts->by_offset, offset)->pointer = (void *)&unknown;
    layouts->depth++;
    bool is_alias = dwarf_dieoffset(&type) != offset;
    layout = is_alias ? layout_at(layouts, dwarf_dieoffset(&type)) : read_layout(layouts, &type);
    layouts->depth--;
    if (layout)
        intmap_slot(&layouts->by_offset, offset)->pointer = (void *)layout;
    return layout;
}

const char *core_name_after(const char *name, const char *prefix)
{
    const char *mangled = text_after(name, CLR_MANGLED_CORELIB);
    if (!mangled)
        return text_after(name, prefix);
    for (; *prefix; prefix++) {
        size_t length = *prefix == '.' ? strspn(mangled, "_") : *mangled == *prefix;
        if (!length)
            return NULL;
        mangled += length;
    }
    return mangled;
}

bool core_name_is(const char *name, const char *dotted)
{
    const char *rest = core_name_after(name, dotted);
    return rest && !*rest;
}

static Dwarf_Off find_mangled(struct dwarf_index *index, const char *dotted)
{
    char name[MANGLED_NAME_LIMIT];
    snprintf(name, sizeof name, "%s%s", CLR_MANGLED_CORELIB, dotted);
    for (char *dot = name; (dot = strchr(dot, '.'));)
        *dot = '_';
    return index_type(index, &index->managed, name);
}

const struct layout *layouts_managed(struct layouts *layouts, const char *name)
{
    if (!layouts || !name)
        return NULL;
    Dwarf_Off found = index_type(&layouts->index, &layouts->index.managed, name);
    return layout_at(layouts, found ? found : find_mangled(&layouts->index, name));
}

const struct layout *layouts_native(struct layouts *layouts, const char *name)
{
    return layouts && name ? layout_at(layouts, index_type_or_typedef(&layouts->index, name))
                           : NULL;
}

const struct layout *layouts_global(struct layouts *layouts, const char *name, uint64_t *vaddr)
{
    Dwarf_Die variable;
    struct member place = {0};
    if (!layouts || !name || !entry_at(layouts, index_variable(&layouts->index, name), &variable))
        return NULL;
    locate(&variable, &place);
    *vaddr = place.vaddr;
    return place.static_kind == STATIC_PLAIN ? layout_at(layouts, type_of(&variable)) : NULL;
}

bool layouts_enumerator(struct layouts *layouts, const char *type, const char *name, uint64_t *out)
{
    Dwarf_Die named, enumeration, child;
    if (!layouts || !entry_at(layouts, index_type_or_typedef(&layouts->index, type), &named) ||
        dwarf_peel_type(&named, &enumeration) != 0)
        return false;
    each_child(&child, &enumeration)
    {
        if (dwarf_diename(&child) && text_equal(dwarf_diename(&child), name)) {
            *out = number_of(&child, DW_AT_const_value);
            return true;
        }
    }
    return false;
}

const struct layout *layouts_of_member(struct layouts *layouts, const struct member *member)
{
    return member ? layout_at(layouts, member->type_off) : NULL;
}

const struct layout *layouts_target(struct layouts *layouts, const struct layout *layout)
{
    return layout && layout->kind != LAYOUT_NUMBER ? layout_at(layouts, layout->target_off) : NULL;
}

/* `budget` counts the anonymous members that may still be entered. */
static const struct member *find_field(struct layouts *layouts, const struct layout *layout,
                                       const char *name, uint64_t *offset, unsigned *budget)
{
    for (; layout; layout = layout->base) {
        vec_each (field, &layout->fields) {
            const struct member *found = text_equal(field->name, name) ? field : NULL;
            *offset = 0;
            if (!*field->name && *budget) {
                --*budget;
                found =
                    find_field(layouts, layouts_of_member(layouts, field), name, offset, budget);
            }
            *offset += field->offset;
            if (found)
                return found;
        }
    }
    *offset = 0;
    return NULL;
}

const struct member *layouts_field(struct layouts *layouts, const struct layout *layout,
                                   const char *name, uint64_t *offset)
{
    unsigned budget = DEPTH_LIMIT;
    return find_field(layouts, layout, name, offset, &budget);
}

void layouts_each_with_statics(struct layouts *layouts, layout_visitor *visit, void *context)
{
    if (!layouts)
        return;
    index_all(&layouts->index, &layouts->index.managed);
    vec_each (offset, &layouts->index.types_with_statics) {
        const struct layout *layout = layout_at(layouts, *offset);
        if (layout)
            visit(context, layout);
    }
}
