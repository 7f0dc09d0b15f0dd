#include "metadata/type.h"

#include "base/text.h"

static struct ecma_type *intern(struct assembly_set *set, const struct ecma_type *head,
                                struct ecma_type *const *parts, size_t count)
{
    if (count > MAX_PARTS)
        return NULL;
    union {
        struct ecma_type type;
        char room[sizeof(struct ecma_type) + MAX_PARTS * sizeof(struct ecma_type *)];
    } wanted;
    wanted.type = *head;
    wanted.type.count = (uint32_t)count;
    for (size_t i = 0; i < count; i++) {
        if (!parts[i] || parts[i]->depth >= MAX_NESTING)
            return NULL;
        wanted.type.parts[i] = parts[i];
        if (wanted.type.depth <= parts[i]->depth)
            wanted.type.depth = parts[i]->depth + 1;
    }

    size_t size = sizeof(struct ecma_type) + count * sizeof *parts;
    size_t key_size = size - offsetof(struct ecma_type, kind);
    struct ecma_type *type = strmap_get(&set->types, &wanted.type.kind, key_size).pointer;
    if (!type) {
        type = arena_copy(&set->arena, &wanted, 1, size);
        strmap_slot(&set->types, &type->kind, key_size)->pointer = type;
    }
    return type;
}

struct ecma_type *type_named(struct assembly_set *set, struct definition *definition,
                             struct ecma_type *const *arguments, size_t count)
{
    struct ecma_type head = {.kind = ECMA_TYPE_NAMED, .definition = definition};
    return definition ? intern(set, &head, arguments, count) : NULL;
}

struct ecma_type *type_parameter(struct assembly_set *set, struct ecma *ecma, uint32_t row)
{
    struct slice name = slice_of(ecma_string(ecma, GenericParam_Name, row));
    struct definition *definition = assembly_set_make(set, "", name);
    return intern(set, &(struct ecma_type){.kind = ECMA_TYPE_PARAMETER, .definition = definition},
                  NULL, 0);
}

struct ecma_type *type_compound(struct assembly_set *set, enum ecma_type_kind kind, uint32_t number,
                                struct ecma_type *const *parts, size_t count)
{
    return intern(set, &(struct ecma_type){.kind = kind, .number = number}, parts, count);
}

bool type_is_core(const struct ecma_type *type, const char *name)
{
    const struct definition *d = type->definition;
    return d && d->assembly && text_equal(d->name, name) && text_equal(d->space, "System") &&
           text_equal(d->assembly->name, CORE_LIBRARY);
}

bool type_is_canon(const struct ecma_type *type)
{
    const struct definition *d = type->definition;
    return d && !d->assembly && text_equal(d->name, "__Canon");
}

/* C# always repeats them. F# closures need not, and then have none. */
uint32_t type_inherited_count(const struct ecma_type *type)
{
    const struct definition *d = type->definition;
    uint32_t count = type->count ? type->count : d->arity;
    return d->enclosing && d->enclosing->arity <= count ? d->enclosing->arity : 0;
}

struct ecma_type *type_enclosing(struct assembly_set *set, const struct ecma_type *type)
{
    if (!type->definition)
        return NULL;
    return type_named(set, type->definition->enclosing, type->parts,
                      type->count ? type_inherited_count(type) : 0);
}

struct slice method_name(const struct ecma_method *method)
{
    if (!method->row)
        return method->made_name.size ? method->made_name : slice_of("");
    return slice_of(ecma_string(&method_assembly(method)->ecma, MethodDef_Name, method->row));
}

struct ecma_rows method_type_parameters(const struct ecma_method *method)
{
    if (!method->row)
        return (struct ecma_rows){0};
    return ecma_find(&method_assembly(method)->ecma, GenericParam_Owner,
                     token_make(TABLE_MethodDef, method->row));
}
