/* extents.c: the addresses that an entry claims, from its bounds or its range list. */
#include "verifier/load/loader.h"

struct gathering {
    struct loader *loader;
    struct info_entry *entry;
    bool saw_tombstone;
    struct extent dead; /* the longest that starts at one */
};

static void gather(struct gathering *g, uint64_t start, uint64_t end)
{
    struct loader *l = g->loader;
    /* Linkers drop whole functions. A block at address 0 inside a live one is simply wrong. */
    bool may_die = g->entry->tag == DW_TAG_subprogram || !g->entry->parent;
    if (may_die && audit_is_tombstone(l->audit, start)) {
        if (!g->saw_tombstone || end > g->dead.end)
            g->dead = (struct extent){start, end};
        g->saw_tombstone = true;
    } else if (end < start) {
        flag_entry(l->audit, RULE_RANGE_INVALID, g->entry, start,
                   "its range " EXTENT_FORMAT " runs backwards", start, end);
    } else if (start < end) {
        vec_push(&l->info->extents, (struct extent){start, end});
    }
}

/* .debug_ranges. Each returns what went wrong, or NULL. */
static const char *gather_pairs(struct gathering *g, Dwarf_Die die, uint64_t list_off)
{
    struct dwarf_library *library = &g->loader->library;
    Dwarf_Ranges *pairs;
    Dwarf_Signed count;
    Dwarf_Unsigned size;
    Dwarf_Off real_off;
    if (dwarf_get_ranges_b(library->debug, list_off, die, &real_off, &pairs, &count, &size,
                           &library->error) != DW_DLV_OK)
        return library_problem(library);

    uint64_t base = g->loader->base_vaddr;
    for (Dwarf_Signed i = 0; i < count; i++) {
        if (pairs[i].dwr_type == DW_RANGES_ADDRESS_SELECTION)
            base = pairs[i].dwr_addr2;
        else if (pairs[i].dwr_type == DW_RANGES_ENTRY)
            gather(g, base + pairs[i].dwr_addr1, base + pairs[i].dwr_addr2);
    }
    bool ended = count && pairs[count - 1].dwr_type == DW_RANGES_END;
    dwarf_dealloc_ranges(library->debug, pairs, count);
    return ended ? NULL : "it has no end";
}

/* .debug_rnglists. */
static const char *gather_entries(struct gathering *g, Dwarf_Attribute list, Dwarf_Half form,
                                  uint64_t value)
{
    struct dwarf_library *library = &g->loader->library;
    Dwarf_Rnglists_Head head;
    Dwarf_Unsigned count, list_off;
    if (!g->loader->has_range_lists)
        return ".debug_rnglists is missing or damaged";
    if (dwarf_rnglists_get_rle_head(list, form, value, &head, &count, &list_off, &library->error) !=
        DW_DLV_OK)
        return library_problem(library);

    const char *problem = NULL;
    for (Dwarf_Unsigned i = 0; i < count && !problem; i++) {
        unsigned size, kind;
        Dwarf_Unsigned raw_start, raw_end, start, end;
        Dwarf_Bool unresolved = false;
        if (dwarf_get_rnglists_entry_fields_a(head, i, &size, &kind, &raw_start, &raw_end,
                                              &unresolved, &start, &end,
                                              &library->error) != DW_DLV_OK)
            problem = library_problem(library);
        else if (unresolved)
            problem = "an address is not in .debug_addr";
        else if (kind != DW_RLE_end_of_list && kind != DW_RLE_base_address &&
                 kind != DW_RLE_base_addressx)
            gather(g, start, end);
    }
    dwarf_dealloc_rnglists_head(head);
    return problem;
}

static const char *gather_list(struct gathering *g, Dwarf_Die die, Dwarf_Attribute list)
{
    struct dwarf_library *library = &g->loader->library;
    Dwarf_Half form;
    Dwarf_Unsigned value;
    int status = dwarf_whatform(list, &form, &library->error);
    if (status == DW_DLV_OK)
        status = form == DW_FORM_sec_offset ? dwarf_global_formref(list, &value, &library->error)
                                            : dwarf_formudata(list, &value, &library->error);
    if (status != DW_DLV_OK)
        return library_problem(library);
    return loader_unit(g->loader)->version < 5 ? gather_pairs(g, die, value)
                                               : gather_entries(g, list, form, value);
}

static void account_for_dead_code(const struct gathering *g)
{
    struct loader *l = g->loader;
    struct info_entry *entry = g->entry;
    if (audit_minds_dead_code(l->audit, g->dead))
        flag_entry(l->audit, RULE_DEAD_CODE, entry, 0, "it claims " EXTENT_FORMAT,
                   EXTENT_OF(g->dead));
    if (entry->extents.count)
        return;
    /* A unit with one range has one section of code, which the linker keeps or drops whole. */
    const struct unit *unit = loader_unit(l);
    if (entry->parent && !unit->has_range_list && info_entry(l->info, unit->root)->extents.count)
        flag_entry(l->audit, RULE_RANGE_OUTSIDE_PARENT, entry, 0,
                   "it is at address 0, but its unit's code was kept");
    entry->is_dead = entry->tag == DW_TAG_subprogram;
}

/* Ranges of a function that touch are one piece of code. Returns how many pieces there are. */
static size_t join_touching(struct extent *sorted, size_t count)
{
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        if (sorted[i].start == sorted[kept - 1].end)
            sorted[kept - 1].end = sorted[i].end;
        else
            sorted[kept++] = sorted[i];
    }
    return kept;
}

void load_extents(struct loader *l, Dwarf_Die die, const struct extent_attributes *a)
{
    struct gathering g = {.loader = l, .entry = loader_entry(l)};
    if (!g.entry->parent) {
        l->base_vaddr = a->low;
        loader_unit(l)->has_range_list = a->list;
    }
    /* A function lives or dies on its own, even in a local class of another. */
    if (g.entry->tag == DW_TAG_subprogram)
        g.entry->is_dead = false;
    if (g.entry->is_dead)
        return;

    size_t first = l->info->extents.count;
    const char *problem = a->list ? gather_list(&g, die, a->list) : NULL;
    if (problem)
        flag_entry(l->audit, RULE_RANGE_INVALID, g.entry, 0, "its range list: %s", problem);
    if (!a->list && a->has_high)
        gather(&g, a->low, a->high + (a->high_is_length ? a->low : 0));

    size_t count = l->info->extents.count - first;
    if (count > 1)
        qsort(&l->info->extents.items[first], count, sizeof(struct extent), extent_order);
    if (count > 1 && g.entry->tag == DW_TAG_subprogram)
        count = join_touching(&l->info->extents.items[first], count);
    l->info->extents.count = first + count;
    g.entry->has_bounds = (a->list || a->has_high) && !problem;
    g.entry->extents = (struct info_run){(uint32_t)first, (uint32_t)count};
    if (g.saw_tombstone)
        account_for_dead_code(&g);
}
