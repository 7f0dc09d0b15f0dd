#include "inspect/facts.h"

#include <stdio.h>

#include "base/text.h"

enum { BASE_CLASS_LIMIT = 256 };

const char *fact_complaint(struct target *target, enum clr_fact fact)
{
    char name[CLR_NAME_SIZE];
    return arena_printf(&target->arena, "the symbols lack the runtime's %s, so %s",
                        clr_fact_name(fact, name), clr_features[clr_facts[fact].feature].unknown);
}

/* A target without any DWARF has a warning of its own. */
void facts_note_missing(struct target *target, enum clr_fact fact)
{
    if (!target->layouts || target->is_fact_missing[fact])
        return;
    target->is_fact_missing[fact] = true;
    target->missing_by_feature[clr_facts[fact].feature] = fact;
    target_warn(target, "%s", fact_complaint(target, fact));
}

enum clr_fact facts_missing(const struct target *target, enum clr_feature feature)
{
    while (feature && !target->missing_by_feature[feature])
        feature = clr_features[feature].needs;
    return target->missing_by_feature[feature];
}

const struct layout *fact_type(struct target *target, enum clr_fact type)
{
    clr_each_spelling (name, type) {
        const struct layout *layout = clr_is_managed_type(type)
                                          ? layouts_managed(target->layouts, name.text)
                                          : layouts_native(target->layouts, name.text);
        if (layout)
            return layout;
    }
    if (!clr_is_optional_type(type))
        facts_note_missing(target, type);
    return NULL;
}

struct target_value fact_at(struct target *target, enum clr_fact type, uint64_t address)
{
    return value_at(address ? fact_type(target, type) : NULL, address);
}

bool fact_is_instance(struct target *target, enum clr_fact type, uint64_t address)
{
    if (!address || (!clr_is_optional_type(type) && !fact_type(target, type)))
        return false;
    clr_each_spelling (name, type)
        if (object_is_a(target, address, name.text))
            return true;
    return false;
}

static const struct layout *base_spelled(enum clr_fact type, const struct layout *layout)
{
    for (size_t depth = 0; layout && depth < BASE_CLASS_LIMIT; depth++, layout = layout->base)
        if (clr_is_spelled(type, layout->name))
            return layout;
    return NULL;
}

bool fact_is_base(enum clr_fact type, const struct layout *layout)
{
    return base_spelled(type, layout) != NULL;
}

const struct member *fact_try_member(struct target *target, const struct layout *layout,
                                     enum clr_fact field, uint64_t *offset)
{
    clr_each_spelling (name, field) {
        const struct member *member = layouts_field(target->layouts, layout, name.text, offset);
        if (member)
            return member;
    }
    return NULL;
}

struct target_value fact_field(struct target *target, struct target_value holder,
                               enum clr_fact field)
{
    uint64_t offset = 0;
    holder = value_follow(target, holder);
    if (!holder.layout)
        return holder;
    const struct layout *layout =
        layouts_of_member(target->layouts, fact_try_member(target, holder.layout, field, &offset));
    if (!layout)
        facts_note_missing(target, field);
    return value_at(layout, holder.address + offset);
}

bool fact_read(struct target *target, struct target_value holder, enum clr_fact field,
               uint64_t *out)
{
    return value_read(target, fact_field(target, holder, field), out);
}

/* The compiler describes no field of a class that the program never creates. */
const struct member *fact_member(struct target *target, const struct layout *layout,
                                 enum clr_fact field, uint64_t *offset)
{
    const struct member *member = fact_try_member(target, layout, field, offset);
    const struct layout *owner = member ? NULL : base_spelled(clr_facts[field].owner, layout);
    if (owner && owner->fields.count)
        facts_note_missing(target, field);
    return member;
}

static struct target_value managed_static(struct target *target, enum clr_fact member)
{
    const struct layout *owner = fact_type(target, clr_facts[member].owner);
    if (!owner || !owner->statics.count) /* the program uses none of them */
        return (struct target_value){0};
    vec_each (field, &owner->statics)
        if (clr_is_spelled(member, field->name))
            return value_static(target, field);
    facts_note_missing(target, member);
    return (struct target_value){0};
}

struct target_value fact_try_native_static(struct target *target, enum clr_fact member,
                                           const char *scope)
{
    clr_each_spelling (owner, clr_facts[member].owner) {
        if (!text_after(owner.text, scope))
            continue;
        clr_each_spelling (name, member) {
            char qualified[2 * CLR_NAME_SIZE + 2];
            snprintf(qualified, sizeof qualified, "%s::%s", owner.text, name.text);
            struct target_value value = value_global(target, qualified);
            if (value.layout)
                return value;
        }
    }
    return (struct target_value){0};
}

struct target_value fact_static(struct target *target, enum clr_fact member, const char *scope)
{
    if (clr_is_managed_type(clr_facts[member].owner))
        return managed_static(target, member);
    struct target_value value = fact_try_native_static(target, member, scope);
    if (!value.layout)
        facts_note_missing(target, member);
    return value;
}

struct target_value fact_global(struct target *target, enum clr_fact global)
{
    clr_each_spelling (name, global) {
        struct target_value value = value_global(target, name.text);
        if (value.layout)
            return value;
    }
    facts_note_missing(target, global);
    return (struct target_value){0};
}

bool fact_symbol(struct target *target, enum clr_fact symbol, uint64_t *address)
{
    clr_each_spelling (name, symbol) {
        *address = target_symbol(target, name.text);
        if (*address)
            return true;
    }
    facts_note_missing(target, symbol);
    return false;
}

bool fact_enumerator(struct target *target, enum clr_fact enumerator, uint64_t *out)
{
    clr_each_spelling (type, clr_facts[enumerator].owner)
        clr_each_spelling (name, enumerator)
            if (layouts_enumerator(target->layouts, type.text, name.text, out))
                return true;
    facts_note_missing(target, enumerator);
    return false;
}

bool fact_starts_name(enum clr_fact fact, const char *name)
{
    clr_each_spelling (start, fact)
        if (name && core_name_after(name, start.text))
            return true;
    return false;
}
