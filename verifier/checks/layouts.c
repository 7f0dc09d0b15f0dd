/* layouts.c: members fit their types, and managed declarations fit their definitions. */
#include "base/text.h"
#include "verifier/checks/checks.h"
#include "verifier/naming.h"
#include "verifier/types.h"

static bool is_managed_class(const struct audit *audit, const struct info_entry *entry)
{
    return type_is_aggregate(entry) && entry->name && audit_is_managed(audit, entry);
}

static struct bytes qualified_name(struct audit *audit, const struct info_entry *entry)
{
    audit->scratch.size = 0;
    naming_qualify(&audit->info, entry, &audit->scratch);
    return buffer_bytes(&audit->scratch);
}

static void index_definition(struct audit *audit, const struct info_entry *type,
                             struct strmap *definitions, struct arena *names)
{
    struct bytes name = qualified_name(audit, type);
    const struct info_entry *other = strmap_get(definitions, name.data, name.size).pointer;
    if (!other) {
        bool is_nested = info_entry(&audit->info, type->parent)->parent;
        const char *key = is_nested ? arena_copy(names, name.data, name.size, 1) : type->name;
        strmap_slot(definitions, key, name.size)->pointer = (void *)type;
    } else if (type_size(&audit->info, other) != type_size(&audit->info, type)) {
        flag_entry(audit, RULE_TYPE_NAME_AMBIGUOUS, type, 0,
                   "one class of this name has %" PRIu64 " bytes, and another %" PRIu64, type->size,
                   other->size);
    }
}

static void link_declaration(struct audit *audit, struct info_entry *type,
                             const struct strmap *definitions)
{
    struct bytes name = qualified_name(audit, type);
    const struct info_entry *definition = strmap_get(definitions, name.data, name.size).pointer;
    if (!definition)
        return;
    type->origin = info_index(&audit->info, definition);
    if (!type->has_size)
        flag_entry(audit, RULE_DECLARATION_SIZE_MISMATCH, type, 0, "its declaration has no size");
    else if (type->size != definition->size)
        flag_entry(audit, RULE_DECLARATION_SIZE_MISMATCH, type, 0,
                   "it is declared with %" PRIu64 " bytes, but defined with %" PRIu64, type->size,
                   definition->size);
}

static void link_declarations(struct audit *audit)
{
    struct strmap definitions = {0};
    struct arena names = {0};
    vec_each (entry, &audit->info.entries)
        if (is_managed_class(audit, entry) && !entry->is_declaration)
            index_definition(audit, entry, &definitions, &names);
    vec_each (entry, &audit->info.entries)
        if (is_managed_class(audit, entry) && entry->is_declaration)
            link_declaration(audit, entry, &definitions);
    strmap_deinit(&definitions);
    arena_deinit(&names);
}

static void check_member(struct audit *audit, const struct info_entry *member)
{
    const struct debug_info *info = &audit->info;
    const struct info_entry *holder = info_entry(info, member->parent);
    if (!type_is_aggregate(holder) || !holder->has_size || member->is_bit_field)
        return;
    /* The size of a C++ base class includes its virtual bases, which are laid out elsewhere. */
    bool is_cpp_base = member->tag == DW_TAG_inheritance && !audit_is_managed(audit, member);
    uint64_t size = is_cpp_base ? 0 : type_size(info, type_of(info, member));
    if (member->offset > holder->size || size > holder->size - member->offset)
        flag_entry(audit, RULE_MEMBER_OUTSIDE_TYPE, member, 0,
                   "%" PRIu64 " bytes at offset %" PRIu64 " do not fit in %" PRIu64, size,
                   member->offset, holder->size);
}

void check_layouts(struct audit *audit)
{
    link_declarations(audit);
    vec_each (entry, &audit->info.entries)
        if (is_field(entry))
            check_member(audit, entry);
}
