#include "dwarfgen/model.h"

#include "base/search.h"
#include "base/sort.h"
#include "base/text.h"

void model_deinit(struct model *model)
{
    frames_deinit(&model->frames);
    vec_deinit(&model->types);
    vec_deinit(&model->methods);
    vec_deinit(&model->declarations);
    vec_deinit(&model->placeholders);
    vec_deinit(&model->inlinees);
    vec_deinit(&model->files);
    vec_deinit(&model->sources);
    vec_deinit(&model->method_starts);
    labels_deinit(&model->labels);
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
    type->is_object = kind == TYPE_CLASS && text_equal(name, "Object");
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

void model_add_static(struct model *model, struct type *owner, struct static_field field)
{
    size_t count = owner->statics.count;
    if (count >= owner->static_capacity) {
        owner->static_capacity = 2 * count + 1;
        struct static_field *moved =
            arena_array(&model->arena, struct static_field, owner->static_capacity);
        if (count)
            memcpy(moved, owner->statics.items, count * sizeof *moved);
        owner->statics.items = moved;
    }
    owner->statics.items[owner->statics.count++] = field;
}

struct type *model_find_class(const struct model *model, const char *mangled_name)
{
    vec_each (type, &model->types)
        if ((*type)->kind == TYPE_CLASS && text_equal((*type)->mangled_name, mangled_name))
            return *type;
    return NULL;
}

struct placed_method {
    uint64_t start;
    struct method *method;
};

void model_sort_methods(struct model *model)
{
    VEC(struct placed_method) placed = {0};
    vec_each (method, &model->methods)
        vec_push(&placed, (struct placed_method){(*method)->code.start, *method});
    vec_sort_by_key(&placed);
    model->methods.count = model->method_starts.count = 0;
    vec_each (item, &placed) {
        vec_push(&model->methods, item->method);
        vec_push(&model->method_starts, item->start);
    }
    vec_deinit(&placed);
}

struct method *model_method_at(const struct model *model, uint64_t vaddr)
{
    size_t next = first_index(i, model->method_starts.count, model->method_starts.items[i] > vaddr);
    struct method *method = next ? model->methods.items[next - 1] : NULL;
    return method && vaddr < method->code.end ? method : NULL;
}

/* gdb and lldb show a function under its demangled linkage name, and `_Z<length><text>` demangles
 * to the text. Every other way to spell a dotted name fails in one of them. */
void method_add_linkage_name(const struct method *method, struct buffer *out)
{
    if (!method->identity) {
        buffer_text(out, method->symbol);
        return;
    }
    size_t length = strlen(method->identity->full_name), unit = 1;
    while (unit * 10 <= length)
        unit *= 10;
    buffer_text(out, "_Z");
    for (; unit; unit /= 10)
        buffer_u8(out, '0' + length / unit % 10);
    buffer_add(out, method->identity->full_name, length);
}

static void detach_method(struct method *method, struct arena *arena)
{
    method->name = method->identity ? method->name : arena_strdup(arena, method->name);
    method->symbol = method->identity ? NULL : arena_strdup(arena, method->symbol);
}

void model_drop_mangled_names(struct model *model)
{
    vec_each (item, &model->types) {
        struct type *type = *item;
        if (type->name && type->name == type->mangled_name)
            type->name = arena_strdup(&model->arena, type->name);
        type->mangled_name = NULL;
    }
    vec_each (method, &model->methods)
        detach_method(*method, &model->arena);
    vec_each (method, &model->declarations)
        detach_method(*method, &model->arena);
}

const struct field *type_field(const struct type *type, const char *name)
{
    vec_each (field, &type->fields)
        if (text_equal(field->name, name))
            return field;
    return NULL;
}
