/* The speller's half for methods. A name has four parts: "Shop." "Order." "Add" "(int)". */
#include "metadata/speller.h"

#include "metadata/generated.h"
#include "metadata/shorten.h"
#include "metadata/signature.h"

enum part { PART_SPACE, PART_TYPE, PART_MEMBER, PART_SIGNATURE, PART_COUNT };
enum { PARAM_IN = 1, PARAM_OUT = 2 };

/* Where the user wrote a method that the compiler has moved into types of its own. */
struct origin {
    struct ecma_type *type;    /* the user's */
    struct ecma_type *closure; /* has the type arguments of the user's method after the type's */
    struct ecma_type
        *machine; /* a state machine or an F# closure, named after its origin; or NULL */
};

struct writer {
    struct speller *speller;
    struct buffer *text;
    const struct ecma_method *method;
    const char *role;
    struct origin origin;
    size_t last_start;      /* where the last step of the member begins */
    size_t arguments_start; /* of the method's own type arguments */
};

static enum generated_kind kind_of(const struct ecma_type *type)
{
    return type->definition ? generated_parse(slice_of(type->definition->name)).kind
                            : GENERATED_NOT;
}

static struct origin find_origin(struct assembly_set *set, const struct ecma_method *method)
{
    struct origin origin = {method->owner, method->owner, NULL};
    struct ecma_type *outer = type_enclosing(set, origin.type);
    enum generated_kind kind = kind_of(origin.type);
    if (outer && (kind == GENERATED_STATE_MACHINE || kind == GENERATED_FSHARP_CLOSURE)) {
        origin = (struct origin){outer, outer, origin.type};
    } else {
        kind = generated_parse(method_name(method)).kind;
        if (kind != GENERATED_LAMBDA && kind != GENERATED_LOCAL_FUNCTION)
            return origin;
    }
    while (
        ((kind = kind_of(origin.type)) == GENERATED_CLOSURE || kind == GENERATED_LAMBDA_HOLDER) &&
        (outer = type_enclosing(set, origin.type)))
        origin.type = outer;
    return origin;
}

static void begin_step(struct writer *w, const char *text)
{
    buffer_u8(w->text, '.');
    w->last_start = w->text->size;
    buffer_text(w->text, text);
}

/* An explicit implementation is named with its interface in full, down to the type arguments. All
 * qualifiers are dropped but the interface itself. In a type's name, dots are written as '-'. */
static void add_plain_name(struct writer *w, struct slice name, char dot)
{
    const char *last_dot = memrchr(name.text, dot, name.size);
    if (!last_dot) {
        speller_add_identifier(w->speller, name);
        return;
    }
    size_t word = 0, end = (size_t)(last_dot - name.text);
    for (size_t i = 0; i < end; i++) {
        char c = name.text[i];
        bool ends_qualifier = (c == dot && (!i || name.text[i - 1] != '>')) || c == ':';
        if (!ends_qualifier && !strchr("<>,([", c))
            continue;
        if (!ends_qualifier) {
            speller_add_identifier(w->speller, (struct slice){name.text + word, i + 1 - word});
            buffer_text(w->text, c == ',' ? " " : "");
        }
        word = i + 1;
    }
    speller_add_identifier(w->speller, (struct slice){name.text + word, end - word});
    buffer_u8(w->text, '.');
    speller_add_identifier(w->speller, slice_from(name, end + 1));
}

/* The user's method, then a step for each lambda or local function on the way to `name`. */
static void add_steps(struct writer *w, struct slice name, char dot, unsigned depth)
{
    struct generated generated = generated_parse(name);
    bool is_lambda = generated.kind == GENERATED_LAMBDA;
    if ((is_lambda || generated.kind == GENERATED_LOCAL_FUNCTION) && depth < MAX_NESTING) {
        add_steps(w, generated.origin, dot, depth + 1);
        begin_step(w, is_lambda ? "lambda_" : "");
        speller_add_identifier(w->speller, generated.detail);
        return;
    }
    add_plain_name(w, generated.kind == GENERATED_TOP_LEVEL ? generated.origin : name, dot);
    if (w->origin.closure != w->origin.type)
        speller_add_arguments(w->speller, w->origin.closure,
                              type_inherited_count(w->origin.closure));
}

/* A type's name has dashes for the dots of a method's, but an F# name may have dashes of its own.
 */
static void add_fsharp_origin(struct writer *w, struct slice name)
{
    if (slice_equals(name, "-ctor") || slice_equals(name, "-cctor"))
        add_plain_name(w, name, '-');
    else
        speller_add_identifier(w->speller, name);
}

static void add_machine(struct writer *w, struct ecma_type *machine)
{
    struct generated generated = generated_parse(slice_of(machine->definition->name));
    if (generated.kind == GENERATED_STATE_MACHINE) {
        add_steps(w, generated.origin, '-', 0);
    } else {
        add_fsharp_origin(w, generated.origin);
        begin_step(w, "lambda_");
        speller_add_replacing(w->speller, generated.detail, '-');
    }
    speller_add_arguments(w->speller, machine, type_inherited_count(machine));
}

