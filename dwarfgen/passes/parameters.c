/* parameters.c: makes a method's parameters agree with its declaration. */
#include "base/text.h"
#include "dwarfgen/passes/pass.h"

/* `this` becomes a pointer, as debuggers expect of a method. .NET 8 labels the first variable that
 * has a location `this`, whichever it is; that one's own name is then lost. */
size_t retype_this(struct program *p)
{
    size_t count = 0;
    vec_each (item, &p->model->methods) {
        struct method *method = *item;
        struct variable *first = method->variables;
        if (!method->has_this || !first || !first->is_artificial)
            continue;
        const struct type *declared = method->parameters.items[0]->target;
        if (type_is_indirect(first->type) && first->type->target == declared &&
            first->is_parameter) {
            first->type = method->parameters.items[0];
        } else {
            first->name = "";
            first->is_artificial = false;
        }
        count++;
    }
    return count;
}

static const char *declared_name(const struct method_work *w, size_t position)
{
    const struct method *method = w->method;
    if (method->has_this && position == 0)
        return "this";
    position -= method->has_this;
    if (w->source && position < w->source->parameter_count && *w->source->parameters[position])
        return w->source->parameters[position];
    return NULL;
}

static bool is_parameter_at(const struct method_work *w, const struct variable *variable,
                            size_t position)
{
    const struct method *method = w->method;
    const char *name = declared_name(w, position);
    if (!variable->is_parameter)
        return false;
    if (method->has_this && position == 0)
        return variable->is_artificial || !method->is_member; /* see captures.c */
    if (name && *variable->name)
        return text_equal(name, variable->name);
    return variable->type == method->parameters.items[position];
}

/* The compiler leaves out a parameter that has no location, so the ones that it lists are a
 * subsequence of those declared. Without the assembly a missing one is named by its position. */
size_t complete_parameters(struct method_work *w)
{
    struct method *method = w->method;
    size_t listed = 0, count = 0;
    list_each (variable, method->variables)
        listed += variable->is_parameter;
    if (!method->is_declared)
        return 0;

    struct variable **next = &method->variables;
    for (size_t position = 0; position < method->parameters.count;
         position++, next = &(*next)->next) {
        if (!*next ||
            (listed + count < method->parameters.count && !is_parameter_at(w, *next, position))) {
            struct variable *added = arena_new(w->arena, struct variable);
            *added = (struct variable){*next, "", method->parameters.items[position],
                                       .is_parameter = true,
                                       .is_artificial = method->has_this && position == 0};
            *next = added;
            count++;
        }
        const char *name = declared_name(w, position);
        if (!*(*next)->name)
            (*next)->name = name ? arena_strdup(w->arena, name)
                                 : arena_printf(w->arena, "__arg%zu", position + !method->has_this);
    }
    return count;
}
