#include "metadata/sharing.h"

typedef bool keeps_argument(const struct ecma_type *argument, const struct ecma_type *other,
                            size_t index);

static bool is_not_canon(const struct ecma_type *argument, const struct ecma_type *other,
                         size_t index)
{
    (void)other, (void)index;
    return !type_is_canon(argument);
}

static bool is_canon(const struct ecma_type *argument, const struct ecma_type *other, size_t index)
{
    return !is_not_canon(argument, other, index);
}

static bool is_in_both(const struct ecma_type *argument, const struct ecma_type *other,
                       size_t index)
{
    return other && index < other->count && other->parts[index] == argument;
}

/* `holder` is a named type or a list, whose parameters start at that row of GenericParam. */
static struct ecma_type *hide_in(struct assembly_set *set, struct ecma *ecma,
                                 uint32_t first_parameter, struct ecma_type *holder,
                                 const struct ecma_type *other, keeps_argument *keeps)
{
    if (!holder || !holder->count)
        return holder;
    struct ecma_type *parts[MAX_PARTS];
    for (uint32_t i = 0; i < holder->count; i++)
        parts[i] = keeps(holder->parts[i], other, i)
                       ? holder->parts[i]
                       : type_parameter(set, ecma, first_parameter + i);
    return holder->definition ? type_named(set, holder->definition, parts, holder->count)
                              : type_compound(set, ECMA_TYPE_LIST, 0, parts, holder->count);
}

static void hide(struct assembly_set *set, struct ecma_method *method,
                 const struct ecma_method *other, keeps_argument *keeps)
{
    struct assembly *assembly = method_assembly(method);
    if (!assembly)
        return;
    if (method->arguments)
        method->arguments = hide_in(set, &assembly->ecma, method_type_parameters(method).first,
                                    method->arguments, other ? other->arguments : NULL, keeps);
    method->owner = hide_in(set, &assembly->ecma, method->owner->definition->first_parameter,
                            method->owner, other ? other->owner : NULL, keeps);
}

void sharing_hide_canon(struct assembly_set *set, struct ecma_method *method)
{
    hide(set, method, NULL, is_not_canon);
}

void sharing_hide_values(struct assembly_set *set, struct ecma_method *method)
{
    hide(set, method, NULL, is_canon);
}

void sharing_hide_differences(struct assembly_set *set, struct ecma_method *method,
                              const struct ecma_method *other)
{
    hide(set, method, other, is_in_both);
}
