/* inlined.c: an inlined call says what it is a copy of, and from where that was called. How its
 * ranges nest is a matter for scopes.c. */
#include "verifier/checks/checks.h"
#include "verifier/naming.h"

static void check_copy(struct audit *audit, const struct info_entry *copy)
{
    const struct debug_info *info = &audit->info;
    uint64_t vaddr = info->extents.items[copy->extents.first].start;
    const char *problem = NULL;
    if (!info_enclosing(info, copy, DW_TAG_subprogram)->extents.count)
        problem = "it is in no function that has code";
    else if (!audit_is_managed(audit, copy))
        return;
    else if (!copy->origin || !naming_source(info, copy)->name)
        problem = "it has no origin with a name";
    else if (info_entry(info, copy->origin)->has_bounds)
        problem = "its origin has code, and so is no abstract entry";
    else if (!copy->has_call_file || !copy->has_call_line)
        problem = "it lacks DW_AT_call_file or DW_AT_call_line";
    if (problem)
        flag_entry(audit, RULE_INLINED_CALL_INVALID, copy, vaddr, "%s", problem);
}

/* `aotsym fix` gives a copy further names through entries that have only an address, and symbols of
 * a type that is otherwise unused. A debugger puts its breakpoints there. */
static void check_aliases(struct audit *audit, const struct intmap *starts)
{
    vec_each (entry, &audit->info.entries)
        if (entry->tag == DW_TAG_inlined_subroutine && entry->has_vaddr &&
            audit_is_managed(audit, entry) && !intmap_get(starts, entry->vaddr).number)
            flag_entry(audit, RULE_INLINED_CALL_INVALID, entry, entry->vaddr,
                       "it has only an address, where no inlined call starts");
    vec_each (symbol, &audit->image->symbols) {
        const Elf64_Sym *entry = &symbol->entry;
        if (ELF64_ST_TYPE(entry->st_info) == STT_COMMON &&
            elf_file_holds_code(audit->image->debug, entry) &&
            !intmap_get(starts, entry->st_value).number)
            flag_named(audit, RULE_INLINED_CALL_INVALID, symbol->name, entry->st_value,
                       "no inlined call starts at this symbol");
    }
}

void check_inlined_calls(struct audit *audit)
{
    const struct debug_info *info = &audit->info;
    struct intmap starts = {0};
    vec_each (entry, &info->entries) {
        if (entry->tag != DW_TAG_inlined_subroutine || !entry->extents.count)
            continue;
        check_copy(audit, entry);
        if (audit_is_managed(audit, entry))
            intmap_slot(&starts, info->extents.items[entry->extents.first].start)->number = 1;
    }
    if (audit->findings->managed)
        check_aliases(audit, &starts);
    intmap_deinit(&starts);
}
