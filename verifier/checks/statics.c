/* statics.c: a static field is reached in the way that its block of storage demands.
 *
 * The compiler gives a type up to three blocks. Fields without references are stored in the non-GC
 * block itself. The GC block is a cell that points at an object with the other fields. The
 * thread-static symbols only describe storage that each thread allocates for itself. */
#include "base/text.h"
#include "verifier/checks/checks.h"
#include "verifier/types.h"

enum block { BLOCK_NONE, BLOCK_NON_GC, BLOCK_GC, BLOCK_THREAD };

static enum block block_named(const char *symbol)
{
    if (text_after(symbol, "__NONGCSTATICS"))
        return BLOCK_NON_GC;
    if (text_after(symbol, "__GCSTATICS"))
        return BLOCK_GC;
    if (text_after(symbol, "__THREADSTATICS") || text_after(symbol, "__TypeThreadStaticIndex"))
        return BLOCK_THREAD;
    return BLOCK_NONE;
}

static void check_static(struct audit *audit, const struct info_entry *variable)
{
    const struct debug_info *info = &audit->info;
    struct info_run operations = info->places.items[variable->places.first].operations;
    if (!operations.count || info->operations.items[operations.first].code != DW_OP_addr)
        return;
    uint64_t vaddr = (uint64_t)info->operations.items[operations.first].operand;
    unsigned loads = 0;
    bool is_per_thread = false;
    run_each (operation, &info->operations, operations) {
        loads += operation->code == DW_OP_deref;
        is_per_thread |= operation->code == DW_OP_form_tls_address ||
                         operation->code == DW_OP_GNU_push_tls_address;
    }

    enum block block = (enum block)intmap_get(&audit->static_blocks, vaddr).number;
    if (block == BLOCK_THREAD && !is_per_thread)
        flag_entry(audit, RULE_THREAD_STATIC_MISPLACED, variable, vaddr,
                   "it is located without regard to the thread");
    else if ((block == BLOCK_GC && loads != 1) || (block == BLOCK_NON_GC && loads != 0))
        flag_entry(audit, RULE_STATIC_MISPLACED, variable, vaddr,
                   "its location follows %u pointers instead of %d", loads, block == BLOCK_GC);
    else if (block == BLOCK_NON_GC && type_of(info, variable)->tag == DW_TAG_reference_type)
        flag_entry(audit, RULE_STATIC_MISPLACED, variable, vaddr,
                   "it is an object reference, but is located among the non-GC statics");
}

void index_static_blocks(struct audit *audit)
{
    /* A non-GC block can be empty, and then shares its address with whatever follows. */
    struct intmap *blocks = &audit->static_blocks;
    vec_each (symbol, &audit->image->symbols) {
        enum block block = block_named(symbol->name);
        if (block > intmap_get(blocks, symbol->entry.st_value).number)
            intmap_slot(blocks, symbol->entry.st_value)->number = block;
    }
}

void check_statics(struct audit *audit)
{
    vec_each (entry, &audit->info.entries)
        if (entry->tag == DW_TAG_variable && entry->places.count && audit_is_managed(audit, entry))
            check_static(audit, entry);
}
