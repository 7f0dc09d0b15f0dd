/* name_table.c: the name table tells traces and crash logs what the DWARF tells a debugger. */
#include "stacks/name_table.h"

#include "base/text.h"
#include "verifier/checks/checks.h"
#include "verifier/naming.h"

/* The table cuts a name that is too long for it between two characters. */
enum { SHORTEST_CUT_NAME = NAME_SIZE_LIMIT - 4 };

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
    const char *name = naming_source(&audit->info, method)->name;
    name = naming_demangle(name) ? naming_demangle(name) : name ? name : "";
    if (strncmp(name, listed, length) == 0 && (!name[length] || length >= SHORTEST_CUT_NAME))
        return true;
    flag_entry(audit, RULE_NAME_TABLE_MISMATCH, method, extent.start, "the table calls it %s",
               listed);
    return false;
}

static bool has_line_at(struct audit *audit, const struct name_table *table, uint64_t vaddr)
{
    const struct info_line_row *row = audit_row_at(audit, vaddr);
    uint32_t line = row ? row->line : 0;
    const char *path = line ? info_path(&audit->info, audit_sequence_at(audit, vaddr), row) : NULL;
    struct source_line listed = {"", 0};
    if (name_table_find_copy(table, vaddr)) /* DWARF's rows are those of the innermost method */
        name_table_find_inlined_line(table, vaddr, &listed);
    else
        name_table_find_line(table, vaddr, &listed);
    if (listed.line == line && (!path || text_equal(listed.file, path)))
        return true;
    flag_code(audit, RULE_NAME_TABLE_MISMATCH, vaddr, "it is at %s:%u, but in the table at %s:%u",
              path ? path_file_name(path) : "", line, path_file_name(listed.file), listed.line);
    return false;
}

/* One finding for a method is enough. */
static void check_rows(struct audit *audit, const struct name_table *table, struct extent extent)
{
    if (!has_line_at(audit, table, extent.start))
        return;
    struct info_run rows = audit_rows_in(audit, extent);
    run_each (row, &audit->info.rows, rows)
        if (row->vaddr > extent.start &&
            !(has_line_at(audit, table, row->vaddr - 1) && has_line_at(audit, table, row->vaddr)))
            return;
    has_line_at(audit, table, extent.end - 1);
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
    vec_each (function, &audit->functions)
        if (audit_is_managed(audit, info_entry(&audit->info, function->entry)) &&
            has_range_and_name(audit, &table, function) && lines.size)
            check_rows(audit, &table, function->extent);
    check_nothing_invented(audit, &table);
}
