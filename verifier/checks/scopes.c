/* scopes.c: units, functions and blocks nest as their entries do, and lie in code. */
#include "verifier/checks/checks.h"

struct tenant {
    struct info_claim claim;
    uint32_t neighbourhood;
};

static int tenant_order(const void *a, const void *b)
{
    const struct tenant *x = a, *y = b;
    if (x->neighbourhood != y->neighbourhood)
        return ORDER(x->neighbourhood, y->neighbourhood);
    int order = extent_order(a, b);
    return order ? order : ORDER(x->claim.entry, y->claim.entry);
}

/* The entry whose extents must hold this one's. A nested function is no part of the outer one. */
static const struct info_entry *scope_of(const struct debug_info *info,
                                         const struct info_entry *entry)
{
    if (entry->tag == DW_TAG_subprogram)
        return info_entry(info, info_unit(info, entry)->root);
    const struct info_entry *scope = info_entry(info, entry->parent);
    while (!scope->has_bounds && scope->parent)
        scope = info_entry(info, scope->parent);
    return scope;
}

/* Entries with the same answer must not overlap. Managed units are parts of one whole, so all their
 * methods are neighbours, and so are they themselves. */
static uint32_t neighbourhood_of(const struct audit *audit, const struct info_entry *entry,
                                 const struct info_entry *scope)
{
    bool is_method = entry->tag == DW_TAG_subprogram && audit_is_managed(audit, entry);
    return is_method ? UINT32_MAX : info_index(&audit->info, scope);
}

static void check_extents(struct audit *audit, const struct info_entry *entry,
                          const struct info_entry *scope)
{
    const struct debug_info *info = &audit->info;
    bool is_outermost = entry->tag == DW_TAG_subprogram || !entry->parent;
    uint64_t reached = 0;
    run_each (extent, &info->extents, entry->extents) {
        if (extent->start < reached)
            flag_entry(audit, RULE_RANGE_OVERLAP, entry, extent->start,
                       "two of its ranges overlap");
        reached = extent->end > reached ? extent->end : reached;

        if (is_outermost && !elf_file_is_code(audit->image->binary, extent->start, extent->end))
            flag_entry(audit, RULE_RANGE_OUTSIDE_CODE, entry, extent->start,
                       EXTENT_FORMAT " is not within one section of code", EXTENT_OF(*extent));
        if (entry->parent && scope->has_bounds && !info_covers(info, scope, *extent))
            flag_entry(audit, RULE_RANGE_OUTSIDE_PARENT, entry, extent->start,
                       EXTENT_FORMAT " is outside the enclosing %s", EXTENT_OF(*extent),
                       scope->parent ? "scope" : "unit");
    }
}

static bool are_folded(const struct debug_info *info, const struct info_claim *a,
                       const struct info_claim *b)
{
    return extent_order(a, b) == 0 && info_entry(info, a->entry)->tag == DW_TAG_subprogram &&
           info_entry(info, b->entry)->tag == DW_TAG_subprogram;
}

static void check_overlaps(struct audit *audit, const struct tenant *tenants, size_t count)
{
    const struct debug_info *info = &audit->info;
    for (size_t i = 1, farthest = 0; i < count; i++) {
        const struct info_claim *claim = &tenants[i].claim, *other = &tenants[farthest].claim;
        bool are_neighbours = tenants[i].neighbourhood == tenants[farthest].neighbourhood;
        if (are_neighbours && claim->extent.start < other->extent.end &&
            claim->entry != other->entry && !are_folded(info, claim, other))
            flag_entry(audit, RULE_RANGE_OVERLAP, info_entry(info, claim->entry),
                       claim->extent.start, EXTENT_FORMAT " overlaps its sibling " EXTENT_FORMAT,
                       EXTENT_OF(claim->extent), EXTENT_OF(other->extent));
        if (!are_neighbours || claim->extent.end > other->extent.end)
            farthest = i;
    }
}

static void check_call_site(struct audit *audit, const struct info_entry *site)
{
    const struct info_entry *function = info_enclosing(&audit->info, site, DW_TAG_subprogram);
    if (!function->tag)
        flag_entry(audit, RULE_CALL_SITE_MISPLACED, site, 0, "a call site is in no function");
    else if (!function->lists_calls && !info_unit(&audit->info, site)->is_from_gcc)
        flag_entry(audit, RULE_CALL_SITE_MISPLACED, function, 0,
                   "it has a call site, but no DW_AT_call_all_calls or the like");
}

void check_scopes(struct audit *audit)
{
    const struct debug_info *info = &audit->info;
    VEC(struct tenant) tenants = {0};
    vec_each (entry, &info->entries) {
        if (entry->tag == DW_TAG_call_site || entry->tag == DW_TAG_GNU_call_site)
            check_call_site(audit, entry);
        if (!entry->extents.count)
            continue;
        const struct info_entry *scope = scope_of(info, entry);
        check_extents(audit, entry, scope);

        if (!entry->parent && !audit_is_managed(audit, entry))
            continue; /* C++ units may each describe the one copy of an inline function */
        run_each (extent, &info->extents, entry->extents)
            vec_push(&tenants, (struct tenant){{*extent, info_index(info, entry)},
                                               neighbourhood_of(audit, entry, scope)});
    }
    vec_sort(&tenants, tenant_order);
    check_overlaps(audit, tenants.items, tenants.count);
    vec_deinit(&tenants);
}
