#include "dwarfgen/write/aliases.h"

/* The full and the short name, without what follows their first `length` bytes. */
static void add_aliases(const struct managed_method *identity, size_t length, struct aliases *out)
{
    const char *name = identity->full_name;
    if (name[length])
        out->items[out->count++] = (struct slice){name, length};
    if (identity->type_pos && !identity->is_stub)
        out->items[out->count++] =
            (struct slice){name + identity->type_pos, length - identity->type_pos};
}

struct aliases aliases_of(const struct inlinee *inlinee)
{
    const struct managed_method *identity = inlinee->identity;
    size_t length = strlen(identity->full_name);
    struct aliases aliases = {0};
    if (!inlinee->is_own)
        return aliases;
    add_aliases(identity, length, &aliases);
    if (identity->mark_pos < length)
        add_aliases(identity, identity->mark_pos, &aliases);
    if (identity->signature_pos < identity->mark_pos)
        add_aliases(identity, identity->signature_pos, &aliases);
    if (identity->arguments_pos)
        add_aliases(identity, identity->arguments_pos, &aliases);
    return aliases;
}

void aliases_find_starts(const struct method *method, copy_starts *out)
{
    out->count = 0;
    while (out->count <= method->copies.count)
        vec_push(out, 0);
    vec_each (row, &method->rows)
        for (uint32_t copy = row->copy; copy && !out->items[copy];
             copy = method->copies.items[copy - 1].caller)
            out->items[copy] = row->vaddr;
}
