#include "metadata/sharing.h"

typedef bool keeps_argument(const struct type *argument, const struct type *other, size_t index);

static bool is_not_canon(const struct type *argument, const struct type *other, size_t index)
{
    (void)other, (void)index;
    return !type_is_canon(argument);
}

static bool is_canon(const struct type *argument, const struct type *other, size_t index)
{
    return !is_not_canon(argument, other, index);
}

static bool is_in_both(const struct type *argument, const struct type *other, size_t index)
{
    return other && index < other->count && other->parts[index] == argument;
}

/* `holder` is a named type or a list, whose parameters start at that row of GenericParam. */
static struct type *hide_in(struct library *library, struct ecma *ecma, uint32_t first_parameter,
                            struct type *holder, const struct type *other, keeps_argument *keeps)
{
    if (!holder || !holder->count)
        return holder;
    struct type *parts[MAX_PARTS];
    for (uint32_t i = 0; i < holder->count; i++)
        parts[i] = keeps(holder->parts[i], other, i)
                       ? holder->parts[i]
                       : type_parameter(library, ecma, first_parameter + i);
    return holder->definition ? type_named(library, holder->definition, parts, holder->count)
                              : type_compound(library, TYPE_LIST, 0, parts, holder->count);
}

static void hide(struct library *library, struct method *method, const struct method *other,
                 keeps_argument *keeps)
{
    struct assembly *assembly = method_assembly(method);
    if (!assembly)
        return;
    if (method->arguments)
        method->arguments = hide_in(library, &assembly->ecma, method_type_parameters(method).first,
                                    method->arguments, other ? other->arguments : NULL, keeps);
    method->owner = hide_in(library, &assembly->ecma, method->owner->definition->first_parameter,
                            method->owner, other ? other->owner : NULL, keeps);
}

void sharing_hide_canon(struct library *library, struct method *method)
{
    hide(library, method, NULL, is_not_canon);
}

void sharing_hide_values(struct library *library, struct method *method)
{
    hide(library, method, NULL, is_canon);
}

void sharing_hide_differences(struct library *library, struct method *method,
                              const struct method *other)
{
    hide(library, method, other, is_in_both);
}
