#include "dwarfgen/model.h"

#include "base/text.h"

void model_deinit(struct model *model)
{
    frames_deinit(&model->frames);
    vec_deinit(&model->types);
    vec_deinit(&model->methods);
    vec_deinit(&model->declarations);
    vec_deinit(&model->files);
    vec_deinit(&model->sources);
    vec_deinit(&model->data_symbols);
    vec_deinit(&model->runtime_unwind);
    runtime_facts_deinit(&model->runtime);
    arena_deinit(&model->arena);
}

struct type *model_add_type(struct model *model, enum type_kind kind, const char *name)
{
    struct type *type = arena_new(&model->arena, struct type);
    type->kind = kind;
    type->index = (uint32_t)model->types.count;
    type->name = type->mangled_name = name;
    vec_push(&model->types, type);
    return type;
}

static struct type *add_indirection(struct model *model, enum type_kind kind, struct type *target)
{
    struct type *type = model_add_type(model, kind, NULL);
    type->target = target;
    type->size = 8;
    return type;
}

struct type *model_pointer_to(struct model *model, struct type *target)
{
    if (!target)
        return add_indirection(model, TYPE_POINTER, NULL);
    if (!target->pointer)
        target->pointer = add_indirection(model, TYPE_POINTER, target);
    return target->pointer;
}

struct type *model_reference_to(struct model *model, struct type *target)
{
    if (!target || target->kind == TYPE_VOID)
        return model_pointer_to(model, target);
    if (!target->reference)
        target->reference = add_indirection(model, TYPE_REFERENCE, target);
    return target->reference;
}

struct type *model_elements(struct model *model, struct type *element, enum length_kind kind,
                            uint32_t length)
{
    struct type *type = model_add_type(model, TYPE_ELEMENTS, NULL);
    type->target = element;
    type->length_kind = kind;
    type->length = length;
    return type;
}

struct type *model_find_class(const struct model *model, const char *mangled_name)
{
    vec_each (type, &model->types)
        if ((*type)->kind == TYPE_CLASS && text_equal((*type)->mangled_name, mangled_name))
            return *type;
    return NULL;
}

static int by_address(const void *a, const void *b)
{
    const struct method *first = *(struct method *const *)a, *second = *(struct method *const *)b;
    int order = ORDER(first->code.start, second->code.start);
    return order ? order : strcmp(first->symbol, second->symbol);
}

void model_sort_methods(struct model *model)
{
    vec_sort(&model->methods, by_address);
}

static int holds(const void *key, const void *item)
{
    uint64_t vaddr = *(const uint64_t *)key;
    const struct method *method = *(struct method *const *)item;
    return vaddr < method->code.start ? -1 : vaddr >= method->code.end;
}

struct method *model_method_at(const struct model *model, uint64_t vaddr)
{
    if (!model->methods.count)
        return NULL;
    struct method **found =
        bsearch(&vaddr, model->methods.items, model->methods.count, sizeof *found, holds);
    return found ? *found : NULL;
}

bool type_is_struct(const struct type *type)
{
    return type->kind == TYPE_CLASS && !type->target && !text_equal(type->mangled_name, "Object");
}

const struct field *type_field(const struct type *type, const char *name)
{
    vec_each (field, &type->fields)
        if (text_equal(field->name, name))
            return field;
    return NULL;
}
