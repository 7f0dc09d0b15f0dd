/* lines.c: a unit's line table, as sequences of rows. */
#include <malloc.h>

#include "verifier/load/loader.h"

/* After this many rows it pays to hand the small blocks that libdwarf has freed back to the system.
 */
enum { MANY_ROWS = 50000 };

/* Each function here that returns text returns what went wrong, or NULL. */

static const char *load_files(struct loader *l, Dwarf_Line_Context context, uint64_t version,
                              struct info_line_table *table)
{
    Dwarf_Error *error = &l->library.error;
    Dwarf_Signed first, count, end, directory_count;
    if (dwarf_srclines_files_indexes(context, &first, &count, &end, error) != DW_DLV_OK ||
        dwarf_srclines_include_dir_count(context, &directory_count, error) != DW_DLV_OK)
        return library_problem(&l->library);
    /* Before version 5, files count from 1 and directory 0 is the unit's own. */
    table->first_file = version < 5;
    table->file_end = table->first_file + (uint64_t)count;
    table->paths.first = (uint32_t)l->info->paths.count;
    uint64_t directory_end = (uint64_t)directory_count + (version < 5);

    for (Dwarf_Signed i = first; i < first + count; i++) {
        const char *name;
        Dwarf_Unsigned directory, time, size;
        Dwarf_Form_Data16 *digest;
        if (dwarf_srclines_files_data_b(context, i, &name, &directory, &time, &size, &digest,
                                        error) != DW_DLV_OK)
            return library_problem(&l->library);
        if (directory >= directory_end)
            return "a file is in a directory that the table does not have";
        const char *folder = NULL;
        if (!loader_unit(l)->is_managed)
            continue;
        if (directory && *name != '/' &&
            dwarf_srclines_include_dir_data(context, (Dwarf_Signed)directory, &folder, error) !=
                DW_DLV_OK)
            return library_problem(&l->library);
        vec_push(&l->info->paths, arena_printf(&l->info->arena, "%s%s%s", folder ? folder : "",
                                               folder ? "/" : "", name));
        table->paths.count++;
    }
    return NULL;
}

static void end_sequence(struct loader *l, size_t first_row, uint64_t end)
{
    struct debug_info *info = l->info;
    if (first_row == info->rows.count)
        return;
    struct line_sequence sequence = {
        .extent = {info->rows.items[first_row].vaddr, end},
        .rows = {(uint32_t)first_row, (uint32_t)(info->rows.count - first_row)},
        .line_table = loader_unit(l)->line_table,
    };
    bool is_dead = audit_is_tombstone(l->audit, sequence.extent.start);
    if (is_dead && audit_minds_dead_code(l->audit, sequence.extent))
        flag_entry(l->audit, RULE_DEAD_CODE, loader_entry(l), 0, "it has lines for " EXTENT_FORMAT,
                   EXTENT_OF(sequence.extent));
    if (is_dead || sequence.extent.start == end)
        info->rows.count = first_row;
    else
        vec_push(&info->sequences, sequence);
}

static const char *load_rows(struct loader *l, Dwarf_Line_Context context,
                             const struct info_line_table *table)
{
    struct debug_info *info = l->info;
    Dwarf_Error *error = &l->library.error;
    Dwarf_Line *lines;
    Dwarf_Signed count = 0;
    if (dwarf_srclines_from_linecontext(context, &lines, &count, error) == DW_DLV_ERROR)
        return library_problem(&l->library);

    size_t first_row = info->rows.count;
    for (Dwarf_Signed i = 0; i < count; i++) {
        Dwarf_Addr vaddr;
        Dwarf_Unsigned line, file, isa, discriminator;
        Dwarf_Bool is_end, is_prologue_end, is_epilogue;
        if (dwarf_lineaddr(lines[i], &vaddr, error) != DW_DLV_OK ||
            dwarf_lineno(lines[i], &line, error) != DW_DLV_OK ||
            dwarf_line_srcfileno(lines[i], &file, error) != DW_DLV_OK ||
            dwarf_lineendsequence(lines[i], &is_end, error) != DW_DLV_OK ||
            dwarf_prologue_end_etc(lines[i], &is_prologue_end, &is_epilogue, &isa, &discriminator,
                                   error) != DW_DLV_OK)
            return library_problem(&l->library);
        if (info->rows.count > first_row && vaddr < vec_last(&info->rows)->vaddr &&
            !audit_is_tombstone(l->audit, info->rows.items[first_row].vaddr))
            return "an address goes back within a sequence";
        if (file < table->first_file || file >= table->file_end)
            flag_entry(l->audit, RULE_FILE_INDEX_INVALID, loader_entry(l), vaddr,
                       "a line row names file %llu, but the table has %" PRIu64, file,
                       table->file_end - table->first_file);
        /* libdwarf, up to 2.1 at least, reports most rows that begin an epilogue as ends. */
        if (is_end && (!is_epilogue || i == count - 1)) {
            end_sequence(l, first_row, vaddr);
            first_row = info->rows.count;
        } else {
            vec_push(&info->rows, (struct info_line_row){vaddr, (uint32_t)line, file & INT32_MAX,
                                                         is_prologue_end != 0});
        }
    }
    return first_row == info->rows.count ? NULL : "its last sequence has no end";
}

