#include "verifier/load/unwind.h"

#include "verifier/load/library.h"

enum {
    /* libdwarf rejects a rule for any register beyond its table, and copies the table often. */
    COLUMN_COUNT = 128,
    /* It also replays a record from its start for each row, so the time is quadratic. */
    ROW_LIMIT = 1 << 14,
    /* Values that it is told to use for what is no register. */
    COLUMN_UNDEFINED = 2000,
    COLUMN_SAME,
    COLUMN_CFA,
};

struct unwind_source {
    struct audit *audit;
    const char *section_name;
    struct dwarf_library library;
    Dwarf_Cie *cies;
    Dwarf_Fde *fdes;
    Dwarf_Signed cie_count, fde_count;
};

typedef int list_reader(Dwarf_Debug, Dwarf_Cie **, Dwarf_Signed *, Dwarf_Fde **, Dwarf_Signed *,
                        Dwarf_Error *);

static void index_record(struct unwind_table *table, Dwarf_Fde fde)
{
    struct unwind_source *s = table->source;
    Dwarf_Addr start;
    Dwarf_Unsigned length;
    if (dwarf_get_fde_range(fde, &start, &length, NULL, NULL, NULL, NULL, NULL, NULL) != DW_DLV_OK)
        return;
    struct unwind_record record = {{start, start + length}, fde};
    if (audit_is_tombstone(s->audit, start)) {
        if (audit_minds_dead_code(s->audit, record.extent))
            flag_named(s->audit, RULE_DEAD_CODE, s->section_name, 0,
                       "it has a record for " EXTENT_FORMAT, EXTENT_OF(record.extent));
    } else if (record.extent.start < record.extent.end) {
        vec_push(&table->records, record);
    }
}

static void open_table(struct unwind_table *table, struct audit *audit, const struct elf_file *file,
                       const char *section_name, list_reader *read_list)
{
    *table = (struct unwind_table){0};
    if (!elf_file_data(file, section_name).size)
        return;
    struct unwind_source *s = table->source = memory_zeroed(1, sizeof *s);
    *s = (struct unwind_source){.audit = audit, .section_name = section_name};
    struct error err;
    if (!library_open(&s->library, file, &err)) {
        flag_named(audit, RULE_UNWIND_INVALID, section_name, 0, "%s", err.text);
        return;
    }

    Dwarf_Debug debug = s->library.debug;
    dwarf_set_frame_rule_table_size(debug, COLUMN_COUNT);
    dwarf_set_frame_cfa_value(debug, COLUMN_CFA);
    dwarf_set_frame_undefined_value(debug, COLUMN_UNDEFINED);
    dwarf_set_frame_same_value(debug, COLUMN_SAME);
    dwarf_set_frame_rule_initial_value(debug, COLUMN_SAME);
    int status =
        read_list(debug, &s->cies, &s->cie_count, &s->fdes, &s->fde_count, &s->library.error);
    if (status == DW_DLV_ERROR)
        flag_named(audit, RULE_UNWIND_INVALID, section_name, 0, "%s", library_problem(&s->library));
    if (status != DW_DLV_OK) {
        s->cies = NULL;
        return;
    }
    for (Dwarf_Signed i = 0; i < s->fde_count; i++)
        index_record(table, s->fdes[i]);
    vec_sort(&table->records, extent_order);
}

void unwind_open_debug_frame(struct unwind_table *table, struct audit *audit)
{
    open_table(table, audit, audit->image->debug, ".debug_frame", dwarf_get_fde_list);
}

void unwind_open_eh_frame(struct unwind_table *table, struct audit *audit)
{
    open_table(table, audit, audit->image->binary, ".eh_frame", dwarf_get_fde_list_eh);
}

void unwind_close(struct unwind_table *table)
{
    struct unwind_source *s = table->source;
    if (s && s->cies)
        dwarf_dealloc_fde_cie_list(s->library.debug, s->cies, s->cie_count, s->fdes, s->fde_count);
    if (s)
        library_close(&s->library);
    free(s);
    vec_deinit(&table->records);
    table->source = NULL;
}

const struct unwind_record *unwind_find(const struct unwind_table *table, uint64_t vaddr)
{
    size_t before = vec_count_up_to(&table->records, vaddr);
    const struct unwind_record *record = before ? &table->records.items[before - 1] : NULL;
    return record && vaddr < record->extent.end ? record : NULL;
}

static struct unwind_row row_from(const Dwarf_Regtable3 *rules, uint64_t vaddr)
{
    const Dwarf_Regtable_Entry3 *cfa = &rules->rt3_cfa_rule;
    struct unwind_row row = {
        .vaddr = vaddr,
        .has_base = cfa->dw_value_type == DW_EXPR_OFFSET,
        .base = cfa->dw_regnum,
        .offset = library_rule_offset(cfa),
    };
    for (size_t i = 0; i < GENERAL_REGISTER_LIMIT; i++) {
        const Dwarf_Regtable_Entry3 *rule = &rules->rt3_rules[i];
        if (rule->dw_value_type != DW_EXPR_OFFSET)
            continue;
        if (rule->dw_regnum == COLUMN_CFA && rule->dw_offset_relevant)
            row.registers[i].how = RECOVERY_SAVED;
        else if (rule->dw_regnum == COLUMN_SAME)
            row.registers[i].how = RECOVERY_SAME;
        row.registers[i].offset = (int32_t)library_rule_offset(rule);
    }
    return row;
}

/* A query gives the row that holds an address and where that row starts, so the rows come last to
 * first. */
bool unwind_read_rows(const struct unwind_table *table, const struct unwind_record *record,
                      struct unwind_rows *out)
{
    struct unwind_source *s = table->source;
    Dwarf_Regtable_Entry3 columns[GENERAL_REGISTER_LIMIT];
    Dwarf_Regtable3 rules = {.rt3_reg_table_size = COUNT_OF(columns), .rt3_rules = columns};
    out->count = 0;
    for (uint64_t end = record->extent.end; end > record->extent.start;) {
        Dwarf_Addr start = 0;
        const char *problem = NULL;
        if (dwarf_get_fde_info_for_all_regs3(record->handle, end - 1, &rules, &start,
                                             &s->library.error) != DW_DLV_OK)
            problem = library_problem(&s->library);
        else if (start >= end || start < record->extent.start)
            problem = "its rows are out of order";
        else if (out->count == ROW_LIMIT)
            problem = "it has more than the limit of 16,384 rows";
        if (problem) {
            flag_code(s->audit, RULE_UNWIND_INVALID, record->extent.start, "its record in %s: %s",
                      s->section_name, problem);
            return false;
        }
        vec_push(out, row_from(&rules, start));
        end = start;
    }
    for (size_t i = 0, j = out->count; i + 1 < j; i++, j--) {
        struct unwind_row later = out->items[i];
        out->items[i] = out->items[j - 1];
        out->items[j - 1] = later;
    }
    return true;
}
