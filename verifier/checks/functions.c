/* functions.c: entries, symbols, unwind records and the address table agree on each function. */
#include "verifier/checks/checks.h"

/* More names than this for one address are not looked at. */
enum { ALIAS_LIMIT = 256 };

/* On arm64 the compiler puts jump tables after a method's code. Its size may count them or not. */
static uint64_t end_of_code(const struct frames *frames, struct extent extent)
{
    size_t before = vec_count_up_to(frames, extent.end - 1);
    const struct frame *last = before ? &frames->items[before - 1] : NULL;
    bool has_tail =
        last && last->kind != FRAME_NATIVE && extent.start < last->end && last->end < extent.end;
    return has_tail ? last->end : extent.end;
}

static void check_symbols(struct audit *audit, const struct info_entry *entry, struct extent extent)
{
    const struct audit_symbol *last = audit_symbol_before(audit, extent.start);
    bool is_managed = audit_is_managed(audit, entry);
    if (!last || last->extent.start != extent.start) {
        if (last && last->extent.end > extent.start)
            flag_entry(audit, RULE_SYMBOL_MISMATCH, entry, extent.start,
                       "it starts inside the symbol %s", last->symbol->name);
        else if (is_managed)
            flag_entry(audit, RULE_SYMBOL_MISMATCH, entry, extent.start, "it has no symbol");
        return;
    }

    /* In native code a larger symbol may be an assembly routine that runs on into the next. */
    const struct audit_symbol *differing = NULL;
    bool any_agrees = false;
    for (size_t i = 0; i < ALIAS_LIMIT && i <= (size_t)(last - audit->code_symbols.items); i++) {
        const struct audit_symbol *alias = last - i;
        if (alias->extent.start != extent.start || alias->extent.end == extent.start)
            break;
        if (end_of_code(&audit->frames, alias->extent) == end_of_code(&audit->frames, extent))
            any_agrees = true;
        else
            differing = alias;
    }
    if (differing && (is_managed || !any_agrees))
        flag_entry(audit, RULE_SYMBOL_MISMATCH, entry, extent.start,
                   "it has %" PRIu64 " bytes, but the symbol %s has %" PRIu64,
                   extent.end - extent.start, differing->symbol->name,
                   differing->symbol->entry.st_size);
}

/* A method that still spans its funclets has a rule of its own. */
static void check_frame(struct audit *audit, const struct info_entry *entry, struct extent extent)
{
    const struct frame *first = frames_find(&audit->frames, extent.start);
    uint64_t end = end_of_code(&audit->frames, extent);
    const struct frame *last = frames_find(&audit->frames, end - 1);
    if (first && (first->start != extent.start || !last || last->end != end ||
                  last->method_start != first->method_start))
        flag_entry(audit, RULE_UNWIND_RANGE_MISMATCH, entry, extent.start,
                   "it covers " EXTENT_FORMAT ", but its unwind record " EXTENT_FORMAT,
                   EXTENT_OF(extent), EXTENT_OF(*first));
}

/* A record may correct any part of an assembly routine, and leave the rest as it was. */
static bool may_replace(struct extent record, const struct frame *frame)
{
    return frame->kind == FRAME_NATIVE ? record.end <= frame->end
                                       : record.start == frame->start && record.end == frame->end;
}

static void check_debug_frame(struct audit *audit, const struct unwind_table *debug_frame)
{
    vec_each (record, &debug_frame->records) {
        struct extent extent = record->extent;
        const struct frame *frame = frames_find(&audit->frames, extent.start);
        if (frame ? !may_replace(extent, frame)
                  : !elf_file_is_code(audit->image->binary, extent.start, extent.end))
            flag_code(audit, RULE_UNWIND_RANGE_MISMATCH, extent.start,
                      ".debug_frame has a record for " EXTENT_FORMAT ", which is no function",
                      EXTENT_OF(extent));
    }
}

static int claim_order(const void *a, const void *b)
{
    const struct info_claim *x = a, *y = b;
    return x->entry != y->entry ? ORDER(x->entry, y->entry) : extent_order(a, b);
}

/* Clang writes no table unless asked, so a native unit may be absent from it altogether. */
static void check_address_table(struct audit *audit)
{
    struct debug_info *info = &audit->info;
    vec_sort(&info->address_table, claim_order);
    const struct info_claim *claims = info->address_table.items;
    VEC(struct extent) listed = {0};
    size_t next = 0;
    vec_each (unit, &info->units) {
        for (listed.count = 0; next < info->address_table.count && claims[next].entry == unit->root;
             next++)
            vec_push(&listed, claims[next].extent);
        if (!listed.count && !unit->is_managed)
            continue;
        const struct info_entry *root = info_entry(info, unit->root);
        for (const struct info_entry *entry = root; entry < info_entry(info, root->end); entry++)
            run_each (extent, &info->extents, entry->extents)
                if (entry->tag == DW_TAG_subprogram &&
                    !extents_cover(listed.items, listed.count, *extent))
                    flag_entry(audit, RULE_ADDRESS_TABLE_MISMATCH, entry, extent->start,
                               ".debug_aranges does not list it under its unit");
    }
    vec_deinit(&listed);
}

void check_functions(struct audit *audit, const struct unwind_table *debug_frame)
{
    vec_each (function, &audit->functions) {
        const struct info_entry *entry = info_entry(&audit->info, function->entry);
        check_symbols(audit, entry, function->extent);
        if (!info_unit(&audit->info, entry)
                 ->is_assembly) /* which may use several records, or none */
            check_frame(audit, entry, function->extent);
    }
    check_debug_frame(audit, debug_frame);
    check_address_table(audit);
}
