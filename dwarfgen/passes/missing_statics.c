/* missing_statics.c: the thread statics that the compiler does not describe.
 *
 * It leaves them out unless their type also has an ordinary static that holds a reference
 * (UserDefinedTypeDescriptor.cs), and may leave out the type too. In a thread's object for the type
 * they follow the MethodTable pointer in the order of their declarations, each at its alignment
 * (ComputeStaticFieldLayout in MetadataFieldLayoutAlgorithm.cs). */
#include "base/map.h"
#include "base/text.h"
#include "dwarfgen/passes/pass.h"

enum { WORD_SIZE = 8 };

/* NULL if the DWARF has no such type. */
static struct type *type_of_field(struct program *p, const struct thread_static *field)
{
    struct type *type = type_index_find(&p->types, p->model, field->type);
    if (type)
        return type;
    if (field->is_reference && p->types.object)
        return model_reference_to(p->model, p->types.object);
    bool is_pointer = field->type && text_ends_with(field->type->full_name, "*");
    return is_pointer ? model_pointer_to(p->model, NULL) : NULL;
}

/* The offset of a field that comes after `end` bytes, or 0 if that is not certain. The DWARF does
 * not give a struct's alignment, but it divides the size, and is a word if there are references. */
static uint64_t offset_after(uint64_t end, const struct type *type)
{
    if (!end || !type || !type->size)
        return 0;
    uint32_t alignment = type->has_references ? WORD_SIZE : type->size & -type->size;
    uint64_t offset = (end + alignment - 1) / alignment * alignment;
    return type->kind == TYPE_CLASS && !type->has_references && offset != end ? 0 : offset;
}

static bool has_static(const struct type *type, const char *name)
{
    vec_each (field, &type->statics)
        if (text_equal(field->name, name))
            return true;
    return false;
}

static size_t add_to_class(struct program *p, const char *mangled, uint64_t index_vaddr)
{
    struct model *model = p->model;
    struct thread_statics fields = catalog_thread_statics(p->catalog, mangled);
    struct type *owner = strmap_get(&p->types.classes, mangled, strlen(mangled)).pointer;
    if (!fields.count || (owner && (!owner->is_defined || has_static(owner, fields.items->name))))
        return 0;
    if (!owner) {
        owner = model_add_type(model, TYPE_CLASS, mangled);
        owner->is_defined = true;
    }

    uint64_t end = WORD_SIZE;
    vec_each (field, &fields) {
        struct type *type = type_of_field(p, field);
        uint64_t offset = offset_after(end, type);
        end = offset ? offset + type->size : 0;
        struct storage storage = {0};
        if (offset && offset <= UINT32_MAX)
            storage = thread_storage(p, index_vaddr, (uint32_t)offset);
        model_add_static(model, owner,
                         (struct static_field){arena_strdup(&model->arena, field->name),
                                               type ? type : model->unknown_type, storage});
    }
    return fields.count;
}

size_t add_thread_statics(struct program *p)
{
    size_t count = 0;
    vec_each (symbol, &p->model->labels.others) {
        const char *type = text_after(symbol->name, "__TypeThreadStaticIndex");
        if (type)
            count += add_to_class(p, type, symbol->entry.st_value);
    }
    return count;
}
