/* type   = definition | definition "<" types ">" | type "<Pointer>" | type "<ByRef>"
 *        | "__Array<" type ">" | "__MDArray<" type "," rank ">"
 *        | "__FnPtr_" flags "<" type "<" type "," ... ">>" | "<" word ">" type
 * method = type "__" name | type "__" name "<" types ">" | type "__<" word ">" anything
 *        | type "__<AsyncCallable>" method | type "__<Resume>" method
 * types  = type "__" ... */
#include "metadata/demangle.h"

#include "clr/mangling.h"

#define GENERATED_SPACE "Internal.CompilerGenerated"

enum {
    MAX_STEPS = 100000, /* attempts to read a part of one name */
    MAX_ARITY = 256,
};

/* Remembers that a name is no type. */
#define NO_TYPE ((uint64_t)1)

static struct ecma_type *read_type(struct demangler *d, struct slice text);

static struct assembly_set *assembly_set_of(struct demangler *d)
{
    return d->mangler.set;
}

/* Moves `*pos` forward to the next `separator` outside angle brackets. */
static bool find_separator(struct slice text, const char *separator, size_t *pos)
{
    for (; *pos < text.size; ++*pos) {
        char c = text.text[*pos];
        if (c == separator[0] && slice_starts_with(slice_from(text, *pos), separator))
            return true;
        if (c == '<')
            *pos = slice_closing(text, *pos);
    }
    return false;
}

/* Splits "head<inside>" at its last pair of brackets. */
static bool split_brackets(struct slice text, struct slice *head, struct slice *inside)
{
    if (!text.size || text.text[text.size - 1] != '>')
        return false;
    for (size_t pos = text.size, depth = 0; pos-- > 0;) {
        depth += text.text[pos] == '>';
        if (text.text[pos] == '<' && --depth == 0) {
            *head = slice_before(text, pos);
            *inside = (struct slice){text.text + pos + 1, text.size - pos - 2};
            return true;
        }
    }
    return false;
}

/* In how many ways `text` is `count` types. The first way goes to `out`, unless that is NULL. */
static unsigned read_types(struct demangler *d, struct slice text, size_t count,
                           struct ecma_type **out)
{
    if (count == 1) {
        struct ecma_type *last = read_type(d, text);
        if (out)
            *out = last;
        return last != NULL;
    }
    unsigned ways = 0;
    for (size_t pos = 1; ways < 2 && find_separator(text, "__", &pos); pos++) {
        struct ecma_type *first = read_type(d, slice_before(text, pos));
        struct ecma_type **place = ways ? NULL : out;
        if (place)
            *place = first;
        if (first)
            ways += read_types(d, slice_from(text, pos + 2), count - 1, place ? place + 1 : NULL);
        if (text.text[pos - 1] == '>') /* no type's name goes on after a bracket */
            break;
    }
    return ways;
}

/* The instance of `definition`, or with NULL a method's list of arguments. */
static struct ecma_type *read_arguments(struct demangler *d, struct slice text, size_t count,
                                        struct definition *definition)
{
    struct ecma_type *parts[MAX_ARITY];
    if (!count || count > MAX_ARITY || read_types(d, text, count, parts) != 1)
        return NULL;
    return definition ? type_named(assembly_set_of(d), definition, parts, count)
                      : type_compound(assembly_set_of(d), ECMA_TYPE_LIST, 0, parts, count);
}

static struct ecma_type *read_wrapped(struct demangler *d, enum ecma_type_kind kind,
                                      uint32_t number, struct slice text)
{
    struct ecma_type *element = read_type(d, text);
    return type_compound(assembly_set_of(d), kind, number, &element, 1);
}

static struct ecma_type *read_array(struct demangler *d, struct slice text)
{
    size_t comma = 0;
    if (!find_separator(text, ",", &comma))
        return NULL;
    uint32_t rank = 0;
    for (size_t i = comma + 1; i < text.size && rank <= MAX_RANK; i++)
        rank = text.text[i] >= '0' && text.text[i] <= '9' ? rank * 10 + text.text[i] - '0' : ~0U;
    return rank && rank <= MAX_RANK
               ? read_wrapped(d, ECMA_TYPE_ARRAY, rank, slice_before(text, comma))
               : NULL;
}

