/* Flags are in ECMA-335 II.23.1, and attributes' values in II.23.3. */
#include "metadata/members.h"

#include "base/text.h"
#include "metadata/generated.h"
#include "metadata/signature.h"

enum {
    TYPE_IS_INTERFACE = 0x20,
    FIELD_IS_STATIC = 0x10,
    METHOD_IS_VIRTUAL = 0x40,
    METHOD_HAS_NEW_SLOT = 0x100,

    LDARG_0 = 0x02,
    RET = 0x2a,
    LDFLD = 0x7b,
    LDSFLD = 0x7e,

    ELEMENT_TYPE_CLASS = 0x12,
    ELEMENT_TYPE_GENERICINST = 0x15,
};

/* Whether a MethodDef or MemberRef token is a constructor of that class of the core library. */
static bool constructs(struct assembly *assembly, uint32_t token, const char *space,
                       const char *name)
{
    struct ecma *ecma = &assembly->ecma;
    if (token_table(token) == TABLE_MemberRef) {
        uint32_t type = ecma_token(ecma, MemberRef_Class, token_row(token));
        return token_table(type) == TABLE_TypeRef &&
               text_equal(ecma_string(ecma, TypeRef_TypeName, token_row(type)), name) &&
               text_equal(ecma_string(ecma, TypeRef_TypeNamespace, token_row(type)), space);
    }
    uint32_t type = assembly_find(assembly, NULL, space, name);
    if (token_table(type) != TABLE_TypeDef)
        return false;
    struct ecma_rows methods = ecma_list(ecma, TypeDef_MethodList, token_row(type));
    for (uint32_t at = methods.first; at < methods.end; at++)
        if (ecma_listed_row(ecma, TypeDef_MethodList, at) == token_row(token))
            return true;
    return false;
}

/* The row of such an attribute on `parent`, or 0. */
static uint32_t find_attribute(struct assembly *assembly, uint32_t parent, const char *space,
                               const char *name)
{
    struct ecma_rows rows = ecma_find(&assembly->ecma, CustomAttribute_Parent, parent);
    for (uint32_t row = rows.first; row < rows.end; row++)
        if (constructs(assembly, ecma_token(&assembly->ecma, CustomAttribute_Type, row), space,
                       name))
            return row;
    return 0;
}

bool members_is_hidden(const struct definition *definition, uint32_t method_row)
{
    const uint32_t parents[] = {token_make(TABLE_MethodDef, method_row),
                                token_make(TABLE_TypeDef, definition->row)};
    for (size_t i = 0; definition->assembly && i < COUNT_OF(parents); i++)
        if (find_attribute(definition->assembly, parents[i], "System.Diagnostics",
                           "StackTraceHiddenAttribute"))
            return true;
    return false;
}

static bool returns_own_field(struct assembly *assembly, uint32_t getter, const char *property)
{
    struct ecma *ecma = &assembly->ecma;
    struct bytes il;
    uint32_t rva = ecma_number(ecma, MethodDef_RVA, getter);
    if (!rva || !pe_method_body(&assembly->pe, rva, &il))
        return false;
    struct cursor code = cursor_at(il, 0);
    uint8_t first = cursor_u8(&code);
    bool loads_field = first == LDARG_0 ? cursor_u8(&code) == LDFLD : first == LDSFLD;
    uint32_t field = cursor_u32(&code);
    bool is_defined = token_table(field) == TABLE_Field;
    if (!loads_field || cursor_u8(&code) != RET ||
        (!is_defined && token_table(field) != TABLE_MemberRef))
        return false;
    const char *name =
        ecma_string(ecma, is_defined ? Field_Name : MemberRef_Name, token_row(field));
    return slice_equals(generated_field_name(slice_of(name)), property);
}

static bool has_generated_field(struct ecma *ecma, struct ecma_rows fields)
{
    for (uint32_t at = fields.first; at < fields.end; at++) {
        uint32_t row = ecma_listed_row(ecma, TypeDef_FieldList, at);
        struct slice name = slice_of(ecma_string(ecma, Field_Name, row));
        if (generated_field_name(name).size != name.size)
            return true;
    }
    return false;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct class_method *)a)->name, ((const struct class_method *)b)->name);
}

static void merge_overloads(struct class_members *members)
{
    size_t kept = 0;
    vec_sort(members, by_name);
    vec_each (method, members) {
        if (!kept || by_name(method, &members->items[kept - 1]) != 0) {
            members->items[kept++] = *method;
            continue;
        }
        struct class_method *first = &members->items[kept - 1];
        first->is_virtual |= method->is_virtual;
        first->is_override |= method->is_override;
        first->returns_own_field |= method->returns_own_field;
    }
    members->count = kept;
}

