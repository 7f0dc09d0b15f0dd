#include "metadata/speller.h"

#include "base/text.h"
#include "metadata/generated.h"
#include "metadata/shorten.h"

enum { LONGEST_TYPE_NAME = 400 };

static void add(struct speller *speller, const char *text)
{
    buffer_text(&speller->text, text);
}

const char *speller_take(struct speller *speller, size_t start)
{
    const char *text = buffer_cstring(&speller->text) + start;
    size_t size = speller->text.size - start;
    speller->text.size = start;
    return arena_strndup(&speller->set->arena, text, size);
}

void speller_add_replacing(struct speller *speller, struct slice name, char unwanted)
{
    char *out = (char *)buffer_extend(&speller->text, name.size);
    for (size_t i = 0; i < name.size; i++) {
        char c = name.text[i];
        if (c == '@' && !unwanted) /* F# numbers namesakes as in loop@12-1 */
            unwanted = '-';
        out[i] = (char)(c == unwanted || c == '@' || c == ':' || (uint8_t)c < ' ' ? '_' : c);
    }
}

void speller_add_identifier(struct speller *speller, struct slice name)
{
    speller_add_replacing(speller, name, '\0');
}

/* Without the count of type parameters, and without what hides a type from other files. */
static struct slice declared_name(const struct definition *definition)
{
    struct slice name = slice_of(definition->name);
    struct generated generated = generated_parse(name);
    if (generated.kind == GENERATED_FILE_LOCAL)
        name = generated.detail;
    const char *tick = memrchr(name.text, '`', name.size);
    if (tick && tick > name.text && tick[1] && !tick[1 + strspn(tick + 1, "0123456789")])
        name.size = (size_t)(tick - name.text);
    return name;
}

/* True if `claimant` is the first to ask for the key. */
static bool claim(struct intmap *names, uint64_t key, void *claimant)
{
    union map_value *slot = intmap_slot(names, key);
    if (!slot->pointer)
        slot->pointer = claimant;
    return slot->pointer == claimant;
}

/* The namespace with a dot after it, if need be inside one that is named after the assembly. */
static const char *make_prefix(struct speller *speller, const struct definition *definition,
                               bool with_assembly)
{
    size_t start = speller->text.size;
    if (with_assembly && definition->assembly) {
        speller_add_replacing(speller, slice_of(definition->assembly->name), '.');
        add(speller, ".");
    }
    speller_add_identifier(speller, slice_of(definition->space));
    add(speller, *definition->space ? "." : "");
    return speller_take(speller, start);
}

void speller_claim(struct speller *speller, struct definition *definition)
{
    if (definition->enclosing || definition->full_prefix)
        return;
    uint64_t key = slice_key(declared_name(definition), definition->arity);
    /* Those of one assembly gain nothing from its name, so the assembly claims for them all. */
    void *home = definition->assembly ? (void *)definition->assembly : definition;
    bool owns_qualified =
        claim(&speller->qualified_names, slice_key(slice_of(definition->space), key), home);
    definition->full_prefix = make_prefix(speller, definition, !owns_qualified);
    if (claim(&speller->short_names, key, definition))
        definition->brief_prefix = "";
    else if (*definition->full_prefix)
        definition->brief_prefix = definition->full_prefix;
    else
        definition->brief_prefix = make_prefix(speller, definition, true);
}

/* Shared code has __Canon for any class. The parameter's name says that better. */
static void add_argument(struct speller *speller, struct ecma_type *holder, size_t index)
{
    struct definition *generic = holder->definition;
    struct ecma_type *argument = holder->parts[index];
    if (generic && index < generic->arity && type_is_canon(argument))
        argument = type_parameter(speller->set, &generic->assembly->ecma,
                                  generic->first_parameter + (uint32_t)index);
    speller_add_brief(speller, argument);
}

static void add_list(struct speller *speller, struct ecma_type *holder, size_t first)
{
    for (size_t i = first; i < holder->count; i++) {
        add(speller, i > first ? ", " : "");
        add_argument(speller, holder, i);
    }
}

void speller_add_arguments(struct speller *speller, struct ecma_type *type, size_t first)
{
    size_t end = type->count || !type->definition ? type->count : type->definition->arity;
    if (first >= end)
        return;
    add(speller, "<");
    add_list(speller, type, first);
    for (size_t i = first + 1; i < end && !type->count; i++)
        add(speller, ","); /* an open type: Dictionary<,> */
    add(speller, ">");
}

/* The type's own name, without those that enclose it. */
static void add_name(struct speller *speller, struct ecma_type *type)
{
    speller_add_identifier(speller, declared_name(type->definition));
    speller_add_arguments(speller, type, type_inherited_count(type));
}

static void add_path(struct speller *speller, struct ecma_type *type)
{
    struct ecma_type *enclosing = type_enclosing(speller->set, type);
    if (enclosing) {
        add_path(speller, enclosing);
        add(speller, ".");
    }
    add_name(speller, type);
}

void speller_add_path(struct speller *speller, struct ecma_type *type)
{
    if (!type->path) {
        size_t start = speller->text.size;
        add_path(speller, type);
        type->path = speller_take(speller, start);
    }
    add(speller, type->path);
}

static bool is_array(const struct ecma_type *type)
{
    return type->kind == ECMA_TYPE_VECTOR || type->kind == ECMA_TYPE_ARRAY;
}

/* C# gives the ranks from the outside in: int[][,] is a vector of int[,]. */
static void add_array(struct speller *speller, struct ecma_type *type)
{
    struct ecma_type *element = type;
    while (is_array(element))
        element = element->parts[0];
    if (type_is_canon(element))
        add(speller, "T");
    else
        speller_add_brief(speller, element);
    for (; is_array(type); type = type->parts[0]) {
        add(speller, type->number == 1 ? "[*" : "[");
        for (uint32_t i = 1; i < type->number; i++)
            add(speller, ",");
        add(speller, "]");
    }
}

