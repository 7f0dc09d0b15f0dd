#include "inspect/heap/fields.h"

#include <inttypes.h>

#include "base/text.h"
#include "clr/mangling.h"
#include "inspect/heap/names.h"
#include "inspect/heap/symbols.h"
#include "stacks/type_name.h"

enum { NESTING_LIMIT = 100, STATIC_REFERENCE_LIMIT = 1 << 20 };

static const char *definition_of(struct target *target, uint64_t method_table, struct arena *arena)
{
    char name[NAME_SIZE_LIMIT];
    return type_name(&target->space, method_table, name) ? name_definition(arena, name) : "";
}

/* The template is the second relative among the optional fields, after the definition and the
 * arguments, which may be a relative too. */
const struct layout *fields_template_layout(struct target *target, uint64_t method_table)
{
    struct clr_method_table table, other_table;
    if (!method_table_read(target, method_table, &table) || !clr_is_built_at_run_time(table.flags))
        return NULL;
    struct arena arena = {0};
    const struct layout *layout = NULL;
    const char *definition = definition_of(target, method_table, &arena);
    uint64_t fields = clr_optional_fields(method_table, &table);
    bool is_past_arguments = false;
    for (size_t i = 0; *definition && !layout && i < CLR_OPTIONAL_FIELD_LIMIT; i++) {
        uint64_t other = target_uint(target, fields + 8 * i, 8);
        if (!text_equal(definition_of(target, other, &arena), definition))
            continue;
        if (!is_past_arguments)
            i++;
        else if (method_table_read(target, other, &other_table) &&
                 other_table.base_size == table.base_size)
            layout = method_table_layout(target, other);
        is_past_arguments = true;
    }
    arena_deinit(&arena);
    return layout;
}

const struct layout *fields_nearest_layout(struct target *target, uint64_t method_table)
{
    const struct layout *layout = NULL;
    for (size_t depth = 0; method_table && !layout && depth < NESTING_LIMIT; depth++) {
        layout = method_table_layout(target, method_table);
        if (!layout)
            layout = fields_template_layout(target, method_table);
        method_table = method_table_base(target, method_table);
    }
    return layout;
}

static const struct member *field_at(struct layouts *layouts, const struct layout *layout,
                                     uint64_t offset)
{
    for (size_t depth = 0; layout && depth < NESTING_LIMIT; depth++, layout = layout->base) {
        vec_each (field, &layout->fields) {
            const struct layout *type = layouts_of_member(layouts, field);
            if (type && offset >= field->offset && offset - field->offset < type->size)
                return field;
        }
    }
    return NULL;
}

static void name_within(struct layouts *layouts, const struct layout *layout, uint64_t offset,
                        struct buffer *out)
{
    const struct member *field;
    for (size_t depth = 0; depth < NESTING_LIMIT && (field = field_at(layouts, layout, offset));
         depth++) {
        buffer_printf(out, ".%s", field->name);
        layout = layouts_of_member(layouts, field);
        offset -= field->offset;
    }
    if (offset)
        buffer_printf(out, "+0x%" PRIx64, offset);
}

/* Of the classes, only `object` has no base. */
static bool is_struct(const struct layout *layout)
{
    return layout && !layout->base && !text_equal(layout->name, "object");
}

/* NULL unless the elements are structs. */
static const struct layout *element_layout(struct target *target, const struct heap_type *type)
{
    struct clr_method_table table;
    if (!method_table_read(target, type->method_table, &table))
        return NULL;
    const struct layout *layout = fields_nearest_layout(target, table.related_type);
    return is_struct(layout) ? layout : NULL;
}

void fields_name(struct target *target, const struct heap_type *type, uint64_t offset,
                 struct buffer *out)
{
    if (type->element_size) {
        uint64_t place = offset - heap_type_data_offset(type);
        bool has_bounds =
            heap_type_data_offset(type) > CLR_VECTOR_DATA_OFFSET; /* which are not kept */
        buffer_printf(out, "[%s%" PRIu64 "]", has_bounds ? "#" : "", place / type->element_size);
        name_within(target->layouts, element_layout(target, type), place % type->element_size, out);
        return;
    }
    const struct layout *layout =
        type->is_statics ? NULL : fields_nearest_layout(target, type->method_table);
    name_within(target->layouts, layout, is_struct(layout) ? offset - 8 /* in a box */ : offset,
                out);
}

static uint64_t thread_slot(uint64_t block, uint64_t offset)
{
    return block << 32 | offset;
}

/* A static that is a struct has a name for each word. */
static void add_static(struct static_names *names, const struct layout *owner,
                       const struct member *field)
{
    struct target *target = names->target;
    const struct layout *type = layouts_of_member(target->layouts, field);
    bool is_per_thread = field->static_kind == STATIC_THREAD;
    uint64_t start =
        is_per_thread
            ? thread_slot(field->vaddr, field->offset)
            : target_uint(target, target->program->module.bias + field->vaddr, 8) + field->offset;
    struct buffer name = {0};
    for (uint64_t offset = 0; type && offset < type->size && offset / 8 < STATIC_REFERENCE_LIMIT;
         offset += 8) {
        name.size = 0;
        buffer_printf(&name, "%s.%s", owner->name, field->name);
        name_within(target->layouts, type, offset, &name);
        intmap_slot(is_per_thread ? &names->by_thread_slot : &names->by_address, start + offset)
            ->pointer = arena_strdup(&names->arena, buffer_cstring(&name));
    }
    buffer_deinit(&name);
}

static void add_statics(void *context, const struct layout *owner)
{
    vec_each (field, &owner->statics)
        if (field->static_kind == STATIC_GC || field->static_kind == STATIC_THREAD)
            add_static(context, owner, field);
}

static void add_owner(void *context, const char *type, uint64_t cell)
{
    struct static_names *names = context;
    intmap_slot(&names->owners, target_uint(names->target, cell, 8))->pointer = (void *)type;
}

/* Blocks of statics are pinned for good, so a process may be running meanwhile. */
static void read_statics(struct static_names *names, struct target *target)
{
    if (names->target)
        return;
    names->target = target;
    layouts_each_with_statics(target->layouts, add_statics, names);
    symbols_each(target, CLR_MANGLED_GC_STATICS, add_owner, names);
}

const char *static_name(struct static_names *names, struct target *target, uint64_t address)
{
    read_statics(names, target);
    return intmap_get(&names->by_address, address).pointer;
}

const char *thread_static_name(struct static_names *names, struct target *target, uint64_t block,
                               uint64_t offset)
{
    read_statics(names, target);
    return block >> 31 ? NULL
                       : intmap_get(&names->by_thread_slot, thread_slot(block, offset)).pointer;
}

const char *static_owner(struct static_names *names, struct target *target, uint64_t block)
{
    read_statics(names, target);
    return intmap_get(&names->owners, block).pointer;
}

void static_names_deinit(struct static_names *names)
{
    intmap_deinit(&names->owners);
    intmap_deinit(&names->by_address);
    intmap_deinit(&names->by_thread_slot);
    arena_deinit(&names->arena);
}