static const char *load_table(struct loader *l, Dwarf_Die die, bool with_rows,
                              struct info_line_table *table)
{
    Dwarf_Unsigned version;
    Dwarf_Small table_count;
    Dwarf_Line_Context context;
    table->is_unreadable = true;
    const char *problem =
        line_framing_problem(elf_file_data(l->audit->image->debug, ".debug_line"), table->offset);
    if (problem)
        return problem;
    if (dwarf_srclines_b(die, &version, &table_count, &context, &l->library.error) != DW_DLV_OK)
        return library_problem(&l->library);
    problem = load_files(l, context, version, table);
    table->is_unreadable = problem;
    size_t rows_before = l->info->rows.count;
    if (!problem && with_rows)
        problem = load_rows(l, context, table);
    dwarf_srclines_dealloc_b(context);
    if (l->info->rows.count - rows_before > MANY_ROWS)
        malloc_trim(0);
    return problem;
}

static void flag_table(struct loader *l, const struct info_entry *root, uint64_t table_off,
                       const char *problem)
{
    flag_entry(l->audit, RULE_LINE_TABLE_INVALID, root, 0, ".debug_line+%#" PRIx64 ": %s",
               table_off, problem);
}

bool claim_line_table(struct loader *l, uint32_t index)
{
    struct info_line_table *table = &l->info->line_tables.items[index];
    union map_value *owned = intmap_slot(&l->owned_line_tables, table->offset);
    if (!owned->number++)
        return true;
    flag_table(l, info_entry(l->info, table->unit_root), table->offset,
               "it belongs to another unit");
    table->unit_root = 0;
    return false;
}

/* Type units and partial units borrow the table of a compile unit, and only for its files. */
void load_line_table(struct loader *l, Dwarf_Die die, uint64_t table_off)
{
    struct debug_info *info = l->info;
    const struct info_entry *root = loader_entry(l);
    if (root->parent)
        return;

    struct unit *unit = loader_unit(l);
    bool is_owner = root->tag == DW_TAG_compile_unit || root->tag == DW_TAG_skeleton_unit;
    union map_value *known = intmap_slot(&l->line_tables, table_off);
    if (is_owner || !known->number) {
        known->number = info->line_tables.count;
        vec_push(&info->line_tables,
                 (struct info_line_table){table_off, .unit_root = is_owner ? unit->root : 0});
        unit->line_table = (uint32_t)known->number;
        bool with_rows = is_owner && claim_line_table(l, unit->line_table);
        const char *problem = load_table(l, die, with_rows, vec_last(&info->line_tables));
        if (problem)
            flag_table(l, root, table_off, problem);
    }
    unit->line_table = (uint32_t)known->number;
}

void sort_lines(struct debug_info *info)
{
    vec_sort(&info->sequences, extent_order);
    __typeof__(info->rows) sorted = {0};
    vec_reserve(&sorted, info->rows.count);
    vec_each (sequence, &info->sequences) {
        uint32_t first = (uint32_t)sorted.count;
        run_each (row, &info->rows, sequence->rows)
            vec_push(&sorted, *row);
        sequence->rows.first = first;
    }
    vec_deinit(&info->rows);
    info->rows = sorted;
}
