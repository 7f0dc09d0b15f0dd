#include "inspect/value.h"

#include "base/text.h"
#include "base/utf16.h"
#include "stacks/type_name.h"

enum { FIELD_NAME_LIMIT = 1024, BASE_CLASS_LIMIT = 256, REPLACEMENT_CHARACTER = 0xfffd };

static struct target_value value_at(const struct layout *layout, uint64_t address)
{
    return layout && address ? (struct target_value){layout, address} : (struct target_value){0};
}

static uint64_t program_address(const struct target *target, uint64_t vaddr)
{
    return target->program->module.bias + vaddr;
}

struct target_value value_global(struct target *target, const char *name)
{
    uint64_t vaddr;
    const struct layout *layout = layouts_global(target->layouts, name, &vaddr);
    return value_at(layout, layout ? program_address(target, vaddr) : 0);
}

struct target_value value_native(struct target *target, const char *type, uint64_t address)
{
    return value_at(layouts_native(target->layouts, type), address);
}

struct target_value value_managed(struct target *target, const char *type, uint64_t address)
{
    return value_at(layouts_managed(target->layouts, type), address);
}

struct target_value value_static(struct target *target, const char *type, const char *field)
{
    const struct layout *owner = layouts_managed(target->layouts, type);
    if (!owner)
        return (struct target_value){0};
    vec_each (member, &owner->statics) {
        if (!text_equal(member->name, field))
            continue;
        const struct layout *layout = layouts_of_member(target->layouts, member);
        uint64_t address = program_address(target, member->vaddr);
        if (member->static_kind == STATIC_PLAIN)
            return value_at(layout, address);
        /* Until start-up has made the object, the cell's lowest bit is set. */
        uint64_t object = member->static_kind == STATIC_GC ? target_uint(target, address, 8) : 0;
        return value_at(layout, object && !(object & 1) ? object + member->offset : 0);
    }
    return (struct target_value){0};
}

static bool leads_elsewhere(const struct layout *layout)
{
    return layout && (layout->kind == LAYOUT_POINTER || layout->kind == LAYOUT_REFERENCE);
}

struct target_value value_follow(struct target *target, struct target_value value)
{
    if (!leads_elsewhere(value.layout))
        return value;
    uint64_t address = target_uint(target, value.address, 8);
    return value_at(address ? layouts_target(target->layouts, value.layout) : NULL, address);
}

struct target_value value_field(struct target *target, struct target_value value, const char *path)
{
    while (value.layout && *path) {
        char name[FIELD_NAME_LIMIT];
        size_t length = strcspn(path, ".");
        if (length >= sizeof name)
            return (struct target_value){0};
        *(char *)mempcpy(name, path, length) = 0;
        path += length + (path[length] == '.');

        uint64_t offset;
        value = value_follow(target, value);
        const struct member *member = layouts_field(target->layouts, value.layout, name, &offset);
        value = value_at(layouts_of_member(target->layouts, member), value.address + offset);
    }
    return value;
}

bool value_read(struct target *target, struct target_value value, uint64_t *out)
{
    const struct layout *layout = value.layout;
    *out = 0;
    if (!layout || layout->kind == LAYOUT_ARRAY || layout->size - 1 >= sizeof *out ||
        !target_read(target, value.address, out, layout->size))
        return false;
    uint64_t sign = layout->is_signed ? 1ULL << (8 * layout->size - 1) : 0;
    *out = (*out ^ sign) - sign;
    return true;
}

uint64_t value_number(struct target *target, struct target_value value, const char *path)
{
    uint64_t number;
    return value_read(target, value_field(target, value, path), &number) ? number : 0;
}

uint64_t value_length(struct target *target, struct target_value array)
{
    if (array.layout && array.layout->kind == LAYOUT_ARRAY)
        return array.layout->count;
    uint64_t length = value_number(target, array, "Length");
    return length <= INT32_MAX ? length : 0;
}

struct target_value value_element(struct target *target, struct target_value array, uint64_t index)
{
    if (!array.layout)
        return array;
    struct target_value first = value_follow(target, array);
    if (array.layout->kind != LAYOUT_POINTER) {
        struct target_value data =
            array.layout->kind == LAYOUT_ARRAY ? array : value_field(target, first, "Data");
        bool is_inside = index < value_length(target, first);
        first =
            value_at(is_inside ? layouts_target(target->layouts, data.layout) : NULL, data.address);
    }
    return value_at(first.layout, first.layout ? first.address + index * first.layout->size : 0);
}

uint64_t object_method_table(struct target *target, uint64_t object)
{
    return object % 8 ? 0 : target_uint(target, object, 8) & ~7ULL;
}

const char *object_type_name(struct target *target, uint64_t object, struct arena *arena)
{
    char name[NAME_SIZE_LIMIT];
    uint64_t method_table = object_method_table(target, object);
    return method_table && type_name(&target->space, method_table, name) ? arena_strdup(arena, name)
                                                                         : NULL;
}

/* Only for a type that the compiler made. */
static bool name_in_program(const struct target *target, uint64_t method_table,
                            char name[NAME_SIZE_LIMIT])
{
    const struct module *module = target->program ? &target->program->module : NULL;
    return module && method_table >= module->start && method_table < module->end &&
           name_table_type_name(module->names, method_table - module->bias, name);
}

bool object_is_a(struct target *target, uint64_t object, const char *type)
{
    char name[NAME_SIZE_LIMIT];
    uint64_t method_table = object_method_table(target, object);
    for (unsigned depth = 0; method_table && depth < BASE_CLASS_LIMIT; depth++) {
        if (name_in_program(target, method_table, name) && core_name_is(name, type))
            return true;
        /* An array has its element's type where a class has its base. */
        struct target_value header = value_native(target, "MethodTable", method_table);
        bool has_elements = (int32_t)value_number(target, header, "m_uFlags") < 0;
        method_table = has_elements ? 0 : value_number(target, header, "m_RelatedType.m_pBaseType");
    }
    return false;
}

const struct layout *method_table_layout(struct target *target, uint64_t method_table)
{
    char name[NAME_SIZE_LIMIT];
    const struct layout *layout =
        intmap_get(&target->layouts_by_method_table, method_table).pointer;
    if (layout || !name_in_program(target, method_table, name))
        return layout;
    layout = layouts_managed(target->layouts, name);
    intmap_slot(&target->layouts_by_method_table, method_table)->pointer = (void *)layout;
    return layout;
}

const char *object_string(struct target *target, uint64_t object, struct arena *arena)
{
    char name[NAME_SIZE_LIMIT];
    if (!name_in_program(target, object_method_table(target, object), name) ||
        !text_equal(name, "string"))
        return NULL;
    struct target_value string = value_managed(target, "string", object);
    uint64_t length;
    uint16_t units[STRING_LENGTH_LIMIT];
    if (!value_read(target, value_field(target, string, "_stringLength"), &length) ||
        length > INT32_MAX)
        return NULL;
    size_t count = length < STRING_LENGTH_LIMIT ? length : STRING_LENGTH_LIMIT;
    if (!target_read(target, value_field(target, string, "_firstChar").address, units, 2 * count))
        return NULL;
    for (size_t i = 0; i < count; i++)
        units[i] = units[i] ? units[i] : REPLACEMENT_CHARACTER;
    struct buffer text = {0};
    utf16_decode((struct bytes){(const uint8_t *)units, 2 * count}, &text);
    buffer_text(&text, count < length ? "..." : "");
    const char *copy = arena_strdup(arena, buffer_cstring(&text));
    buffer_deinit(&text);
    return copy;
}
