/* shared_code.c: a body that serves several methods or instances is not typed as one of them. */
#include "base/text.h"
#include "stacks/name_table.h"
#include "verifier/checks/checks.h"
#include "verifier/naming.h"
#include "verifier/types.h"

/* Longer than any name that `aotsym fix` writes. */
enum { NAME_LIMIT = 2048 };

static bool has_argument(const char *method, const char *argument, size_t size)
{
    for (const char *at = method; (at = strpbrk(at, "< ")); at++)
        if (strncmp(at + 1, argument, size) == 0 && at[1 + size] && strchr(",>", at[1 + size]))
            return true;
    return false;
}

/* Whether `Slot<DateTime>` has a type argument that `Slot<T>.Set` lacks. __Canon, which stands for
 * every class, is true of all users. */
static bool has_further_argument(const char *type, const char *method)
{
    size_t end = strnlen(type, NAME_LIMIT);
    if (!end || end == NAME_LIMIT || type[end - 1] != '>' || strstr(type, "..."))
        return false;
    int depth = 0;
    for (size_t i = --end; i > 0 && depth >= 0;) {
        char c = type[--i];
        depth += (c == '>' || c == ')' || c == ']') - (c == '<' || c == '(' || c == '[');
        if (depth > 0 || (depth == 0 && c != ','))
            continue;
        const char *argument = type + i + 1 + (type[i + 1] == ' ');
        size_t size = argument < type + end ? (size_t)(type + end - argument) : 0;
        if (size && !memmem(argument, size, "__Canon", strlen("__Canon")) &&
            !has_argument(method, argument, size))
            return true;
        end = i;
    }
    return false;
}

static bool is_one_users(const struct debug_info *info, const struct info_entry *owner,
                         const char *name)
{
    if (!type_is_aggregate(owner) || !owner->name || text_equal(owner->name, "object"))
        return false;
    if (strstr(name, SHARED_CODE_MARK))
        return true;
    for (; type_is_aggregate(owner); owner = info_entry(info, owner->parent))
        if (owner->name && has_further_argument(owner->name, name))
            return true;
    return false;
}

static void check_method(struct audit *audit, const struct info_entry *method, uint64_t vaddr)
{
    const struct debug_info *info = &audit->info;
    const struct info_entry *declaration = naming_source(info, method);
    const char *name = naming_demangle(declaration->name);
    if (!name || strlen(name) >= NAME_LIMIT || !strchr(name, '<') || strstr(name, "..."))
        return;
    const struct info_entry *owner = info_entry(info, info_entry(info, method->origin)->parent);
    const struct info_entry *self = info_entry(info, method->object_pointer);
    const struct info_entry *pointee = type_of(info, type_of(info, self));
    if (is_one_users(info, owner, name))
        flag_entry(audit, RULE_SHARED_CODE_TYPED, method, vaddr, "it is declared in %s",
                   owner->name);
    else if (method->object_pointer && is_one_users(info, pointee, name))
        flag_entry(audit, RULE_SHARED_CODE_TYPED, method, vaddr, "its `this` points to %s",
                   pointee->name);
}

void check_shared_code(struct audit *audit)
{
    vec_each (function, &audit->functions) {
        const struct info_entry *method = info_entry(&audit->info, function->entry);
        if (audit_is_managed(audit, method))
            check_method(audit, method, function->extent.start);
    }
}
