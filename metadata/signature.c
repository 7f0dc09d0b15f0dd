#include "metadata/signature.h"

enum {
    ELEMENT_TYPE_PTR = 0x0f,
    ELEMENT_TYPE_BYREF = 0x10,
    ELEMENT_TYPE_VALUETYPE = 0x11,
    ELEMENT_TYPE_CLASS = 0x12,
    ELEMENT_TYPE_VAR = 0x13,
    ELEMENT_TYPE_ARRAY = 0x14,
    ELEMENT_TYPE_GENERICINST = 0x15,
    ELEMENT_TYPE_FNPTR = 0x1b,
    ELEMENT_TYPE_SZARRAY = 0x1d,
    ELEMENT_TYPE_MVAR = 0x1e,
    ELEMENT_TYPE_CMOD_REQD = 0x1f,
    ELEMENT_TYPE_CMOD_OPT = 0x20,
    ELEMENT_TYPE_SENTINEL = 0x41,
    ELEMENT_TYPE_PINNED = 0x45,

    CALLING_CONVENTION_MASK = 0x0f,
    CALLING_CONVENTION_GENERIC = 0x10,
};

struct reader {
    struct assembly_set *set;
    struct assembly *assembly;
    const struct ecma_method *context; /* or NULL */
    struct cursor blob;
    type_stack parts;
    unsigned depth;
};

static struct ecma_type *read_type(struct reader *r);

static struct definition *definition_of(struct reader *r, uint32_t token)
{
    if (token_table(token) == TABLE_TypeDef)
        return assembly_definition(r->assembly, token_row(token));
    if (token_table(token) == TABLE_TypeRef)
        return assembly_set_resolve(r->set, r->assembly, token_row(token));
    return NULL;
}

/* The encoding also allows a TypeSpec, which the runtime rejects in this place. */
static uint32_t read_token(struct cursor *blob)
{
    uint32_t coded = ecma_read_unsigned(blob);
    if ((coded & 3) > 1 || coded >> 2 != token_row(coded >> 2))
        return 0;
    return token_make(coded & 1 ? TABLE_TypeRef : TABLE_TypeDef, coded >> 2);
}

static struct definition *read_definition(struct reader *r)
{
    return definition_of(r, read_token(&r->blob));
}

uint32_t signature_generic_type(struct cursor blob)
{
    if (cursor_u8(&blob) != ELEMENT_TYPE_GENERICINST)
        return 0;
    cursor_u8(&blob); /* class or value type */
    return read_token(&blob);
}

/* Reads `count` types, which stay valid until the next read. NULL for none, or on failure. */
static struct ecma_type **read_parts(struct reader *r, uint32_t count)
{
    size_t base = r->parts.count;
    for (struct ecma_type *part; r->parts.count - base < count && (part = read_type(r));)
        vec_push(&r->parts, part);
    bool complete = count && r->parts.count - base == count;
    r->parts.count = base;
    return complete ? r->parts.items + base : NULL;
}

static struct ecma_type *read_instance(struct reader *r)
{
    cursor_u8(&r->blob); /* class or value type */
    struct definition *definition = read_definition(r);
    uint32_t count = ecma_read_unsigned(&r->blob);
    struct ecma_type **arguments = read_parts(r, count);
    return arguments ? type_named(r->set, definition, arguments, count) : NULL;
}

static struct ecma_type *read_array(struct reader *r)
{
    struct ecma_type *element = read_type(r);
    uint32_t rank = ecma_read_unsigned(&r->blob);
    for (int list = 0; list < 2; list++) /* sizes, then lower bounds */
        for (uint32_t left = ecma_read_unsigned(&r->blob); left && !r->blob.failed; left--)
            ecma_read_unsigned(&r->blob);
    return rank && rank <= MAX_RANK ? type_compound(r->set, ECMA_TYPE_ARRAY, rank, &element, 1)
                                    : NULL;
}

uint32_t signature_parameter_count(struct cursor *blob)
{
    if (cursor_u8(blob) & CALLING_CONVENTION_GENERIC)
        ecma_read_unsigned(blob);
    uint32_t count = ecma_read_unsigned(blob);
    blob->failed |= count >= cursor_left(blob); /* each takes a byte, and so does the result */
    return blob->failed ? 0 : count;
}

static struct ecma_type *read_function(struct reader *r)
{
    struct cursor start = r->blob;
    uint32_t convention = cursor_u8(&start) & CALLING_CONVENTION_MASK;
    uint32_t count = signature_parameter_count(&r->blob) + 1;
    struct ecma_type **parts = read_parts(r, count);
    return parts ? type_compound(r->set, ECMA_TYPE_FUNCTION, convention, parts, count) : NULL;
}

static struct ecma_type *read_wrapped(struct reader *r, enum ecma_type_kind kind)
{
    struct ecma_type *element = read_type(r);
    return type_compound(r->set, kind, 0, &element, 1);
}

