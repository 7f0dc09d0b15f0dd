#include "verifier/types.h"

/* How many entries one question may visit, so that no nest of types makes it slow. */
enum { VISIT_LIMIT = 1024, DIMENSION_LIMIT = 32 };

bool type_is_aggregate(const struct info_entry *type)
{
    return type->tag == DW_TAG_class_type || type->tag == DW_TAG_structure_type ||
           type->tag == DW_TAG_union_type;
}

bool type_is_address(const struct info_entry *type)
{
    return type->tag == DW_TAG_pointer_type || type->tag == DW_TAG_reference_type ||
           type->tag == DW_TAG_rvalue_reference_type;
}

bool type_is_float(const struct info_entry *type)
{
    return type->tag == DW_TAG_base_type && type->is_float;
}

static bool is_alias(unsigned tag)
{
    return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
           tag == DW_TAG_restrict_type;
}

const struct info_entry *type_of(const struct debug_info *info, const struct info_entry *entry)
{
    int steps = 0;
    while (!entry->type && entry->origin && steps++ < NESTING_LIMIT)
        entry = info_entry(info, entry->origin);
    const struct info_entry *type = info_entry(info, entry->type);
    while (is_alias(type->tag) && steps++ < NESTING_LIMIT)
        type = info_entry(info, type->type);
    return type->is_declaration && type->origin ? info_entry(info, type->origin) : type;
}

static uint64_t element_count(const struct debug_info *info, const struct info_entry *array)
{
    uint64_t count = 1, dimensions = 0;
    child_each (range, info, array)
        if (!range->has_length || range->has_computed_length || ++dimensions > DIMENSION_LIMIT ||
            __builtin_mul_overflow(count, range->length, &count))
            return 0;
    return dimensions ? count : 0;
}

uint64_t type_size(const struct debug_info *info, const struct info_entry *type)
{
    uint64_t size = 1;
    for (int i = 0; type->tag == DW_TAG_array_type && !type->has_size; i++) {
        if (i == DIMENSION_LIMIT || __builtin_mul_overflow(size, element_count(info, type), &size))
            return 0;
        type = type_of(info, type);
    }
    uint64_t each = type->has_size ? type->size : type_is_address(type) ? sizeof(uint64_t) : 0;
    return __builtin_mul_overflow(size, each, &size) ? 0 : size;
}

static bool is_intrinsic(const struct info_entry *type)
{
    return type->name && (strstr(type->name, "Vector") || strstr(type->name, "Int128"));
}

static bool add_scalars(const struct debug_info *info, const struct info_entry *type,
                        uint64_t offset, int *visits, struct scalars *out)
{
    if (!type_is_aggregate(type)) {
        uint64_t size = type_size(info, type);
        if (!size || type->tag == DW_TAG_array_type || out->count == SCALAR_LIMIT)
            return false;
        out->items[out->count++] = (struct scalar){offset, size, type_is_float(type)};
        return true;
    }
    size_t before = out->count;
    child_each (field, info, type) {

        if (++*visits > VISIT_LIMIT)
            return false;
        if (is_field(field) &&
            !add_scalars(info, type_of(info, field), offset + field->offset, visits, out))
            return false;
    }
    return out->count > before && !is_intrinsic(type);
}

bool type_scalars(const struct debug_info *info, const struct info_entry *type, struct scalars *out)
{
    int visits = 0;
    out->count = 0;
    return add_scalars(info, type, 0, &visits, out);
}