static void read_methods(struct arena *arena, const struct definition *definition,
                         struct class_members *out)
{
    struct ecma *ecma = &definition->assembly->ecma;
    VEC(struct class_method) methods = {0};
    bool may_back_properties =
        has_generated_field(ecma, ecma_list(ecma, TypeDef_FieldList, definition->row));
    struct ecma_rows rows = ecma_list(ecma, TypeDef_MethodList, definition->row);
    for (uint32_t at = rows.first; at < rows.end; at++) {
        uint32_t row = ecma_listed_row(ecma, TypeDef_MethodList, at);
        uint32_t flags = ecma_number(ecma, MethodDef_Flags, row);
        struct class_method method = {ecma_string(ecma, MethodDef_Name, row)};
        const char *property = text_after(method.name, "get_");
        method.is_virtual = flags & METHOD_IS_VIRTUAL;
        method.is_override = method.is_virtual && !(flags & METHOD_HAS_NEW_SLOT);
        method.returns_own_field = property && may_back_properties &&
                                   returns_own_field(definition->assembly, row, property);
        if (method.is_virtual || property)
            vec_push(&methods, method);
    }
    out->items = arena_copy(arena, methods.items, methods.count, sizeof *methods.items);
    out->count = methods.count;
    vec_deinit(&methods);
    merge_overloads(out);
}

/* A struct's only instance field is repeated if it is an inline array or a `fixed` buffer. */
static void read_repetition(const struct definition *definition, struct class_members *out)
{
    struct ecma *ecma = &definition->assembly->ecma;
    uint32_t token = token_make(TABLE_TypeDef, definition->row);
    uint32_t attribute = find_attribute(definition->assembly, token,
                                        "System.Runtime.CompilerServices", "InlineArrayAttribute");
    if (attribute) {
        struct cursor value = ecma_blob(ecma, CustomAttribute_Value, attribute);
        cursor_u16(&value); /* the prolog */
        out->inline_length = cursor_u32(&value);
    } else if (text_ends_with(definition->name, ">e__FixedBuffer")) {
        struct ecma_rows layout = ecma_find(ecma, ClassLayout_Parent, token);
        if (layout.first < layout.end)
            out->buffer_size = ecma_number(ecma, ClassLayout_ClassSize, layout.first);
    }
}

const struct class_members *members_read(struct assembly_set *set, struct definition *definition)
{
    struct class_members *members = arena_new(&set->arena, struct class_members);
    members->is_interface =
        ecma_number(&definition->assembly->ecma, TypeDef_Flags, definition->row) &
        TYPE_IS_INTERFACE;
    read_methods(&set->arena, definition, members);
    read_repetition(definition, members);
    return members;
}

/* False for a field whose type is a type parameter, whatever the argument. */
static bool is_reference(struct ecma *ecma, uint32_t field, const struct ecma_type *type)
{
    struct cursor blob = ecma_blob(ecma, Field_Signature, field);
    cursor_u8(&blob); /* the kind of signature */
    uint8_t element = cursor_u8(&blob);
    if (element == ELEMENT_TYPE_GENERICINST)
        element = cursor_u8(&blob);
    return element == ELEMENT_TYPE_CLASS ||
           (type && (type->kind == ECMA_TYPE_VECTOR || type->kind == ECMA_TYPE_ARRAY));
}

struct thread_statics members_thread_statics(struct speller *speller, struct ecma_type *type)
{
    struct assembly *assembly = type->definition->assembly;
    struct ecma *ecma = &assembly->ecma;
    VEC(struct thread_static) fields = {0};
    struct ecma_rows rows = ecma_list(ecma, TypeDef_FieldList, type->definition->row);
    for (uint32_t at = rows.first; at < rows.end; at++) {
        uint32_t row = ecma_listed_row(ecma, TypeDef_FieldList, at);
        if (!(ecma_number(ecma, Field_Flags, row) & FIELD_IS_STATIC) ||
            !find_attribute(assembly, token_make(TABLE_Field, row), "System",
                            "ThreadStaticAttribute"))
            continue;
        struct ecma_type *held = signature_field(speller->set, assembly, row, type);
        vec_push(&fields, (struct thread_static){ecma_string(ecma, Field_Name, row),
                                                 held ? spell_type(speller, held) : NULL,
                                                 is_reference(ecma, row, held)});
    }
    struct thread_statics found = {
        arena_copy(&speller->set->arena, fields.items, fields.count, sizeof *fields.items),
        fields.count};
    vec_deinit(&fields);
    return found;
}
