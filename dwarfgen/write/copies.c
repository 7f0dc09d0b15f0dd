/* copies.c: the entries for the inlined copies in one block of a method.
 *
 * A copy's code is that of its rows. Entries must nest, so a copy with code in several blocks or
 * funclets has an entry in each. */
#include <dwarf.h>

#include "base/sort.h"
#include "dwarfgen/rows.h"
#include "dwarfgen/write/unit.h"

/* A stretch of code that belongs to one copy, and to none within that. */
struct piece {
    uint64_t group; /* the copy that it is sorted under */
    struct span span;
    uint32_t copy;
    bool has_line;
};

static const struct inlined_copy *copy_numbered(const struct method *method, uint64_t number)
{
    return &method->copies.items[number - 1];
}

static void write_copies(struct unit_writer *u, const struct method *method, uint32_t caller,
                         struct piece *pieces, size_t count);

/* The pieces are by address, and all lie in this copy or in one within it. */
static void write_copy(struct unit_writer *u, const struct method *method, uint32_t number,
                       struct piece *pieces, size_t count)
{
    struct die_writer *w = &u->dies;
    const struct inlined_copy *copy = copy_numbered(method, number);
    uint64_t start = pieces->span.start;
    u->spans.count = 0;
    /* A range ends where its function's does, with each sequence of lines: llvm-symbolizer and
     * Sentry's reader lose a range that lies in two of its parent's. */
    for (size_t i = 0; i < count; i++) {
        if (i && pieces[i].has_line != pieces[i - 1].has_line)
            vec_push(&u->spans, pieces[i].span);
        else
            spans_add(&u->spans, pieces[i].span);
    }

    die_open(w, DW_TAG_inlined_subroutine, NO_LABEL);
    die_reference(w, DW_AT_abstract_origin, unit_inlinee_label(u, copy->inlinee));
    die_code(w, &u->spans);
    /* Without both, gdb would show the copy's lines under its caller's name. */
    die_unsigned(w, DW_AT_call_file,
                 unit_file_number(u, copy->call_line ? copy->call_file : method->file));
    die_unsigned(w, DW_AT_call_line, copy->call_line);
    unit_write_copy_locals(u, copy->inlinee);
    write_copies(u, method, number, pieces, count);
    die_close(w);
    if (start == u->copy_starts.items[number])
        unit_write_aliases(u, copy->inlinee, start);
}

/* The copy directly in `caller` that holds `copy`, or zero if that is `caller` itself. */
static uint32_t copy_under(const struct method *method, uint32_t caller, uint32_t copy)
{
    while (copy && copy_numbered(method, copy)->caller != caller)
        copy = copy_numbered(method, copy)->caller;
    return copy;
}

static void write_copies(struct unit_writer *u, const struct method *method, uint32_t caller,
                         struct piece *pieces, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pieces[i].group = copy_under(method, caller, pieces[i].copy);
    sort_by_key(pieces, count, sizeof *pieces);

    for (size_t first = 0, end = 1; first < count; first = end++) {
        uint32_t group = (uint32_t)pieces[first].group;
        while (end < count && pieces[end].group == group)
            end++;
        if (group)
            write_copy(u, method, group, pieces + first, end - first);
    }
}

void unit_write_copies(struct unit_writer *u, const struct method *method, const struct spans *code)
{
    VEC(struct piece) pieces = {0};
    vec_each (span, code) {
        size_t next = rows_index(method, span->start + 1), end = rows_index(method, span->end);
        for (size_t i = next ? next - 1 : 0; i < end; i++) {
            const struct line_row *row = &method->rows.items[i];
            struct span part = span_overlap(row_span(method, row), *span);
            if (row->copy && !span_is_empty(part))
                vec_push(&pieces, (struct piece){0, part, row->copy, row->line != 0});
        }
    }
    write_copies(u, method, 0, pieces.items, pieces.count);
    vec_deinit(&pieces);
}
