#include "metadata/calls.h"

#include "metadata/generated.h"
#include "metadata/il.h"

/* As in `managed_method`, but without type arguments. Empty for what is no method. */
static struct slice callee_name(struct ecma *ecma, uint32_t token)
{
    if (token_table(token) == TABLE_MethodSpec)
        token = ecma_token(ecma, MethodSpec_Method, token_row(token));
    bool is_defined = token_table(token) == TABLE_MethodDef;
    if (!is_defined && token_table(token) != TABLE_MemberRef)
        return slice_of("");
    struct slice name =
        slice_of(ecma_string(ecma, is_defined ? MethodDef_Name : MemberRef_Name, token_row(token)));
    if (!slice_starts_with(name, "<"))
        return name;
    struct generated generated = generated_parse(name);
    return generated.kind == GENERATED_LOCAL_FUNCTION ? generated.detail : name;
}

void calls_read(struct source_reader *reader, struct ecma *ecma)
{
    struct method_source *source = &reader->source;
    struct cursor code = cursor_at(source->il, 0);
    uint32_t points_before = 0;
    reader->calls.count = 0;
    for (struct il_use use; source->point_count > 1 && il_next_use(&code, &use);) {
        if (use.action != IL_CALL)
            continue;
        while (points_before < source->point_count &&
               source->points[points_before].il_offset <= use.il_offset)
            points_before++;
        if (points_before)
            vec_push(&reader->calls,
                     (struct source_call){callee_name(ecma, use.index), points_before - 1});
    }
    source->calls = reader->calls.items;
    source->call_count = reader->calls.count;
}
