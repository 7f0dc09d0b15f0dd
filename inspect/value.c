#include "inspect/value.h"

#include "stacks/type_name.h"

enum { FIELD_NAME_LIMIT = 1024, BASE_CLASS_LIMIT = 256 };

struct target_value value_at(const struct layout *layout, uint64_t address)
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

struct target_value value_static(struct target *target, const struct member *field)
{
    const struct layout *layout = layouts_of_member(target->layouts, field);
    uint64_t address = program_address(target, field->vaddr), block;
    if (field->static_kind == STATIC_PLAIN)
        return value_at(layout, address);
    if (field->static_kind != STATIC_GC || !target_read(target, address, &block, sizeof block))
        return (struct target_value){0};
    /* Until start-up has made the block, the cell's lowest bit is set. */
    bool is_made = block && !(block & 1);
    return value_at(layout, is_made ? block + field->offset : 0);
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
    uint64_t bits = 0;
    if (!layout || layout->kind == LAYOUT_ARRAY || !layout->size || layout->size > sizeof bits ||
        !target_read(target, value.address, &bits, layout->size))
        return false;
    uint64_t sign_bit = layout->is_signed ? 1ULL << (8 * layout->size - 1) : 0;
    *out = (bits ^ sign_bit) - sign_bit; /* copies that bit into all higher ones */
    return true;
}

/* `Length` and `Data` are the names that `fix` gives the parts of a managed array. */
bool value_length(struct target *target, struct target_value array, uint64_t *out)
{
    if (array.layout && array.layout->kind == LAYOUT_ARRAY) {
        *out = array.layout->count;
        return true;
    }
    return value_read(target, value_field(target, array, "Length"), out) && *out <= INT32_MAX;
}

static struct target_value first_element(struct target *target, struct target_value array)
{
    if (array.layout->kind == LAYOUT_POINTER)
        return value_follow(target, array);
    if (array.layout->kind != LAYOUT_ARRAY)
        array = value_field(target, array, "Data");
    return value_at(layouts_target(target->layouts, array.layout), array.address);
}

struct target_value value_element(struct target *target, struct target_value array, uint64_t index)
{
    uint64_t length;
    if (!array.layout)
        return array;
    if (array.layout->kind != LAYOUT_POINTER &&
        !(value_length(target, array, &length) && index < length))
        return (struct target_value){0};
    struct target_value element = first_element(target, array);
    if (element.layout)
        element.address += index * element.layout->size;
    return element;
}

bool method_table_read(struct target *target, uint64_t address, struct clr_method_table *out)
{
    return address && target_read(target, address, out, sizeof *out);
}

uint64_t method_table_base(struct target *target, uint64_t address)
{
    struct clr_method_table table;
    if (!method_table_read(target, address, &table) || clr_has_elements(table.flags))
        return 0;
    return table.related_type;
}

bool object_array_element(struct target *target, uint64_t array, uint64_t index, uint64_t *out)
{
    struct clr_sized_object header;
    return array && target_read(target, array, &header, sizeof header) && index < header.length &&
           target_read(target, array + CLR_VECTOR_DATA_OFFSET + 8 * index, out, sizeof *out);
}

uint64_t object_method_table(struct target *target, uint64_t object)
{
    return object % 8 ? 0 : clr_method_table_address(target_uint(target, object, 8));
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
        method_table = method_table_base(target, method_table);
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
