#include "dwarfgen/passes/type_index.h"

#include "base/text.h"
#include "clr/mangling.h"

void type_index_init(struct type_index *index, const struct model *model, struct catalog *catalog)
{
    *index = (struct type_index){0};
    vec_each (item, &model->types) {
        struct type *type = *item;
        if (type->kind == TYPE_BASE) {
            const char *keyword = text_equal(type->name, "char16_t") ? "char" : type->name;
            strmap_slot(&index->keywords, keyword, strlen(keyword))->pointer = type;
        }
        if (type->kind != TYPE_CLASS && type->kind != TYPE_ENUM)
            continue;
        index->object = type->is_object ? type : index->object;
        strmap_slot(&index->classes, type->mangled_name, strlen(type->mangled_name))->pointer =
            type;
        const struct managed_type *named = catalog_type(catalog, type->mangled_name);
        if (!named || text_after(type->mangled_name, CLR_MANGLED_BOX))
            continue;
        union map_value *slot = intmap_slot(&index->named, (uintptr_t)named);
        if (!slot->pointer || type->kind == TYPE_ENUM) /* an enum may be described as both */
            slot->pointer = type;
    }
}

void type_index_deinit(struct type_index *index)
{
    strmap_deinit(&index->classes);
    strmap_deinit(&index->keywords);
    intmap_deinit(&index->named);
}

struct type *type_index_find(const struct type_index *index, struct model *model,
                             const struct managed_type *declared)
{
    if (!declared)
        return NULL;
    const char *name = declared->full_name;
    struct type *type = strmap_get(&index->keywords, name, strlen(name)).pointer;
    if (!type)
        type = intmap_get(&index->named, (uintptr_t)declared).pointer;
    if (!type || type->kind != TYPE_CLASS)
        return type;
    if (!type->is_defined)
        return NULL;
    return type_is_struct(type) ? type : model_reference_to(model, type);
}