/* The flags are two hexadecimal digits, of which the second is the calling convention. */
static struct ecma_type *read_function(struct demangler *d, struct slice flags, struct slice text)
{
    struct slice result, parameters;
    if (flags.size != 2 || flags.text[1] < '0' || flags.text[1] > '9' ||
        !split_brackets(text, &result, &parameters))
        return NULL;
    type_stack parts = {0};
    vec_push(&parts, read_type(d, result));
    while (parameters.size) {
        size_t end = 0;
        bool has_more = find_separator(parameters, ",", &end);
        vec_push(&parts, read_type(d, has_more ? slice_before(parameters, end) : parameters));
        parameters = slice_from(parameters, has_more ? end + 1 : parameters.size);
    }
    struct ecma_type *function = type_compound(assembly_set_of(d), ECMA_TYPE_FUNCTION,
                                               flags.text[1] - '0', parts.items, parts.count);
    vec_deinit(&parts);
    return function;
}

/* Takes "<word>" off the front. */
static bool take_prefix(struct slice *text, struct slice *word)
{
    size_t end = slice_find(*text, '>');
    if (!slice_starts_with(*text, "<") || end == text->size)
        return false;
    *word = (struct slice){text->text + 1, end - 1};
    *text = slice_from(*text, end + 1);
    return true;
}

static struct definition *read_definition(struct demangler *d, struct slice text)
{
    static const struct {
        const char *mangled, *space, *name;
    } made[] = {
        {"System___Canon", "System", "__Canon"},
        {"System___UniversalCanon", "System", "__UniversalCanon"},
        {"Internal_CompilerGenerated__Module_", GENERATED_SPACE, "<Module>"},
    };
    for (size_t i = 0; i < COUNT_OF(made); i++)
        if (slice_equals(text, made[i].mangled))
            return assembly_set_make(assembly_set_of(d), made[i].space, slice_of(made[i].name));
    return mangler_find_type(&d->mangler, text);
}

static struct ecma_type *parse_type(struct demangler *d, struct slice text)
{
    struct assembly_set *set = assembly_set_of(d);
    struct slice head, inside;
    if (take_prefix(&text, &head)) { /* a type that the compiler derives from another */
        struct ecma_type *base = read_type(d, text);
        return type_named(set, assembly_set_make(set, GENERATED_SPACE, head), &base, 1);
    }
    if (!split_brackets(text, &head, &inside))
        return type_named(set, read_definition(d, text), NULL, 0);
    if (slice_equals(inside, "Pointer"))
        return read_wrapped(d, ECMA_TYPE_POINTER, 0, head);
    if (slice_equals(inside, "ByRef"))
        return read_wrapped(d, ECMA_TYPE_BYREF, 0, head);
    if (slice_equals(head, "__Array"))
        return read_wrapped(d, ECMA_TYPE_VECTOR, 0, inside);
    if (slice_equals(head, "__MDArray"))
        return read_array(d, inside);
    if (slice_skip(&head, "__FnPtr_"))
        return read_function(d, head, inside);
    struct ecma_type *generic = read_type(d, head);
    if (!generic || generic->count)
        return NULL;
    return read_arguments(d, inside, generic->definition->arity, generic->definition);
}

static struct ecma_type *read_type(struct demangler *d, struct slice text)
{
    if (++d->steps > MAX_STEPS)
        return NULL;
    uint64_t key = slice_key(text, 0);
    union map_value known = intmap_get(&d->types, key);
    if (known.number)
        return known.number == NO_TYPE ? NULL : known.pointer;

    if (++d->depth > MAX_NESTING + 1)
        d->steps = MAX_STEPS + 1;
    struct ecma_type *type = d->steps > MAX_STEPS ? NULL : parse_type(d, text);
    d->depth--;
    if (d->steps > MAX_STEPS) /* giving up says nothing about this part */
        return NULL;
    *intmap_slot(&d->types, key) =
        type ? (union map_value){.pointer = type} : (union map_value){.number = NO_TYPE};
    return type;
}

