#include "metadata/folding.h"

#include "metadata/generated.h"
#include "metadata/sharing.h"
#include "metadata/signature.h"

/* How many of the other methods a name lists. */
enum { MOST_NAMED = 2 };

enum code_users folding_hide_differences(struct inputs *inputs, const struct mstat_method *listed,
                                         struct ecma_method *method)
{
    const struct ecma_method original = *method;
    bool has_other_method = false;
    if (inputs->rsp.folds_bodies && !inputs->mstat.lists_folded)
        sharing_hide_values(&inputs->set, method);
    for (const struct mstat_folded *f = listed ? listed->folded : NULL; f; f = f->next) {
        struct ecma_method other;
        bool is_instance = inputs_folded_instance(inputs, listed, f, &other);
        sharing_hide_differences(&inputs->set, method, is_instance ? &other : NULL);
        has_other_method |= !is_instance;
    }
    if (has_other_method)
        return USERS_METHODS;
    bool is_same = method->owner == original.owner && method->arguments == original.arguments;
    return is_same ? USERS_ONE : USERS_INSTANCES;
}

struct other_methods {
    struct ecma_method named[MOST_NAMED];
    size_t count;
};

static bool is_own(const struct ecma_method *method)
{
    return method_assembly(method) && method_assembly(method)->is_own;
}

/* Counts each method once, whatever its type arguments, and keeps the first few. */
static void collect_others(struct inputs *inputs, const struct mstat_method *listed, bool wants_own,
                           struct other_methods *out)
{
    struct ecma *ecma = &inputs->mstat_file.ecma;
    struct intmap seen = {0};
    for (const struct mstat_folded *f = listed->folded; f; f = f->next) {
        struct ecma_method other;
        if (inputs_folded_instance(inputs, listed, f, &other) || !other.owner ||
            is_own(&other) != wants_own)
            continue;
        uint32_t row = mstat_reference(ecma, f->token);
        other.made_name = slice_of(ecma_string(ecma, MemberRef_Name, row));
        other.arguments = NULL;
        uint64_t identity = slice_key(other.made_name, (uintptr_t)other.owner->definition) ^
                            ecma_number(ecma, MemberRef_Signature, row);
        if (intmap_slot(&seen, identity)->number++)
            continue;
        if (out->count < MOST_NAMED)
            out->named[out->count] = other;
        out->count++;
    }
    intmap_deinit(&seen);
}

void folding_mark_name(struct inputs *inputs, struct speller *speller,
                       const struct mstat_method *listed, struct managed_method *names)
{
    struct other_methods others = {0};
    collect_others(inputs, listed, true, &others);
    collect_others(inputs, listed, false, &others);

    struct buffer mark = {0};
    for (size_t i = 0; i < others.count && i < MOST_NAMED; i++) {
        struct managed_method other;
        sharing_hide_differences(&inputs->set, &others.named[i], NULL);
        spell_method(speller, &others.named[i], NULL, &other);
        buffer_text(&mark, i == 0 ? " with " : i + 1 == others.count ? " and " : ", ");
        buffer_text(&mark, other.full_name);
    }
    if (others.count > MOST_NAMED)
        buffer_printf(&mark, " and %zu more", others.count - MOST_NAMED);
    if (strlen(names->full_name) + mark.size > LONGEST_METHOD_NAME)
        mark.size = 0;
    names->full_name =
        arena_printf(&inputs->set.arena, "%s <shared%s>", names->full_name, buffer_cstring(&mark));
    buffer_deinit(&mark);
}

/* Equal types are one object, so `seen` keeps a type that repeats its parts from taking long. */
static bool mentions_parameter(const struct ecma_type *type, struct intmap *seen)
{
    if (type->kind == ECMA_TYPE_PARAMETER)
        return true;
    if (!type->count || intmap_slot(seen, (uintptr_t)type)->number++)
        return false;
    for (uint32_t i = 0; i < type->count; i++)
        if (mentions_parameter(type->parts[i], seen))
            return true;
    return false;
}

static void add_variable(shared_variable_list *list, struct slice name,
                         const struct ecma_type *type)
{
    struct intmap seen = {0};
    enum type_agreement agreement = AGREE_ON_NOTHING;
    if (type && type->kind != ECMA_TYPE_PARAMETER)
        agreement = mentions_parameter(type, &seen) ? AGREE_ON_OUTLINE : AGREE_FULLY;
    intmap_deinit(&seen);
    vec_push(list, (struct shared_variable){name, agreement});
}

static const struct ecma_type *part_or_null(const struct ecma_type *list, size_t index)
{
    return list && index < list->count ? list->parts[index] : NULL;
}

static void list_machine_fields(struct assembly_set *set, struct ecma_type *machine,
                                shared_variable_list *out)
{
    struct assembly *assembly = machine->definition->assembly;
    struct ecma_rows rows = ecma_list(&assembly->ecma, TypeDef_FieldList, machine->definition->row);
    for (uint32_t at = rows.first; at < rows.end; at++) {
        uint32_t row = ecma_listed_row(&assembly->ecma, TypeDef_FieldList, at);
        struct slice name = slice_of(ecma_string(&assembly->ecma, Field_Name, row));
        struct generated generated = generated_parse(name);
        if (generated.kind == GENERATED_HOISTED_LOCAL)
            name = generated.origin;
        else if (slice_equals(name, "<>4__this"))
            name = slice_of("this");
        add_variable(out, name, signature_field(set, assembly, row, machine));
    }
}

void folding_list_variables(struct assembly_set *set, const struct ecma_method *method,
                            const struct method_source *source, shared_variable_list *out)
{
    struct assembly *assembly = method_assembly(method);
    struct cursor blob = ecma_blob(&assembly->ecma, MethodDef_Signature, method->row);
    const struct ecma_type *signature = signature_method(set, assembly, blob, method);
    add_variable(out, slice_of("return"), part_or_null(signature, 0));
    for (size_t i = 0; i < source->parameter_count; i++)
        add_variable(out, slice_of(source->parameters[i]), part_or_null(signature, i + 1));

    const struct ecma_type *locals = signature_locals(set, method);
    for (size_t i = 0; i < source->local_count; i++)
        if (!source->locals[i].is_hoisted)
            add_variable(out, slice_of(source->locals[i].name),
                         part_or_null(locals, source->locals[i].slot));

    if (generated_parse(slice_of(method->owner->definition->name)).kind == GENERATED_STATE_MACHINE)
        list_machine_fields(set, method->owner, out);
    else
        add_variable(out, slice_of("this"), method->owner);
}
