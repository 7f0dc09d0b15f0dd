/* folded.c: the variables of a body that several methods, or instances of one, share.
 *
 * The compiler describes such a body with the types of the one user that it kept. In a frame of
 * `Slot<long>.Set`, the `value` would then be shown as the DateTime of `Slot<DateTime>.Set`. */
#include <dwarf.h>

#include "base/map.h"
#include "base/text.h"
#include "clr/builtin.h"
#include "dwarfgen/code/flow.h"
#include "dwarfgen/passes/claims.h"

/* On x64, a larger result is returned in memory, whatever it holds. */
enum { LARGEST_RESULT_IN_REGISTERS = 16 };

static bool is_folded(const struct method *method)
{
    return method->is_declared && method->users != USERS_ONE;
}

/* Since .NET 10 the compiler signs its output, and by default folds instances when it optimises. */
static bool folds_by_default(const struct model *model)
{
    static const char signature[] = ".NET: ilc ";
    struct bytes comment = elf_file_data(model->image->debug, ".comment");
    return model->is_optimized && comment.size &&
           memmem(comment.data, comment.size, signature, strlen(signature));
}

/* Whether a mangled name has a type argument other than __Canon, which stands for all classes. */
static bool has_value_argument(const char *symbol)
{
    static const char canon[] = "System___Canon";
    for (int depth = 0; *symbol; symbol++) {
        if (text_after(symbol, canon))
            symbol += strlen(canon) - 1;
        else if (*symbol == '<' || *symbol == '>')
            depth += *symbol == '<' ? 1 : -1;
        else if (depth > 0 && *symbol != '_')
            return true;
    }
    return false;
}

/* Without the build's inputs, nothing says which instances were folded. */
size_t mark_folded_methods(struct program *p)
{
    bool any_may_be = !catalog_digest(p->catalog) && folds_by_default(p->model);
    size_t count = 0;
    vec_each (item, &p->model->methods) {
        struct method *method = *item;
        if (method->identity) {
            method->users = method->identity->users;
        } else if (any_may_be && method->frames.items->kind == FRAME_BODY &&
                   has_value_argument(method->symbol)) {
            method->users = USERS_INSTANCES;
            method->symbol = arena_printf(&p->model->arena, "%s <may be shared>", method->symbol);
        }
        count += method->users != USERS_ONE;
    }
    return count;
}

/* The registers that the code reads before it writes them. That a call reads one is a guess. */
static register_set read_on_entry(struct method_work *w)
{
    size_t count = w->code.insns.count;
    uint64_t *reads = arena_array(&w->scratch, uint64_t, 3 * count), *writes = reads + count,
             *live = writes + count;
    for (size_t i = 0; i < count; i++) {
        const struct insn *insn = &w->code.insns.items[i];
        reads[i] = insn->flow == FLOW_NEXT || insn->flow == FLOW_BRANCH ? insn->reads : 0;
        writes[i] = insn->writes;
    }
    return count && flow_live(&w->code, reads, writes, 0, live) ? live[0] : 0;
}

/* A `double` arrives in another register than a `long`, and moves the arguments after it. Only for
 * those that the code reads does equal code prove an equal place. */
size_t drop_unread_arguments(struct method_work *w)
{
    const struct method *method = w->method;
    if (!is_folded(method) || !w->program->model->is_optimized || w->program->keep_unproven)
        return 0;
    register_set read = read_on_entry(w);
    size_t count = 0;
    list_each (variable, method->variables) {
        bool is_receiver =
            variable == method->variables && method->has_this && method->users == USERS_INSTANCES;
        if (!variable->is_parameter || is_receiver || !variable->ranges.count ||
            variable->ranges.items->span.start != method->code.start)
            continue;
        register_set needed = location_registers(w->arch, &variable->ranges.items->location);
        if (!needed || (needed & ~read)) {
            variable->ranges.count = 0;
            count++;
        }
    }
    return count;
}

struct retyper {
    struct model *model;
    struct type *object, *byte;
    struct intmap raw_types; /* by size */
    struct method *method;
    struct intmap retyped;    /* its variables, by address */
    struct strmap agreements; /* by a variable's name: its enum type_agreement, plus 1 */
    size_t count;
};

/* `struct __raw8 { byte bytes[8]; }`, which the extensions and the verifier know by its name. */
static struct type *raw_type(struct retyper *r, uint32_t size)
{
    union map_value *slot = intmap_slot(&r->raw_types, size);
    if (!slot->pointer) {
        struct arena *arena = &r->model->arena;
        struct type *raw =
            model_add_type(r->model, TYPE_CLASS, arena_printf(arena, "__raw%u", size));
        struct field bytes = {"bytes", model_elements(r->model, r->byte, LENGTH_FIXED, size), 0};
        raw->fields.items = arena_copy(arena, &bytes, 1, sizeof bytes);
        raw->fields.count = 1;
        raw->size = size;
        raw->is_defined = true;
        slot->pointer = raw;
    }
    return slot->pointer;
}

/* An object says its own type at run time. Of anything else only the address or the bytes remain.
 */
static struct type *certain_type(struct retyper *r, struct type *type,
                                 enum type_agreement agreement)
{
    if (agreement == AGREE_FULLY || type == r->model->absent_type)
        return type;
    if (agreement == AGREE_ON_NOTHING || !type_is_indirect(type))
        return raw_type(r, type->size ? type->size : 1);
    const struct type *target = type->target;
    if (!r->object || !target || target->kind != TYPE_CLASS || type_is_struct(target))
        return model_pointer_to(r->model, NULL);
    return (type->kind == TYPE_POINTER ? model_pointer_to : model_reference_to)(r->model,
                                                                                r->object);
}

