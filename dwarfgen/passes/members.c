/* members.c: a field or method gets a member's C# name only where that name means it.
 *
 * Debuggers look a member up in the declared type of a value, and cannot dispatch. So:
 *   Id                    the field of a property whose getter just returns it
 *   <Id>k__BackingField   the same field, left as it is, if the getter computes something
 *   __virtual_Id          the same field, if a derived class overrides the property
 *   __computed_Id         a static without a location, in a class whose override computes it
 *   Order.Total           a virtual method that a derived class overrides, so that no call finds it
 * The extensions read these marks, and go by the run-time type. */
#include "base/map.h"
#include "base/search.h"
#include "base/text.h"
#include "dwarfgen/passes/pass.h"
#include "metadata/generated.h"

/* What derived classes do to a method. Without the assemblies, all that is known is that they have
 * a namesake, and it counts as both. */
enum { IS_OVERRIDDEN = 1, IS_HIDDEN = 2 };

struct hierarchy {
    struct model *model;
    struct intmap fates; /* by the address of a class_method */
    struct buffer scratch;
};

static const struct class_method *find_method(const struct type *type, struct slice name)
{
    const struct class_members *members = type ? type->members : NULL;
    if (!members)
        return NULL;
    size_t at =
        first_index(i, members->count, strncmp(members->items[i].name, name.text, name.size) >= 0);
    bool is_there = at < members->count && slice_equals(name, members->items[at].name);
    return is_there ? &members->items[at] : NULL;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct class_method *)a)->name, ((const struct class_method *)b)->name);
}

typedef VEC(struct class_method) method_list;

static void list_declared(method_list *lists, const struct method *method)
{
    if (method->is_declared && method->has_this && !method->identity && !method->owner->members &&
        !text_equal(method->name, ".ctor"))
        vec_push(&lists[method->owner->index],
                 (struct class_method){method->name, true, false, true});
}

/* For classes that no assembly describes, takes each method in the DWARF as maybe virtual. */
static void guess_members(struct model *model)
{
    method_list *lists = memory_zeroed(model->types.count, sizeof *lists);
    vec_each (method, &model->methods)
        list_declared(lists, *method);
    vec_each (method, &model->declarations)
        list_declared(lists, *method);
    for (size_t i = 0; i < model->types.count; i++) {
        if (!lists[i].count)
            continue;
        struct class_members *members = arena_new(&model->arena, struct class_members);
        vec_sort(&lists[i], by_name);
        array_assign(members, &model->arena, &lists[i]);
        model->types.items[i]->members = members;
        vec_deinit(&lists[i]);
    }
    free(lists);
}

void identify_members(struct program *p)
{
    vec_each (type, &p->model->types)
        if ((*type)->kind == TYPE_CLASS)
            (*type)->members = catalog_members(p->catalog, (*type)->mangled_name);
    guess_members(p->model);
}

static void note_fates(struct hierarchy *h, const struct type *type)
{
    vec_each (method, type->members) {
        struct slice name = slice_of(method->name);
        const struct type *base = type->target;
        for (unsigned depth = 0; base && depth < TYPE_DEPTH_LIMIT; base = base->target, depth++) {
            const struct class_method *inherited = find_method(base, name);
            if (inherited && inherited->is_virtual)
                intmap_slot(&h->fates, (uintptr_t)inherited)->number |=
                    (method->is_virtual ? IS_OVERRIDDEN : 0) |
                    (method->is_override ? 0 : IS_HIDDEN);
        }
    }
}

static void find_fates(struct hierarchy *h)
{
    struct intmap done = {0}; /* the instances of a generic class have the same members */
    vec_each (type, &h->model->types)
        if ((*type)->members && (*type)->target &&
            !intmap_slot(&done, (uintptr_t)(*type)->members)->number++)
            note_fates(h, *type);
    intmap_deinit(&done);
}

static uint64_t fate_of(const struct hierarchy *h, const struct class_method *method)
{
    return method ? intmap_get(&h->fates, (uintptr_t)method).number : 0;
}

static const struct class_method *find_getter(struct hierarchy *h, const struct type *type,
                                              struct slice property)
{
    h->scratch.size = 0;
    buffer_text(&h->scratch, "get_");
    buffer_add(&h->scratch, property.text, property.size);
    return find_method(type, slice_of(buffer_cstring(&h->scratch)));
}

typedef VEC(const char **) name_list;

static uint64_t *uses_of(struct strmap *uses, struct slice name)
{
    return &strmap_slot(uses, name.text, name.size)->number;
}

