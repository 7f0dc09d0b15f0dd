/* name_table.c: the name table tells traces and crash logs what the DWARF tells a debugger. */
#include "stacks/name_table.h"

#include "base/text.h"
#include "stacks/frames.h"
#include "verifier/checks/checks.h"
#include "verifier/naming.h"

/* The table cuts a name that is too long for it between two characters. */
enum { SHORTEST_CUT_NAME = NAME_SIZE_LIMIT - 4 };

static bool has_name(const struct debug_info *info, const struct info_entry *entry,
                     const char *listed, size_t length)
{
    const char *name = naming_source(info, entry)->name;
    name = naming_demangle(name) ? naming_demangle(name) : name ? name : "";
    return strncmp(name, listed, length) == 0 && (!name[length] || length >= SHORTEST_CUT_NAME);
}

static bool has_range_and_name(struct audit *audit, const struct name_table *table,
                               const struct info_claim *function)
{
    const struct info_entry *method = info_entry(&audit->info, function->entry);
    struct extent extent = function->extent;
    struct named_code code;
    if (!name_table_find_code(table, extent.start, &code) || code.kind == CODE_FUNCTION) {
        flag_entry(audit, RULE_NAME_TABLE_MISMATCH, method, extent.start,
                   "the table has no method there");
        return false;
    }
    if (code.start != extent.start || code.end != extent.end) {
        flag_entry(audit, RULE_NAME_TABLE_MISMATCH, method, extent.start,
                   "it covers " EXTENT_FORMAT ", but in the table " EXTENT_FORMAT,
                   EXTENT_OF(extent), EXTENT_OF(code));
        return false;
    }

    char listed[NAME_SIZE_LIMIT];
    size_t length = name_table_code_name(table, code.index, listed);
    if (has_name(&audit->info, method, listed, length))
        return true;
    flag_entry(audit, RULE_NAME_TABLE_MISMATCH, method, extent.start, "the table calls it %s",
               listed);
    return false;
}

/* One method's turn. */
struct comparison {
    struct audit *audit;
    const struct name_table *table;
    const struct info_entry *method;
    VEC(struct info_claim) copies; /* the extents of its inlined calls; by address, outer first */
};

static int copy_order(const void *a, const void *b)
{
    const struct info_claim *x = a, *y = b;
    return x->extent.start != y->extent.start ? ORDER(x->extent.start, y->extent.start)
                                              : ORDER(x->entry, y->entry);
}

static void list_copies(struct comparison *c)
{
    const struct debug_info *info = &c->audit->info;
    c->copies.count = 0;
    for (const struct info_entry *entry = c->method; entry < info_entry(info, c->method->end);
         entry++)
        if (entry->tag == DW_TAG_inlined_subroutine)
            run_each (extent, &info->extents, entry->extents)
                vec_push(&c->copies, (struct info_claim){*extent, info_index(info, entry)});
    vec_sort(&c->copies, copy_order);
}

/* The entry or the nearest above it that is an inlined call with code at `vaddr`, or NULL. */
static const struct info_entry *copy_around(const struct comparison *c, uint32_t index,
                                            uint64_t vaddr)
{
    const struct debug_info *info = &c->audit->info;
    for (const struct info_entry *entry = info_entry(info, index); entry > c->method;
         entry = info_entry(info, entry->parent))
        if (entry->tag == DW_TAG_inlined_subroutine &&
            info_covers(info, entry, (struct extent){vaddr, vaddr + 1}))
            return entry;
    return NULL;
}

static bool has_line(const struct comparison *c, uint64_t vaddr, struct source_line place,
                     struct source_line listed)
{
    if (listed.line == place.line &&
        (!place.line || !place.file || text_equal(listed.file, place.file)))
        return true;
    flag_code(c->audit, RULE_NAME_TABLE_MISMATCH, vaddr,
              "it is at %s:%u, but in the table at %s:%u",
              place.line && place.file ? path_file_name(place.file) : "", place.line,
              listed.line ? path_file_name(listed.file) : "", listed.line);
    return false;
}

