/* lines.c: line sequences fit the code, and no method takes its line from another. */
#include "verifier/checks/checks.h"

static void check_sequence(struct audit *audit, const struct line_sequence *sequence)
{
    struct extent extent = sequence->extent;
    const struct info_entry *root = info_owner(&audit->info, sequence);
    /* A sequence may run on over padding, or over functions without debug information. */
    struct extent first_byte = {extent.start, extent.start + 1};
    if (!elf_file_is_code(audit->image->binary, extent.start, extent.end) ||
        (root->extents.count && !info_covers(&audit->info, root, first_byte)))
        flag_entry(audit, RULE_LINE_OUTSIDE_UNIT, root, extent.start,
                   "it has lines for " EXTENT_FORMAT ", which is not its code", EXTENT_OF(extent));

    /* What follows a method's unwind record is data, which needs no line. */
    const struct info_claim *function = audit_function_at(audit, extent.end);
    const struct frame *frame = frames_find(&audit->frames, extent.end - 1);
    bool is_data = frame && frame->end == extent.end && !frames_find(&audit->frames, extent.end);
    if (function && function->extent.start < extent.end && !is_data &&
        !audit_sequence_at(audit, extent.end))
        flag_code(audit, RULE_LINE_ENDS_EARLY, extent.end, "its last %" PRIu64 " bytes have no row",
                  function->extent.end - extent.end);
}

static void check_first_line(struct audit *audit, uint64_t vaddr)
{
    const struct info_line_row *row = audit_row_at(audit, vaddr);
    if (row && row->vaddr < vaddr && row->line &&
        audit_is_managed(audit, info_owner(&audit->info, audit_sequence_at(audit, vaddr))))
        flag_code(audit, RULE_LINE_BORROWED, vaddr,
                  "it starts with line %u, from the code before it", row->line);
}

void check_lines(struct audit *audit)
{
    vec_each (sequence, &audit->info.sequences)
        check_sequence(audit, sequence);
    if (!audit->findings->managed)
        return;

    vec_each (frame, &audit->frames)
        check_first_line(audit, frame->start);
    /* Stubs have a symbol but no unwind record. */
    uint64_t previous = 0;
    vec_each (symbol, &audit->code_symbols) {
        uint64_t start = symbol->extent.start;
        if (start != previous && !frames_find(&audit->frames, start))
            check_first_line(audit, start);
        previous = start;
    }
}
