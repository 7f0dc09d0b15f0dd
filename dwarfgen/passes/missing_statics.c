/* missing_statics.c: the thread statics that the compiler does not describe.
 *
 * It leaves them out unless their type also has an ordinary static that holds a reference
 * (UserDefinedTypeDescriptor.cs), and may leave out the type too. In a thread's object for the type
 * they follow the MethodTable pointer in the order of their declarations, each at its alignment
 * (ComputeStaticFieldLayout in MetadataFieldLayoutAlgorithm.cs). */
#include "base/map.h"
#include "base/text.h"
#include "clr/mangling.h"
#include "dwarfgen/passes/pass.h"

enum { WORD_SIZE = 8 };

struct adder {
    struct program *program;
    struct type *object;
    struct strmap classes;  /* by mangled name */
    struct strmap keywords; /* the base types, by their name in C# */
    struct intmap named;    /* classes and enums, by the address of the catalog's type */
};

static void index_types(struct adder *a)
{
    vec_each (item, &a->program->model->types) {
        struct type *type = *item;
        if (type->kind == TYPE_BASE) {
            const char *keyword = text_equal(type->name, "char16_t") ? "char" : type->name;
            strmap_slot(&a->keywords, keyword, strlen(keyword))->pointer = type;
        }
        if (type->kind != TYPE_CLASS && type->kind != TYPE_ENUM)
            continue;
        a->object = type->is_object ? type : a->object;
        strmap_slot(&a->classes, type->mangled_name, strlen(type->mangled_name))->pointer = type;
        const struct managed_type *named = catalog_type(a->program->catalog, type->mangled_name);
        if (!named || text_after(type->mangled_name, CLR_MANGLED_BOX))
            continue;
        union map_value *slot = intmap_slot(&a->named, (uintptr_t)named);
        if (!slot->pointer || type->kind == TYPE_ENUM) /* an enum may be described as both */
            slot->pointer = type;
    }
}

/* NULL if the DWARF has no such type. */
static struct type *type_of_field(const struct adder *a, const struct thread_static *field)
{
    struct model *model = a->program->model;
    const char *name = field->type ? field->type->full_name : "";
    struct type *type = strmap_get(&a->keywords, name, strlen(name)).pointer;
    if (type)
        return type;
    type = intmap_get(&a->named, (uintptr_t)field->type).pointer;
    if (type && type->kind == TYPE_CLASS && !type->is_defined)
        type = NULL;
    if (type && type->kind == TYPE_CLASS && !type_is_struct(type))
        return model_reference_to(model, type);
    if (field->is_reference && a->object)
        return model_reference_to(model, a->object);
    return text_ends_with(name, "*") ? model_pointer_to(model, NULL) : type;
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

static size_t add_to_class(struct adder *a, const char *mangled, uint64_t index_vaddr)
{
    struct model *model = a->program->model;
    struct thread_statics fields = catalog_thread_statics(a->program->catalog, mangled);
    struct type *owner = strmap_get(&a->classes, mangled, strlen(mangled)).pointer;
    if (!fields.count || (owner && (!owner->is_defined || has_static(owner, fields.items->name))))
        return 0;
    if (!owner) {
        owner = model_add_type(model, TYPE_CLASS, mangled);
        owner->is_defined = true;
    }

    uint64_t end = WORD_SIZE;
    vec_each (field, &fields) {
        struct type *type = type_of_field(a, field);
        uint64_t offset = offset_after(end, type);
        end = offset ? offset + type->size : 0;
        struct storage storage = {0};
        if (offset && offset <= UINT32_MAX)
            storage = thread_storage(a->program, index_vaddr, (uint32_t)offset);
        model_add_static(model, owner,
                         (struct static_field){arena_strdup(&model->arena, field->name),
                                               type ? type : model->unknown_type, storage});
    }
    return fields.count;
}

size_t add_thread_statics(struct program *p)
{
    struct adder a = {p};
    size_t count = 0;
    index_types(&a);
    vec_each (symbol, &p->model->labels.others) {
        const char *type = text_after(symbol->name, "__TypeThreadStaticIndex");
        if (type)
            count += add_to_class(&a, type, symbol->entry.st_value);
    }
    strmap_deinit(&a.classes);
    strmap_deinit(&a.keywords);
    intmap_deinit(&a.named);
    return count;
}