static struct ecma_type *read_argument(struct reader *r, const struct ecma_type *holder)
{
    uint32_t index = ecma_read_unsigned(&r->blob);
    return holder && index < holder->count ? holder->parts[index] : NULL;
}

static struct ecma_type *read_element(struct reader *r, uint8_t element_type)
{
    switch (element_type) {
    case ELEMENT_TYPE_PTR:
        return read_wrapped(r, ECMA_TYPE_POINTER);
    case ELEMENT_TYPE_BYREF:
        return read_wrapped(r, ECMA_TYPE_BYREF);
    case ELEMENT_TYPE_SZARRAY:
        return read_wrapped(r, ECMA_TYPE_VECTOR);
    case ELEMENT_TYPE_ARRAY:
        return read_array(r);
    case ELEMENT_TYPE_VALUETYPE:
    case ELEMENT_TYPE_CLASS:
        return type_named(r->set, read_definition(r), NULL, 0);
    case ELEMENT_TYPE_GENERICINST:
        return read_instance(r);
    case ELEMENT_TYPE_VAR:
        return read_argument(r, r->context ? r->context->owner : NULL);
    case ELEMENT_TYPE_MVAR:
        return read_argument(r, r->context ? r->context->arguments : NULL);
    case ELEMENT_TYPE_FNPTR:
        return read_function(r);
    case ELEMENT_TYPE_CMOD_REQD:
    case ELEMENT_TYPE_CMOD_OPT:
        ecma_read_unsigned(&r->blob);
        return read_type(r);
    case ELEMENT_TYPE_SENTINEL:
    case ELEMENT_TYPE_PINNED:
        return read_type(r);
    default:
        for (size_t i = 0; i < BUILTIN_COUNT && element_type; i++)
            if (builtins[i].element_type == element_type)
                return type_named(r->set, assembly_set_builtin(r->set, &builtins[i]), NULL, 0);
        return NULL;
    }
}

static struct ecma_type *read_type(struct reader *r)
{
    if (r->depth > MAX_NESTING)
        return NULL;
    r->depth++;
    struct ecma_type *type = read_element(r, cursor_u8(&r->blob));
    r->depth--;
    return r->blob.failed ? NULL : type;
}

static struct ecma_type *finish(struct reader *r, struct ecma_type *result)
{
    vec_deinit(&r->parts);
    r->assembly->ecma.damaged |= !result;
    return result;
}

struct ecma_type *signature_type(struct assembly_set *set, struct assembly *assembly,
                                 uint32_t token)
{
    struct reader r = {.set = set, .assembly = assembly};
    if (token_table(token) != TABLE_TypeSpec)
        return finish(&r, type_named(set, definition_of(&r, token), NULL, 0));
    r.blob = ecma_blob(&assembly->ecma, TypeSpec_Signature, token_row(token));
    return finish(&r, read_type(&r));
}

struct ecma_type *signature_method(struct assembly_set *set, struct assembly *assembly,
                                   struct cursor blob, const struct ecma_method *context)
{
    struct reader r = {.set = set, .assembly = assembly, .context = context, .blob = blob};
    return finish(&r, read_function(&r));
}

struct ecma_type *signature_instantiation(struct assembly_set *set, struct assembly *assembly,
                                          uint32_t row)
{
    struct reader r = {.set = set, .assembly = assembly};
    r.blob = ecma_blob(&assembly->ecma, MethodSpec_Instantiation, row);
    cursor_u8(&r.blob); /* the kind of signature */
    uint32_t count = ecma_read_unsigned(&r.blob);
    struct ecma_type **parts = read_parts(&r, count);
    return finish(&r, parts ? type_compound(set, ECMA_TYPE_LIST, 0, parts, count) : NULL);
}

struct ecma_type *signature_field(struct assembly_set *set, struct assembly *assembly, uint32_t row,
                                  struct ecma_type *owner)
{
    struct reader r = {set, assembly, &(struct ecma_method){.owner = owner}};
    r.blob = ecma_blob(&assembly->ecma, Field_Signature, row);
    cursor_u8(&r.blob); /* the kind of signature */
    struct ecma_type *type = read_type(&r);
    vec_deinit(&r.parts);
    return type;
}

struct ecma_type *signature_locals(struct assembly_set *set, const struct ecma_method *method)
{
    struct assembly *assembly = method_assembly(method);
    uint32_t rva = ecma_number(&assembly->ecma, MethodDef_RVA, method->row);
    uint32_t token = rva ? pe_method_locals(&assembly->pe, rva) : 0;
    if (token_table(token) != TABLE_StandAloneSig)
        return NULL;
    struct reader r = {set, assembly, method};
    r.blob = ecma_blob(&assembly->ecma, StandAloneSig_Signature, token_row(token));
    cursor_u8(&r.blob); /* the kind of signature */
    uint32_t count = ecma_read_unsigned(&r.blob);
    struct ecma_type **parts = read_parts(&r, count);
    struct ecma_type *list = parts ? type_compound(set, ECMA_TYPE_LIST, 0, parts, count) : NULL;
    vec_deinit(&r.parts);
    return list;
}
