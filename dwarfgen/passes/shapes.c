/* shapes.c: reshapes types so that plain debuggers print their values the way C# has them. */
#include "base/text.h"
#include "clr/mangling.h"
#include "dwarfgen/passes/pass.h"

size_t shape_strings(struct program *p)
{
    struct type *string = model_find_class(p->model, "String");
    const struct field *length = string ? type_field(string, "_stringLength") : NULL;
    struct field *text = string ? (struct field *)type_field(string, "_firstChar") : NULL;
    if (!length || !text || text->offset != length->offset + 4 || text->type->kind != TYPE_BASE)
        return 0;
    text->type = model_elements(p->model, text->type, LENGTH_OF_STRING, 0);
    return 1;
}

/* An array holds its length, then for several dimensions their lengths and lower bounds, then the
 * elements row by row. Its base class Array only repeats the length. */
static bool shape_array(struct model *model, struct type *type, struct type *object)
{
    const struct field *length = type_field(type, "m_NumComponents"),
                       *data = type_field(type, "m_Data");
    const struct field *bounds = type_field(type, "m_Bounds");
    if (!length || !data || data->type->kind != TYPE_ELEMENTS)
        return false;

    struct field *fields = arena_array(&model->arena, struct field, 4), *next = fields;
    *next++ = (struct field){"Length", length->type, length->offset};
    if (bounds) {
        *next++ = (struct field){"Lengths", bounds->type, bounds->offset};
        *next++ =
            (struct field){"LowerBounds", bounds->type, bounds->offset + 4 * bounds->type->length};
    }
    *next++ = (struct field){"Data", model_elements(model, data->type->target, LENGTH_OF_ARRAY, 0),
                             data->offset};
    type->fields.items = fields;
    type->fields.count = (size_t)(next - fields);
    type->target = object ? object : type->target;
    return true;
}

size_t shape_arrays(struct program *p)
{
    struct model *model = p->model;
    struct type *object = model_find_class(model, "Object");
    size_t count = 0;
    for (size_t i = 0; i < model->types.count; i++) {
        struct type *type = model->types.items[i];
        if (type->kind == TYPE_CLASS && (text_after(type->mangled_name, CLR_MANGLED_VECTOR) ||
                                         text_after(type->mangled_name, CLR_MANGLED_ARRAY)))
            count += shape_array(model, type, object);
    }
    return count;
}

/* The compiler describes an inline array or a `fixed` buffer by its first item. This comes after
 * the passes that tell from a struct's fields which registers it is in. */
size_t shape_inline_arrays(struct program *p)
{
    size_t count = 0;
    for (size_t i = 0; i < p->model->types.count; i++) {
        struct type *type = p->model->types.items[i];
        if (type->kind != TYPE_CLASS || !type->length)
            continue;
        struct field *first = type->fields.items;
        if ((uint64_t)first->type->size * type->length > type->size)
            continue;
        first->type = model_elements(p->model, first->type, LENGTH_FIXED, type->length);
        count++;
    }
    return count;
}

static bool buries_values(const struct type *type)
{
    if (text_equal(type->mangled_name, "String"))
        return true;
    vec_each (field, &type->statics)
        if (field->type == type)
            return true;
    return false;
}

/* gdb prints a type's statics with each of its values, and theirs in turn, so that one `decimal`
 * fills a screen. Such statics move into a nested class: `decimal::statics::One`. */
size_t nest_statics(struct program *p)
{
    struct model *model = p->model;
    size_t count = 0;
    for (size_t i = 0, type_count = model->types.count; i < type_count; i++) {
        struct type *type = model->types.items[i];
        if (!type->statics.count || !buries_values(type))
            continue;
        struct type *holder = model_add_type(model, TYPE_CLASS, "statics");
        holder->parent = type;
        holder->is_defined = true;
        holder->statics.items = type->statics.items;
        holder->statics.count = type->statics.count;
        count += type->statics.count;
        type->statics.count = type->static_capacity = 0;
    }
    return count;
}
