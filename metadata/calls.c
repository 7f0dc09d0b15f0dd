#include "metadata/calls.h"

#include "base/search.h"
#include "clr/builtin.h"
#include "metadata/generated.h"
#include "metadata/il.h"
#include "metadata/signature.h"

static uint32_t owner_of_definition(struct ecma *ecma, uint32_t method)
{
    size_t row = first_index(i, ecma_row_count(ecma, TABLE_TypeDef),
                             ecma_number(ecma, TypeDef_MethodList, (uint32_t)i + 1) > method);
    return token_make(TABLE_TypeDef, (uint32_t)row);
}

/* Empty for an array. */
static struct slice type_name(struct ecma *ecma, uint32_t token)
{
    if (token_table(token) == TABLE_TypeSpec)
        token = signature_generic_type(ecma_blob(ecma, TypeSpec_Signature, token_row(token)));
    bool is_defined = token_table(token) == TABLE_TypeDef;
    if (!is_defined && token_table(token) != TABLE_TypeRef)
        return slice_of("");
    struct slice name = slice_of(
        ecma_string(ecma, is_defined ? TypeDef_TypeName : TypeRef_TypeName, token_row(token)));
    for (size_t i = 0; i < BUILTIN_COUNT; i++)
        if (builtins[i].keyword && slice_equals(name, builtins[i].name))
            return slice_of(builtins[i].keyword);
    return slice_before(name, slice_find(name, '`'));
}

static struct slice callee_name(const char *declared)
{
    struct slice name = slice_of(declared);
    if (!slice_starts_with(name, "<"))
        return name;
    struct generated generated = generated_parse(name);
    return generated.kind == GENERATED_LOCAL_FUNCTION ? generated.detail : name;
}

/* The names are empty for what is no method. */
static struct source_call read_call(struct ecma *ecma, uint32_t token)
{
    if (token_table(token) == TABLE_MethodSpec)
        token = ecma_token(ecma, MethodSpec_Method, token_row(token));
    uint32_t row = token_row(token);
    if (token_table(token) == TABLE_MethodDef)
        return (struct source_call){callee_name(ecma_string(ecma, MethodDef_Name, row)),
                                    type_name(ecma, owner_of_definition(ecma, row))};
    if (token_table(token) == TABLE_MemberRef)
        return (struct source_call){callee_name(ecma_string(ecma, MemberRef_Name, row)),
                                    type_name(ecma, ecma_token(ecma, MemberRef_Class, row))};
    return (struct source_call){slice_of(""), slice_of("")};
}

void calls_read(struct source_reader *reader, struct ecma *ecma)
{
    struct method_source *source = &reader->source;
    struct cursor code = cursor_at(source->il, 0);
    reader->calls.count = 0;
    for (struct il_use use; source_has_several_parts(source) && il_next_use(&code, &use);)
        if (use.action == IL_CALL)
            vec_push(&reader->calls, read_call(ecma, use.index));
    source->calls = reader->calls.items;
    source->call_count = reader->calls.count;
}