static bool has_inlinee(const struct comparison *c, uint64_t vaddr, const struct info_entry *copy,
                        const struct code_frame *frame)
{
    char listed[NAME_SIZE_LIMIT] = "";
    size_t length = frame->is_inlined ? frame_name(frame, listed) : 0;
    if (copy ? frame->is_inlined && has_name(&c->audit->info, copy, listed, length)
             : !frame->is_inlined)
        return true;
    flag_entry(c->audit, RULE_NAME_TABLE_MISMATCH, copy ? copy : c->method, vaddr,
               "the table has %s inlined there", frame->is_inlined ? listed : "nothing");
    return false;
}

/* Compares the frames from the innermost outwards. */
static bool has_frames_at(const struct comparison *c, uint64_t vaddr)
{
    const struct debug_info *info = &c->audit->info;
    const struct info_line_row *row = audit_row_at(c->audit, vaddr);
    struct source_line place = {NULL, row ? row->line : 0};
    if (place.line)
        place.file = info_path(info, audit_sequence_at(c->audit, vaddr), row);
    /* The last extent to start is the innermost call's, or lies within that call. */
    size_t before = vec_count_up_to(&c->copies, vaddr);
    const struct info_entry *copy =
        before && c->copies.items ? copy_around(c, c->copies.items[before - 1].entry, vaddr) : NULL;

    struct code_frames frames;
    frames_at(&(struct code_names){c->table}, vaddr, ADDRESS_EXACT, &frames);
    for (size_t depth = 0;; depth++) {
        struct code_frame frame = frames_get(&frames, depth);
        if (!has_inlinee(c, vaddr, copy, &frame) || !has_line(c, vaddr, place, frame.source))
            return false;
        if (!copy)
            return true;
        place = (struct source_line){info_call_path(info, copy), copy->line};
        copy = copy_around(c, copy->parent, vaddr);
    }
}

static bool has_frames_around(const struct comparison *c, struct extent code, uint64_t vaddr)
{
    return vaddr <= code.start || vaddr >= code.end ||
           (has_frames_at(c, vaddr - 1) && has_frames_at(c, vaddr));
}

/* One finding for a method is enough. */
static void check_frames(struct comparison *c, struct extent code)
{
    list_copies(c);
    if (!has_frames_at(c, code.start) || !has_frames_at(c, code.end - 1))
        return;
    struct info_run rows = audit_rows_in(c->audit, code);
    run_each (row, &c->audit->info.rows, rows)
        if (!has_frames_around(c, code, row->vaddr))
            return;
    vec_each (copy, &c->copies) {
        const uint64_t bounds[] = {copy->extent.start, copy->extent.end};
        for (size_t i = 0; i < COUNT_OF(bounds); i++) {
            const struct info_line_row *row = audit_row_at(c->audit, bounds[i]);
            if (!(row && row->vaddr == bounds[i]) && !has_frames_around(c, code, bounds[i]))
                return;
        }
    }
}

static void check_nothing_invented(struct audit *audit, const struct name_table *table)
{
    struct named_code code;
    for (uint32_t i = 0; i < name_table_code_count(table); i++) {
        if (!name_table_code(table, i, &code)) {
            flag_named(audit, RULE_NAME_TABLE_MISMATCH, NAMES_SECTION, 0, "its entry %u is damaged",
                       i);
            return;
        }
        const struct info_claim *function = audit_function_at(audit, code.start);
        if (code.kind != CODE_FUNCTION &&
            (!function || !audit_is_managed(audit, info_entry(&audit->info, function->entry))))
            flag_code(audit, RULE_NAME_TABLE_MISMATCH, code.start,
                      "the table has a method there, and the DWARF has none");
    }
}

void check_name_table(struct audit *audit)
{
    struct bytes names = elf_file_data(audit->image->debug, NAMES_SECTION);
    struct bytes lines = elf_file_data(audit->image->debug, LINES_SECTION);
    struct name_table table;
    if (!names.size)
        return;
    const char *problem = name_table_open(&table, names, lines);
    if (problem) {
        flag_named(audit, RULE_NAME_TABLE_MISMATCH, NAMES_SECTION, 0, "%s", problem);
        return;
    }
    struct comparison c = {audit, &table};
    vec_each (function, &audit->functions) {
        c.method = info_entry(&audit->info, function->entry);
        if (audit_is_managed(audit, c.method) && has_range_and_name(audit, &table, function) &&
            lines.size)
            check_frames(&c, function->extent);
    }
    vec_deinit(&c.copies);
    check_nothing_invented(audit, &table);
}