struct ecma_type *demangle_type(struct demangler *d, struct slice mangled)
{
    d->steps = 0;
    return read_type(d, mangled);
}

/* The compiler adds methods to arrays, to its own types and to <Module>, and a few to others. */
static bool can_be_made(const struct ecma_type *owner, struct slice name)
{
    static const char *const added[] = {
        "__GetFieldHelper",
        "Equals",
        "GetHashCode",
        "GetThunk",
        "InvokeClosedStaticThunk",
        "InvokeInstanceClosedOverGenericMethodThunk",
        "InvokeMulticastThunk",
        "InvokeObjectArrayThunk",
        "InvokeOpenInstanceThunk",
        "InvokeOpenStaticThunk",
    };
    const struct definition *definition = owner->definition;
    if (!definition || !definition->assembly || definition->row == 1)
        return name.size && slice_find(name, '<') == name.size;
    for (size_t i = 0; i < COUNT_OF(added); i++)
        if (slice_equals(name, added[i]))
            return true;
    return false;
}

static bool read_method(struct demangler *d, struct slice text, const struct ecma_type *known_owner,
                        struct ecma_method *out);

/* A method whose name is part of another's. `known_owner` may be NULL. */
static bool read_inner_method(struct demangler *d, struct slice text,
                              const struct ecma_type *known_owner, struct ecma_method *out)
{
    bool ok = ++d->depth <= MAX_NESTING && read_method(d, text, known_owner, out);
    d->depth--;
    return ok;
}

/* A method of `owner` that is named as a member of the generic definition. */
static bool read_defined_method(struct demangler *d, struct slice text, struct ecma_type *owner,
                                struct ecma_method *out)
{
    struct ecma_type *generic =
        owner ? type_named(assembly_set_of(d), owner->definition, NULL, 0) : NULL;
    if (!generic || !read_inner_method(d, text, generic, out))
        return false;
    out->owner = owner;
    return true;
}

static bool read_member(struct demangler *d, struct ecma_type *owner, struct slice text,
                        struct ecma_method *out)
{
    struct slice word;
    if (take_prefix(&text, &word)) {
        if (slice_equals(word, "AsyncCallable") && read_defined_method(d, text, owner, out))
            out->is_async_variant = true;
        else if (slice_equals(word, "Resume") && read_inner_method(d, text, NULL, out))
            out->resumes = true;
        else
            *out = (struct ecma_method){.owner = owner, .made_name = word};
        return text.size > 0;
    }

    *out = (struct ecma_method){.owner = owner};
    struct slice name = text, arguments = {0};
    bool is_instance = split_brackets(text, &name, &arguments);
    if (owner->definition)
        out->row = mangler_find_method(&d->mangler, owner->definition, name);
    if (!out->row) {
        out->made_name = slice_equals(text, "_ctor") ? slice_of(".ctor") : text;
        out->is_unexpected = !can_be_made(owner, text);
        return true;
    }
    struct ecma_rows parameters = method_type_parameters(out);
    if (!is_instance)
        return parameters.first == parameters.end;
    out->arguments = read_arguments(d, arguments, parameters.end - parameters.first, NULL);
    return out->arguments != NULL;
}

static bool read_method(struct demangler *d, struct slice text, const struct ecma_type *known_owner,
                        struct ecma_method *out)
{
    unsigned ways = 0;
    for (size_t pos = 0; find_separator(text, "__", &pos); pos++) {
        struct ecma_type *owner = pos ? read_type(d, slice_before(text, pos)) : NULL;
        struct ecma_method method;
        if (owner && (!known_owner || owner == known_owner) &&
            read_member(d, owner, slice_from(text, pos + 2), &method) &&
            (known_owner || !method.is_unexpected)) {
            *out = method;
            ways++;
        }
        if (owner && (known_owner ? ways > 0 : text.text[pos - 1] == '>'))
            break;
    }
    return ways == 1 && d->steps <= MAX_STEPS;
}

/* Shared code of a struct is entered from a box through "<Boxed>INSTANCE__<unbox>METHOD", where
 * the method is that of the generic definition. */
