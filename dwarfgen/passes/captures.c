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

/* A closure or state machine, and the variable that leads to it. */
struct holder {
    const struct variable *variable;
    const struct type *type;
    bool is_own; /* a closure that this method makes, not one of a method around it */
};

struct exposer {
    struct model *model;
    struct method *method;
    struct variable **end;      /* of the method's list */
    struct strmap declared;     /* the variables by name */
    struct intmap reached;      /* the holders' types by index */
    VEC(struct holder) holders; /* nearest first, because inner names hide outer ones */
    size_t count;
};

static struct type *class_behind(struct type *type)
{
    type = type_is_indirect(type) ? type->target : type;
    return type && type->kind == TYPE_CLASS ? type : NULL;
}

/* The mangler turns `<>c__DisplayClass3_0` into this. Type arguments may mention one too, and the
 * state machine of an async lambda is nested in one. */
static bool is_closure(const struct type *type)
{
    static const char mark[] = "___c__DisplayClass";
    const char *found = type ? strstr(type->mangled_name, mark) : NULL;
    if (!found || memchr(type->mangled_name, '<', (size_t)(found - type->mangled_name)))
        return false;
    const char *rest = found + strlen(mark);
    rest += strspn(rest, "0123456789_");
    return !*rest || *rest == '<';
}

static void add_holder(struct exposer *e, struct holder holder)
{
    if (!intmap_slot(&e->reached, holder.type->index)->number++)
        vec_push(&e->holders, holder);
}

static void append(struct exposer *e, struct variable *variable)
{
    strmap_slot(&e->declared, variable->name, strlen(variable->name))->pointer = variable;
    *e->end = variable;
    e->end = &variable->next;
    e->count++;
}

/* Whether this is a parameter as it was passed: in its own place, or in a state machine's field. */
static bool is_original_parameter(const struct variable *variable)
{
    const struct variable *holder = variable->holder;
    if (!holder)
        return variable->is_parameter;
    return !variable->is_hoisted && !holder->holder && !is_closure(class_behind(holder->type));
}

static void declare(struct exposer *e, struct variable *variable, bool in_own_closure)
{
    struct variable *known =
        strmap_get(&e->declared, variable->name, strlen(variable->name)).pointer;
    if (!known || variable->is_hoisted) {
        append(e, variable);
        return;
    }
    if (!in_own_closure || variable->is_artificial)
        return;
    if (is_original_parameter(known)) { /* which is copied into the closure, and lives there */
        known->holder = variable->holder;
        known->offset = variable->offset;
    } else if (!variable->holder->holder || known->is_hoisted || !known->holder) {
        append(e, variable); /* their scopes will tell them apart */
    } else {                 /* in two closures of a state machine, whose scopes are not known */
        known->holder = NULL;
    }
}

static void expose_fields(struct exposer *e, struct holder holder)
{
    struct arena *arena = &e->model->arena;
    vec_each (field, &holder.type->fields) {
        const char *name = field->name, *hoisted = strstr(name, ">5__");
        struct variable *variable = arena_new(arena, struct variable);
        *variable = (struct variable){
            .name = name, .type = field->type, .holder = holder.variable, .offset = field->offset};

        if (is_closure(class_behind(field->type))) {
            add_holder(e, (struct holder){variable, class_behind(field->type),
                                          text_after(name, "<>8__") != NULL});
            continue;
        }
        if (text_equal(name, "<>4__this") || text_equal(name, "this")) {
            variable->name = "this";
            variable->is_artificial = true;
            if (type_is_indirect(field->type))
                variable->type = model_pointer_to(e->model, field->type->target);
        } else if (*name == '<' && hoisted && hoisted > name + 1) {
            variable->name = arena_strndup(arena, name + 1, (size_t)(hoisted - name - 1));
            variable->is_hoisted = true;
        } else if (*name == '<') {
            continue;
        }
        declare(e, variable, holder.is_own);
    }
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
static void detach(struct exposer *e, struct variable *self, bool is_state_machine)
{
    strmap_slot(&e->declared, "this", 4)->pointer = NULL;
    self->name = is_state_machine ? "__machine" : "__closure";
    e->method->is_state_machine = is_state_machine;
    self->type = model_reference_to(e->model, e->method->owner);
    self->is_artificial = false;
    e->method->is_member = false;
}

static void expose_in_method(struct exposer *e)
{
    struct method *method = e->method;
    for (e->end = &method->variables; *e->end; e->end = &(*e->end)->next)
        strmap_slot(&e->declared, (*e->end)->name, strlen((*e->end)->name))->pointer = *e->end;

    e->holders.count = 0;
    list_each (variable, method->variables) {
        const struct type *type = holder_class(method, variable);
        if (!type)
            continue;
        if (variable->is_artificial && variable->is_parameter)
            detach(e, variable, !is_closure(type));
        add_holder(e, (struct holder){variable, type, !variable->is_parameter});
    }
    for (size_t i = 0; i < e->holders.count && i < TYPE_DEPTH_LIMIT; i++)
        expose_fields(e, e->holders.items[i]);
    strmap_deinit(&e->declared);
    intmap_deinit(&e->reached);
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
    vec_deinit(&e.holders);
    return e.count;
}

/* A captured parameter is copied into the closure before the first statement. From there on its own
 * register or slot would go stale. */
size_t retire_captured_parameters(struct method_work *w)
{
    const struct method *method = w->method;
    size_t next = rows_index(method, method->code.start + 1), count = 0;
    if (w->program->model->is_optimized && next < method->rows.count &&
        method->rows.items[next].ends_prologue)
        next++; /* the mark comes before the closure is made */
    if (w->starts_hidden && next < method->rows.count && !method->rows.items[next].line)
        next++; /* and so does the end of the entry's line */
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
