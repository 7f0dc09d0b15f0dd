/* plan.c: shares types and methods out among units.
 *
 * A group is an outermost class with all that is nested in it, or a method that has no
 * class and no lines; the two kinds share no unit. Groups are packed into units in the order of
 * their names, which keeps the instantiations of a generic class, and so the users of a source
 * file, together. The placeholders have the last unit to themselves. */
#include "base/text.h"
#include "dwarfgen/write/unit.h"

/* Roughly in entries. Smaller units repeat more declarations; larger ones take longer to read. */
enum { UNIT_WEIGHT = 600 };

struct group {
    const char *assembly, *name;
    size_t order, weight;
    uint32_t unit;
};

static const struct type *outermost(const struct type *type)
{
    while (type->parent && type->parent->kind != TYPE_NAMESPACE)
        type = type->parent;
    return type;
}

static bool has_home(const struct type *type)
{
    return (type->kind == TYPE_CLASS && type->is_defined) || type->kind == TYPE_ENUM;
}

static int by_name(const void *a, const void *b)
{
    const struct group *first = *(struct group *const *)a, *second = *(struct group *const *)b;
    int order = first->assembly == second->assembly ? 0 : strcmp(first->assembly, second->assembly);
    order = order ? order : strcmp(first->name, second->name);
    return order ? order : ORDER(first->order, second->order);
}

static size_t weight_of(const struct method *method)
{
    size_t weight = 2 + method->parameters.count;
    list_each (variable, method->variables)
        weight += method->frames.count;
    return weight;
}

/* There is a place for a group at each type's index, and after those at each method's. */
static struct group *group_of_method(const struct model *model, struct group *groups, size_t index)
{
    const struct method *method = model->methods.items[index];
    if (method->is_declared && has_home(method->owner))
        return &groups[outermost(method->owner)->index];
    return &groups[model->types.count + index];
}

static void weigh_groups(const struct model *model, struct group *groups)
{
    vec_each (type, &model->types) {
        if (!has_home(*type))
            continue;
        const struct type *outer = outermost(*type);
        struct group *group = &groups[outer->index];
        group->assembly = outer->assembly;
        group->name = outer->name;
        group->weight +=
            1 + (*type)->fields.count + (*type)->statics.count + (*type)->enumerators.count;
    }
    for (size_t i = 0; i < model->methods.count; i++) {
        const struct method *method = model->methods.items[i];
        struct group *group = group_of_method(model, groups, i);
        group->weight += weight_of(method);
        if (!group->name) {
            group->name = ""; /* so these stay in the order of their addresses */
            group->assembly =
                method->identity && *method->identity->assembly ? method->identity->assembly : NULL;
        }
    }
}

static void pack_groups(struct group *groups, size_t count, struct unit_plans *out)
{
    VEC(struct group *) sorted = {0};
    for (struct group *group = groups; group < groups + count; group++) {
        group->order = (size_t)(group - groups);
        group->assembly = group->assembly ? group->assembly : "managed";
        if (group->weight)
            vec_push(&sorted, group);
    }
    vec_sort(&sorted, by_name);

    size_t weight = 0;
    vec_each (item, &sorted) {
        struct group *group = *item;
        if (!out->count || weight + group->weight > UNIT_WEIGHT ||
            !text_equal(group->assembly, vec_last(out)->assembly) ||
            !*group->name != !*item[-1]->name) {
            vec_push(out, (struct unit_plan){.assembly = group->assembly});
            weight = 0;
        }
        weight += group->weight;
        group->unit = (uint32_t)out->count;
    }
    vec_deinit(&sorted);
}

void units_plan(const struct model *model, struct type_state *states, struct unit_plans *out)
{
    size_t group_count = model->types.count + model->methods.count;
    struct group *groups = memory_zeroed(group_count, sizeof *groups);
    weigh_groups(model, groups);
    pack_groups(groups, group_count, out);

    vec_each (type, &model->types) {
        uint32_t home = has_home(*type) ? groups[outermost(*type)->index].unit : 0;
        states[(*type)->index].home = home;
        if (home)
            vec_push(&out->items[home - 1].types, *type);
    }
    for (size_t i = 0; i < model->methods.count; i++) {
        struct method *method = model->methods.items[i];
        vec_push(&out->items[group_of_method(model, groups, i)->unit - 1].methods, method);
        if (method->is_member)
            vec_push(&states[method->owner->index].members, method);
    }
    vec_each (method, &model->declarations)
        vec_push(&states[(*method)->owner->index].members, *method);
    if (model->placeholders.count)
        vec_push(out, (struct unit_plan){.assembly = "managed"});
    vec_each (method, &model->placeholders)
        vec_push(&vec_last(out)->methods, *method);
    free(groups);
}