static void add_function(struct speller *speller, struct ecma_type *type)
{
    static const char *const conventions[] = {"", " unmanaged[Cdecl]", " unmanaged[Stdcall]",
                                              " unmanaged[Thiscall]", " unmanaged[Fastcall]"};
    add(speller, "delegate*");
    add(speller, type->number < COUNT_OF(conventions) ? conventions[type->number] : " unmanaged");
    add(speller, "<");
    add_list(speller, type, 1);
    add(speller, type->count > 1 ? ", " : "");
    speller_add_brief(speller, type->parts[0]);
    add(speller, ">");
}

static const char *keyword_of(const struct ecma_type *type)
{
    const struct builtin *builtin = type->definition->builtin;
    return builtin ? builtin->keyword : NULL;
}

static bool is_nullable(const struct ecma_type *type)
{
    return type->count == 1 && type_is_core(type, "Nullable`1");
}

/* One element has no such syntax, and beyond seven the rest are nested in an eighth. */
static bool is_tuple(const struct ecma_type *type)
{
    const char *name = type->definition->name;
    return type->count >= 2 && type->count <= 7 && text_after(name, "ValueTuple`") &&
           type_is_core(type, name);
}

/* Whether C# writes the type by its declared name, and not with syntax of its own. */
static bool is_written_by_name(const struct ecma_type *type)
{
    return type->kind == ECMA_TYPE_NAMED && !keyword_of(type) && !is_nullable(type) &&
           !is_tuple(type);
}

static void add_named(struct speller *speller, struct ecma_type *type)
{
    if (keyword_of(type)) {
        add(speller, keyword_of(type));
    } else if (is_nullable(type)) {
        add_argument(speller, type, 0);
        add(speller, "?");
    } else if (is_tuple(type)) {
        add(speller, "(");
        add_list(speller, type, 0);
        add(speller, ")");
    } else {
        struct definition *outermost = definition_outermost(type->definition);
        speller_claim(speller, outermost);
        add(speller, outermost->brief_prefix);
        add_path(speller, type);
    }
}

static void add_parameter(struct speller *speller, struct slice name)
{
    struct generated generated = generated_parse(name);
    if (generated.kind == GENERATED_ANONYMOUS_TYPE_PARAMETER) {
        add(speller, "T");
        name = generated.origin;
    }
    speller_add_identifier(speller, name);
}

static const char *brief_of(struct speller *speller, struct ecma_type *type)
{
    if (type->brief)
        return type->brief;
    size_t start = speller->text.size;
    if (type->kind == ECMA_TYPE_NAMED) {
        add_named(speller, type);
    } else if (type->kind == ECMA_TYPE_PARAMETER) {
        add_parameter(speller, slice_of(type->definition->name));
    } else if (type->kind == ECMA_TYPE_FUNCTION) {
        add_function(speller, type);
    } else if (is_array(type)) {
        add_array(speller, type);
    } else {
        add(speller, type->kind == ECMA_TYPE_BYREF ? "ref " : "");
        speller_add_brief(speller, type->parts[0]);
        add(speller, type->kind == ECMA_TYPE_POINTER ? "*" : "");
    }
    shorten(&speller->text, start, LONGEST_TYPE_NAME);
    return type->brief = speller_take(speller, start);
}

void speller_add_brief(struct speller *speller, struct ecma_type *type)
{
    add(speller, brief_of(speller, type));
}

/* Adds what comes before the name of a type that is written by name. */
static void add_place(struct speller *speller, struct ecma_type *type, struct managed_type *out)
{
    struct ecma_type *enclosing = type_enclosing(speller->set, type);
    if (enclosing) {
        out->enclosing = spell_type(speller, enclosing);
        add(speller, out->enclosing->full_name);
        add(speller, ".");
        return;
    }
    speller_claim(speller, type->definition);
    const char *prefix = type->definition->full_prefix;
    add(speller, prefix);
    if (*prefix)
        out->space = arena_strndup(&speller->set->arena, prefix, strlen(prefix) - 1);
}

/* Claims leave a few clashes, such as between two files' own types of one name. */
static void make_unique(struct speller *speller, struct ecma_type *type, size_t start)
{
    size_t plain_size = speller->text.size;
    for (unsigned number = 2;; number++) {
        struct slice name = {buffer_cstring(&speller->text) + start, speller->text.size - start};
        if (claim(&speller->full_names, slice_key(name, 0), type))
            return;
        speller->text.size = plain_size;
        buffer_printf(&speller->text, "#%u", number);
    }
}

const struct managed_type *spell_type(struct speller *speller, struct ecma_type *type)
{
    if (type->spelled)
        return type->spelled;
    struct managed_type *out = arena_new(&speller->set->arena, struct managed_type);
    out->space = "";
    size_t start = speller->text.size, name_start = start;
    if (is_written_by_name(type)) {
        add_place(speller, type, out);
        name_start = speller->text.size;
        add_name(speller, type);
        shorten(&speller->text, name_start, LONGEST_TYPE_NAME);
    } else {
        speller_add_brief(speller, type);
    }
    make_unique(speller, type, start);
    out->full_name = speller_take(speller, start);
    out->name = out->full_name + (name_start - start);
    bool has_assembly = type->definition && type->definition->assembly;
    out->assembly = has_assembly ? type->definition->assembly->name : "";
    return type->spelled = out;
}

void speller_deinit(struct speller *speller)
{
    buffer_deinit(&speller->text);
    intmap_deinit(&speller->short_names);
    intmap_deinit(&speller->qualified_names);
    intmap_deinit(&speller->full_names);
}