/* Without the assembly, only a type that is not among the method's type arguments is certain. */
static enum type_agreement agreement_by_symbol(const char *symbol, const struct type *type)
{
    const struct type *named = type;
    while (type_is_indirect(named) && named->target)
        named = named->target;
    const char *name = named->name ? named->name : "";
    if (named->kind == TYPE_BASE && text_equal(name, "char16_t"))
        name = "char";
    for (size_t i = 0; named->kind == TYPE_BASE && i < BUILTIN_COUNT; i++)
        if (builtins[i].mangled && text_equal(builtins[i].keyword, name))
            name = builtins[i].mangled;
    if (!strpbrk(name, "<[") && !strstr(strchr(symbol, '<'), name))
        return AGREE_FULLY;
    return type->kind == TYPE_REFERENCE ? AGREE_ON_OUTLINE : AGREE_ON_NOTHING;
}

static enum type_agreement agreement_on(const struct retyper *r, const char *name,
                                        const struct type *type)
{
    if (!r->method->identity)
        return agreement_by_symbol(r->method->symbol, type);
    uint64_t number = strmap_get(&r->agreements, name, strlen(name)).number;
    return number ? (enum type_agreement)(number - 1) : AGREE_ON_NOTHING;
}

static bool is_receiver(const struct retyper *r, const struct variable *variable)
{
    return r->method->has_this && variable == r->method->variables;
}

/* MoveNext uses all fields of its state machine, so equal code means equal offsets. */
static bool is_in_own_machine(const struct retyper *r, const struct variable *variable)
{
    return r->method->is_state_machine && r->method->users == USERS_INSTANCES &&
           is_receiver(r, variable->holder);
}

static enum type_agreement agreement_of(const struct retyper *r, const struct variable *variable)
{
    if (intmap_get(&r->retyped, (uintptr_t)variable).number)
        return AGREE_ON_NOTHING;
    if (is_receiver(r, variable)) {
        bool is_same =
            !r->method->is_state_machine && agreement_on(r, "this", variable->type) == AGREE_FULLY;
        return is_same ? AGREE_FULLY : AGREE_ON_OUTLINE;
    }
    if (!variable->holder || variable->is_parameter || is_in_own_machine(r, variable))
        return agreement_on(r, variable->name, variable->type);
    return agreement_of(r, variable->holder) == AGREE_FULLY ? AGREE_FULLY : AGREE_ON_NOTHING;
}

static void retype_variables(struct retyper *r, struct variable *variables, struct scope *scopes)
{
    list_each (variable, variables) {
        enum type_agreement agreement = agreement_of(r, variable);
        if (agreement != AGREE_FULLY) /* so that it still counts as that once it is retyped */
            intmap_slot(&r->retyped, (uintptr_t)variable)->number = 1;
        if (variable->is_artificial && agreement == AGREE_ON_NOTHING)
            agreement = AGREE_ON_OUTLINE; /* `this` is always an address */
        variable->type = certain_type(r, variable->type, agreement);
        r->count += agreement != AGREE_FULLY;
        /* Another instance of a closure may have its fields at other offsets. */
        if (variable->holder && !is_in_own_machine(r, variable) &&
            agreement_of(r, variable->holder) != AGREE_FULLY)
            variable->holder = NULL;
    }
    list_each (scope, scopes)
        retype_variables(r, scope->variables, scope->children);
}

/* A debugger finds a result's register by its type, and would not look for bytes where floats are.
 */
static void retype_result(struct retyper *r)
{
    struct type *result = r->method->result;
    if (!result || result->kind == TYPE_VOID)
        return;
    enum type_agreement agreement = agreement_on(r, "return", result);
    if (agreement == AGREE_FULLY)
        return;
    bool is_in_memory =
        r->model->image->arch == ARCH_X64 && result->size > LARGEST_RESULT_IN_REGISTERS;
    bool may_be_float = result->kind == TYPE_CLASS || result->encoding == DW_ATE_float;
    r->method->result = is_in_memory || !may_be_float ? certain_type(r, result, agreement) : NULL;
}

static void retype_method(struct retyper *r, struct catalog *catalog)
{
    struct shared_variables shared = {0};
    if (r->method->identity)
        shared = catalog_shared_variables(catalog, r->method->identity);
    vec_each (variable, &shared) { /* of namesakes, the least certain counts */
        uint64_t *known =
            &strmap_slot(&r->agreements, variable->name.text, variable->name.size)->number;
        if (*known <= variable->agreement)
            *known = variable->agreement + 1;
    }
    retype_variables(r, r->method->variables, r->method->scopes);
    retype_result(r);
    r->method->is_member = false; /* or bare names would find one instance's fields and statics */
    strmap_deinit(&r->agreements);
    intmap_deinit(&r->retyped);
}

size_t retype_folded_variables(struct program *p)
{
    struct retyper r = {p->model};
    vec_each (type, &p->model->types) {
        if ((*type)->is_object)
            r.object = *type;
        else if ((*type)->kind == TYPE_BASE && text_equal((*type)->name, "byte"))
            r.byte = *type;
    }
    if (!r.byte) {
        r.byte = model_add_type(p->model, TYPE_BASE, "byte");
        r.byte->size = 1;
        r.byte->encoding = DW_ATE_unsigned;
    }
    vec_each (method, &p->model->methods) {
        r.method = *method;
        if (is_folded(r.method))
            retype_method(&r, p->catalog);
    }
    intmap_deinit(&r.raw_types);
    return r.count;
}
