#include "metadata/type.h"

#include "base/text.h"

static struct type *intern(struct library *library, const struct type *head,
                           struct type *const *parts, size_t count)
{
    if (count > MAX_PARTS)
        return NULL;
    union {
        struct type type;
        char room[sizeof(struct type) + MAX_PARTS * sizeof(struct type *)];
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

    size_t size = sizeof(struct type) + count * sizeof *parts;
    size_t key_size = size - offsetof(struct type, kind);
    struct type *type = strmap_get(&library->types, &wanted.type.kind, key_size).pointer;
    if (!type) {
        type = arena_copy(&library->arena, &wanted, 1, size);
        strmap_slot(&library->types, &type->kind, key_size)->pointer = type;
    }
    return type;
}

struct type *type_named(struct library *library, struct definition *definition,
                        struct type *const *arguments, size_t count)
{
    struct type head = {.kind = TYPE_NAMED, .definition = definition};
    return definition ? intern(library, &head, arguments, count) : NULL;
}

struct type *type_parameter(struct library *library, struct ecma *ecma, uint32_t row)
{
    struct slice name = slice_of(ecma_string(ecma, GenericParam_Name, row));
    struct definition *definition = library_make(library, "", name);
    return intern(library, &(struct type){.kind = TYPE_PARAMETER, .definition = definition}, NULL,
                  0);
}

struct type *type_compound(struct library *library, enum type_kind kind, uint32_t number,
                           struct type *const *parts, size_t count)
{
    return intern(library, &(struct type){.kind = kind, .number = number}, parts, count);
}

bool type_is_core(const struct type *type, const char *name)
{
    const struct definition *d = type->definition;
    return d && d->assembly && text_equal(d->name, name) && text_equal(d->space, "System") &&
           text_equal(d->assembly->name, CORE_LIBRARY);
}

bool type_is_canon(const struct type *type)
{
    const struct definition *d = type->definition;
    return d && !d->assembly && text_equal(d->name, "__Canon");
}

/* C# always repeats them. F# closures need not, and then have none. */
uint32_t type_inherited_count(const struct type *type)
{
    const struct definition *d = type->definition;
    uint32_t count = type->count ? type->count : d->arity;
    return d->enclosing && d->enclosing->arity <= count ? d->enclosing->arity : 0;
}

struct type *type_enclosing(struct library *library, const struct type *type)
{
    if (!type->definition)
        return NULL;
    return type_named(library, type->definition->enclosing, type->parts,
                      type->count ? type_inherited_count(type) : 0);
}

struct slice method_name(const struct method *method)
{
    if (!method->row)
        return method->made_name.size ? method->made_name : slice_of("");
    return slice_of(ecma_string(&method_assembly(method)->ecma, MethodDef_Name, method->row));
}

struct ecma_rows method_type_parameters(const struct method *method)
{
    if (!method->row)
        return (struct ecma_rows){0};
    return ecma_find(&method_assembly(method)->ecma, GenericParam_Owner,
                     token_make(TABLE_MethodDef, method->row));
}