static bool rename_field(struct hierarchy *h, const struct type *type, const char **name)
{
    struct slice plain = generated_field_name(slice_of(*name));
    const struct class_method *getter = find_getter(h, type, plain);
    uint64_t fate = fate_of(h, getter);
    if ((getter && !getter->returns_own_field) || fate == (IS_OVERRIDDEN | IS_HIDDEN))
        return false; /* in the second case, no reader could tell which namesake overrides it */
    *name = arena_printf(&h->model->arena, "%s%.*s", fate == IS_OVERRIDDEN ? "__virtual_" : "",
                         (int)plain.size, plain.text);
    return true;
}

/* Renames `<Id>k__BackingField` and the like, unless two fields would then share a name. */
static size_t rename_fields(struct hierarchy *h, const struct type *type, const name_list *names)
{
    bool has_generated = false;
    vec_each (name, names)
        has_generated |= generated_field_name(slice_of(**name)).size != strlen(**name);
    if (!has_generated)
        return 0;

    struct strmap uses = {0};
    size_t count = 0;
    vec_each (name, names)
        ++*uses_of(&uses, generated_field_name(slice_of(**name)));
    vec_each (name, names) {
        struct slice plain = generated_field_name(slice_of(**name));
        if (plain.size != strlen(**name) && *uses_of(&uses, plain) == 1)
            count += rename_field(h, type, *name);
    }
    strmap_deinit(&uses);
    return count;
}

/* The name of the mark that a computed property needs so that no inherited field poses as it; or
 * NULL. The extensions show an exception's `_message` as its Message. */
static const char *mark_for(struct hierarchy *h, const struct type *type, const char *property)
{
    const struct type *base = type->target;
    for (unsigned depth = 0; base && depth < TYPE_DEPTH_LIMIT; base = base->target, depth++) {
        vec_each (field, &base->fields) {
            const char *overridden = text_after(field->name, "__virtual_");
            if (text_equal(field->name, property))
                return property; /* which hides the field from the debuggers too */
            if ((overridden && text_equal(overridden, property)) ||
                (text_equal(property, "Message") && text_equal(field->name, "_message")))
                return arena_printf(&h->model->arena, "__computed_%s", property);
        }
    }
    return NULL;
}

static void mark_computed_properties(struct hierarchy *h)
{
    struct type *no_value = model_add_type(h->model, TYPE_CLASS, "__property");
    no_value->is_defined = true;
    no_value->size = 1;
    vec_each (item, &h->model->types) {
        struct type *type = *item;
        if (!type->members || !type->is_defined || !type->target || type->target->is_object)
            continue;
        vec_each (method, type->members) {
            const char *property = text_after(method->name, "get_");
            if (!property || type_field(type, property))
                continue;
            const char *mark = mark_for(h, type, property);
            if (mark && !type_field(type, arena_printf(&h->model->arena, "__virtual_%s", property)))
                model_add_static(
                    h->model, type,
                    (struct static_field){arena_strdup(&h->model->arena, mark), no_value});
        }
    }
}

size_t name_auto_properties(struct program *p)
{
    struct hierarchy h = {p->model};
    name_list names = {0};
    size_t count = 0;
    find_fates(&h);
    vec_each (type, &p->model->types) {
        names.count = 0;
        vec_each (field, &(*type)->fields)
            vec_push(&names, &field->name);
        vec_each (field, &(*type)->statics)
            vec_push(&names, &field->name);
        count += rename_fields(&h, *type, &names);
    }
    mark_computed_properties(&h);
    vec_deinit(&names);
    intmap_deinit(&h.fates);
    buffer_deinit(&h.scratch);
    return count;
}

static bool hide_if_overridden(const struct hierarchy *h, struct method *method)
{
    if (!method->is_member || !method->has_this)
        return false;
    struct slice name = slice_of(method->name);
    const struct class_method *declared =
        find_method(method->owner, slice_before(name, slice_find(name, '<')));
    if (!declared || !declared->is_virtual ||
        !(method->owner->members->is_interface || (fate_of(h, declared) & IS_OVERRIDDEN)))
        return false;
    method->name = arena_printf(&h->model->arena, "%s.%s", method->owner->name, method->name);
    return true;
}

size_t hide_overridden_methods(struct program *p)
{
    struct hierarchy h = {p->model};
    size_t count = 0;
    find_fates(&h);
    vec_each (method, &p->model->methods)
        count += hide_if_overridden(&h, *method);
    vec_each (method, &p->model->declarations)
        count += hide_if_overridden(&h, *method);
    intmap_deinit(&h.fates);
    return count;
}