static void add_member(struct writer *w)
{
    struct slice name = method_name(w->method);
    size_t start = w->last_start = w->text->size;
    if (w->origin.machine) {
        add_machine(w, w->origin.machine);
        if (name.size) {
            begin_step(w, "");
            add_plain_name(w, name, '.');
        }
    } else if (name.size) {
        add_steps(w, name, '.', 0);
    }
    w->arguments_start = w->text->size;
    if (w->method->arguments)
        speller_add_arguments(w->speller, w->method->arguments, 0);
    if (w->role)
        buffer_printf(w->text, "%s<%s>", w->text->size > start ? "." : "", w->role);
}

static const char *reference_keyword(struct ecma *ecma, uint32_t method, uint32_t sequence)
{
    struct ecma_rows rows = ecma_list(ecma, MethodDef_ParamList, method);
    for (uint32_t at = rows.first; at < rows.end; at++) {
        uint32_t row = ecma_listed_row(ecma, MethodDef_ParamList, at);
        if (ecma_number(ecma, Param_Sequence, row) != sequence)
            continue;
        uint32_t direction = ecma_number(ecma, Param_Flags, row) & (PARAM_IN | PARAM_OUT);
        return direction == PARAM_IN ? "in " : direction == PARAM_OUT ? "out " : "ref ";
    }
    return "ref ";
}

static void add_signature(struct writer *w)
{
    const struct ecma_method *method = w->method;
    struct assembly *assembly = method_assembly(method);
    if (!method->row || !assembly->is_overloaded[method->row])
        return;
    struct cursor blob = ecma_blob(&assembly->ecma, MethodDef_Signature, method->row);
    struct ecma_type *signature = signature_method(w->speller->set, assembly, blob, method);
    if (!signature)
        return;

    buffer_u8(w->text, '(');
    for (uint32_t i = 1; i < signature->count; i++) {
        struct ecma_type *parameter = signature->parts[i];
        buffer_text(w->text, i > 1 ? ", " : "");
        if (parameter->kind == ECMA_TYPE_BYREF) {
            buffer_text(w->text, reference_keyword(&assembly->ecma, method->row, i));
            parameter = parameter->parts[0];
        }
        speller_add_brief(w->speller, parameter);
    }
    struct slice name = method_name(method);
    if (slice_equals(name, "op_Implicit") || slice_equals(name, "op_Explicit") ||
        slice_equals(name, "op_CheckedExplicit")) { /* these differ by their result alone */
        buffer_text(w->text, " to ");
        speller_add_brief(w->speller, signature->parts[0]);
    }
    buffer_u8(w->text, ')');
}

/* Unlike a type's, a method's name need not be unique, so it never has the assembly in it. */
static void add_part(struct writer *w, enum part part)
{
    struct ecma_type *type = w->origin.type;
    bool is_named = type->kind == ECMA_TYPE_NAMED;
    if (part == PART_SPACE && is_named)
        speller_add_identifier(w->speller, slice_of(definition_outermost(type->definition)->space));
    else if (part == PART_TYPE && is_named)
        speller_add_path(w->speller, type);
    else if (part == PART_TYPE)
        speller_add_brief(w->speller, type);
    else if (part == PART_MEMBER)
        add_member(w);
    else if (part == PART_SIGNATURE)
        add_signature(w);
}

static void add_parts(struct writer *w, size_t part_limit, size_t starts[PART_COUNT])
{
    for (enum part part = 0; part < PART_COUNT; part++) {
        starts[part] = w->text->size;
        add_part(w, part);
        if (part == PART_MEMBER && w->text->size - starts[part] > part_limit)
            w->last_start = starts[part];
        shorten(w->text, starts[part], part_limit);
        if (part < PART_MEMBER && w->text->size > starts[part])
            buffer_u8(w->text, '.');
    }
}

bool spell_method(struct speller *speller, const struct ecma_method *method, const char *role,
                  struct managed_method *out)
{
    struct writer w = {speller, &speller->text, method, role, find_origin(speller->set, method), 0};
    size_t start = w.text->size, starts[PART_COUNT];
    add_parts(&w, SIZE_MAX, starts);
    bool is_too_long = w.text->size - start > LONGEST_METHOD_NAME;
    if (is_too_long) {
        w.text->size = start;
        add_parts(&w, LONGEST_METHOD_NAME / PART_COUNT - 1, starts);
    }

    out->type_pos = (uint32_t)(starts[PART_TYPE] - start);
    out->member_pos = (uint32_t)(starts[PART_MEMBER] - start);
    out->signature_pos = (uint32_t)(starts[PART_SIGNATURE] - start);
    if (method->arguments && method->row && method_assembly(method)->is_own && !role &&
        !is_too_long)
        out->arguments_pos = (uint32_t)(w.arguments_start - start);
    out->mark_pos = (uint32_t)(w.text->size - start);
    out->full_name = speller_take(speller, start);
    out->name = out->full_name + (w.last_start - start);
    if (out->full_name[out->signature_pos])
        out->name =
            arena_strndup(&speller->set->arena, out->name, starts[PART_SIGNATURE] - w.last_start);
    return !method->row || !method_assembly(method)->ecma.damaged;
}
