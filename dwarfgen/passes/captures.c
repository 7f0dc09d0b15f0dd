/* captures.c: shows variables that the C# compiler moved into fields as variables again.
 *
 * What a lambda or local function captures lives in a closure class. The locals and parameters of
 * an async method or iterator live in its state machine. The fields are named as in Roslyn's
 * GeneratedNames.cs:
 *   x            a captured variable or a parameter     <x>5__2     a local of a state machine
 *   <>4__this    the method's own `this`                <>8__1      another closure
 *   CS$<>8__locals1   another closure                   <>...       bookkeeping */
#include "base/map.h"
#include "base/text.h"
#include "dwarfgen/passes/pass.h"
#include "dwarfgen/rows.h"

/* Closures chain outwards, one link for each enclosing block that captures. */
enum { CHAIN_LIMIT = 32 };

struct exposer {
    struct model *model;
    struct method *method;
    struct variable **end;  /* of the method's list */
    struct strmap declared; /* the variables by name */
    size_t count;
};

static struct type *class_behind(struct type *type)
{
    type = type_is_indirect(type) ? type->target : type;
    return type && type->kind == TYPE_CLASS ? type : NULL;
}

/* The mangler turns `<>c__DisplayClass3_0` into this. Type arguments may mention one too. */
static bool is_closure(const struct type *type)
{
    const char *found = type ? strstr(type->mangled_name, "___c__DisplayClass") : NULL;
    return found && !memchr(type->mangled_name, '<', (size_t)(found - type->mangled_name));
}

static struct variable *held_in(struct exposer *e, const struct variable *holder,
                                const struct field *field)
{
    struct variable *variable = arena_new(&e->model->arena, struct variable);
    *variable = (struct variable){
        .name = field->name, .type = field->type, .holder = holder, .offset = field->offset};
    return variable;
}

static void declare(struct exposer *e, struct variable *variable, bool may_repeat)
{
    union map_value *slot = strmap_slot(&e->declared, variable->name, strlen(variable->name));
    struct variable *known = slot->pointer;
    const struct variable *holder = variable->holder;
    if (known && known->is_parameter && !known->holder && !known->is_artificial &&
        !holder->is_parameter && !holder->holder) {
        known->holder = holder;
        known->offset = variable->offset;
    } else if (!known || may_repeat) {
        slot->pointer = *e->end = variable;
        e->end = &variable->next;
        e->count++;
    }
}

static void expose_fields(struct exposer *e, const struct variable *holder, const struct type *type,
                          unsigned depth)
{
    vec_each (field, &type->fields) {
        const char *name = field->name, *hoisted = strstr(name, ">5__");
        struct variable *variable = held_in(e, holder, field);
        if (text_equal(name, "<>4__this") || text_equal(name, "this")) {
            if (is_closure(class_behind(field->type)))
                continue;
            variable->name = "this";
            variable->is_artificial = true;
            variable->type = type_is_indirect(field->type)
                                 ? model_pointer_to(e->model, field->type->target)
                                 : field->type;
            declare(e, variable, false);
        } else if (*name == '<' && hoisted > name + 1) {
            variable->name =
                arena_strndup(&e->model->arena, name + 1, (size_t)(hoisted - name - 1));
            variable->is_hoisted = true;
            declare(e, variable, true);
        } else if (*name != '<' && !text_after(name, "CS$")) {
            declare(e, variable, !holder->is_parameter && !holder->holder);
        }
    }
    vec_each (field, &type->fields) /* last, because inner names hide outer ones */
        if (depth < CHAIN_LIMIT && is_closure(class_behind(field->type)) &&
            class_behind(field->type) != type)
            expose_fields(e, held_in(e, holder, field), class_behind(field->type), depth + 1);
}

/* The class whose fields a variable brings into sight, or NULL. In `MoveNext` the compiler types
 * `this` with a made-up class that has some of the state machine's fields. */
static const struct type *holder_class(const struct method *method, const struct variable *variable)
{
    const struct type *type = class_behind(variable->type);
    if (type && text_after(type->mangled_name, "StateMachineLocals_"))
        return method->owner->fields.count ? method->owner : type;
    return is_closure(type) ? type : NULL;
}

/* The method stops being a member, so that `this` can mean what it means in the source. */
static void detach(struct exposer *e, struct variable *self, const char *name)
{
    strmap_slot(&e->declared, "this", 4)->pointer = NULL;
    self->name = name;
    self->type = model_reference_to(e->model, e->method->owner);
    self->is_artificial = false;
    e->method->has_this = e->method->is_member = false;
    e->method->parameters.count = 0;
}

static void expose_in_method(struct exposer *e)
{
    struct method *method = e->method;
    size_t own_count = 0;
    for (e->end = &method->variables; *e->end; e->end = &(*e->end)->next, own_count++)
        strmap_slot(&e->declared, (*e->end)->name, strlen((*e->end)->name))->pointer = *e->end;

    for (struct variable *variable = method->variables; own_count--; variable = variable->next) {
        const struct type *type = holder_class(method, variable);
        if (!type)
            continue;
        if (variable->is_artificial && variable->is_parameter)
            detach(e, variable, is_closure(type) ? "__closure" : "__machine");
        expose_fields(e, variable, type, 0);
    }
    strmap_deinit(&e->declared);
}

size_t expose_captured_variables(struct program *p)
{
    struct exposer e = {.model = p->model};
    vec_each (method, &p->model->methods) {
        bool has_holder = false;
        list_each (variable, (*method)->variables)
            has_holder |= holder_class(*method, variable) != NULL;
        e.method = *method;
        if (has_holder)
            expose_in_method(&e);
    }
    vec_each (type, &p->model->types)
        if ((*type)->kind == TYPE_CLASS && text_after((*type)->mangled_name, "StateMachineLocals_"))
            (*type)->is_defined = false; /* nothing refers to it any more */
    return e.count;
}

/* A captured parameter is copied into the closure before the first statement. From there on its own
 * register or slot would go stale. */
size_t retire_captured_parameters(struct method_work *w)
{
    const struct method *method = w->method;
    size_t next = rows_index(method, method->code.start + 1), count = 0;
    if (w->program->is_optimized && next < method->rows.count &&
        method->rows.items[next].ends_prologue)
        next++; /* the mark comes before the closure is made */
    uint64_t statement =
        next < method->rows.count ? method->rows.items[next].vaddr : method->code.end;

    list_each (variable, method->variables) {
        if (!variable->is_parameter || !variable->holder)
            continue;
        while (variable->ranges.count && vec_last(&variable->ranges)->span.start >= statement)
            variable->ranges.count--;
        if (variable->ranges.count && vec_last(&variable->ranges)->span.end > statement)
            vec_last(&variable->ranges)->span.end = statement;
        variable->held_from = statement;
        count++;
    }
    return count;
}