static bool read_boxed_entry(struct demangler *d, struct slice text, struct ecma_method *out)
{
    static const char middle[] = "__<unbox>";
    const char *found = memmem(text.text, text.size, middle, strlen(middle));
    if (!found)
        return false;
    size_t pos = (size_t)(found - text.text);
    struct ecma_type *owner = read_type(d, slice_before(text, pos));
    if (!read_defined_method(d, slice_from(text, pos + strlen(middle)), owner, out))
        return false;
    out->unboxes = true;
    return true;
}

bool demangle_method(struct demangler *d, struct slice symbol, const struct ecma_type *owner,
                     struct ecma_method *out)
{
    d->steps = 0;
    return slice_skip(&symbol, "<Boxed>") ? read_boxed_entry(d, symbol, out)
                                          : read_method(d, symbol, owner, out);
}

static bool read_type_target(struct demangler *d, struct slice text, struct ecma_method *out)
{
    *out = (struct ecma_method){.owner = demangle_type(d, text)};
    return out->owner != NULL;
}

static bool read_method_target(struct demangler *d, struct slice text, struct ecma_method *out)
{
    return demangle_method(d, text, NULL, out);
}

/* The shared type or method that asks, which ends with a bracket, then what it asks for. */
static bool read_asking_type(struct demangler *d, struct slice text, struct ecma_method *out)
{
    size_t end = slice_closing(text, slice_find(text, '<'));
    return end < text.size && read_type_target(d, slice_before(text, end + 1), out);
}

static bool read_asking_method(struct demangler *d, struct slice text, struct ecma_method *out)
{
    size_t end = 0;
    for (int list = 0; list < 3; list++) { /* the type's arguments, a prefix, the method's */
        end = slice_closing(text, end + slice_find(slice_from(text, end), '<'));
        if (end < text.size && read_method_target(d, slice_before(text, end + 1), out))
            return true;
    }
    return false;
}

/* The runtime's initializer, then the method that the delegate calls, then perhaps a thunk. */
static bool read_delegate_target(struct demangler *d, struct slice text, struct ecma_method *out)
{
    size_t pos = 0;
    slice_skip(&text, "FromVtbl_");
    if (!slice_skip(&text, CLR_MANGLED_CORELIB "System_Delegate__") ||
        !find_separator(text, "__", &pos))
        return false;
    text = slice_from(text, pos + 2);
    struct ecma_method thunk;
    for (pos = 0; find_separator(text, "__", &pos); pos++) {
        struct slice rest = slice_from(text, pos + 2);
        slice_skip(&rest, "__"); /* follows the target of a constrained call */
        if ((!rest.size || read_method_target(d, rest, &thunk)) &&
            read_method_target(d, slice_before(text, pos), out))
            return true;
    }
    return read_method_target(d, text, out);
}

bool demangle_stub(struct demangler *d, struct slice symbol, struct stub *out)
{
    static const struct {
        const char *prefix, *role;
        bool (*read)(struct demangler *d, struct slice text, struct ecma_method *out);
    } kinds[] = {
        {"unbox_", "unbox", read_method_target},
        {"__GetGCStaticBase_", "GetGCStaticBase", read_type_target},
        {"__GetNonGCStaticBase_", "GetNonGCStaticBase", read_type_target},
        {"__GetThreadStaticBase_", "GetThreadStaticBase", read_type_target},
        {"__GenericLookupFromType_", "GenericLookup", read_asking_type},
        {"__GenericLookupFromDict_", "GenericLookup", read_asking_method},
        {"__DelegateCtor_", "DelegateCtor", read_delegate_target},
        {"__VirtualCall_", "VirtualCall", read_method_target},
        {"__ResolveVirtualFunction_", "ResolveVirtualFunction", read_method_target},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (slice_skip(&symbol, kinds[i].prefix)) {
            out->role = kinds[i].role;
            return kinds[i].read(d, symbol, &out->target);
        }
    }
    return false;
}

void demangler_deinit(struct demangler *d)
{
    mangler_deinit(&d->mangler);
    intmap_deinit(&d->types);
}
