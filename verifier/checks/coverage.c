/* coverage.c: how many managed methods of each assembly have a name, lines, variables and source.
 */
#include "base/printable.h"
#include "base/text.h"
#include "verifier/checks/checks.h"
#include "verifier/naming.h"

static const char unknown_assembly[] = "(unknown)";

/* `aotsym fix` names a unit ASSEMBLY/NUMBER, or managed/NUMBER without the build's inputs. */
static struct bytes assembly_of(const struct debug_info *info, const struct info_entry *method)
{
    const char *name = method ? info_entry(info, info_unit(info, method)->root)->name : NULL;
    const char *slash = name ? strrchr(name, '/') : NULL;
    if (!slash || text_after(name, "managed/"))
        return (struct bytes){(const uint8_t *)unknown_assembly, strlen(unknown_assembly)};
    return (struct bytes){(const uint8_t *)name, (size_t)(slash - name)};
}

static struct coverage *coverage_for(struct audit *audit, struct strmap *rows, struct bytes name)
{
    struct findings *findings = audit->findings;
    union map_value *row = strmap_slot(rows, name.data, name.size);
    if (row->pointer)
        return row->pointer;
    if (findings->assembly_count == ASSEMBLY_LIMIT) {
        struct coverage *rest = &findings->assemblies[ASSEMBLY_LIMIT - 1];
        printable_copy(rest->assembly, sizeof rest->assembly, "(others)");
        return row->pointer = rest;
    }
    struct coverage *coverage = &findings->assemblies[findings->assembly_count++];
    audit->scratch.size = 0;
    buffer_add(&audit->scratch, name.data, name.size);
    printable_copy(coverage->assembly, sizeof coverage->assembly, buffer_cstring(&audit->scratch));
    return row->pointer = coverage;
}

static bool has_source(const struct audit *audit, const char *path)
{
    const struct source *source = path ? sources_find(&audit->sources, path) : NULL;
    return source && source_is_available(source);
}

static bool has_all_sources(const struct audit *audit, struct info_run rows)
{
    const struct info_line_row *checked = NULL;
    run_each (row, &audit->info.rows, rows) {
        if (!row->line || (checked && checked->file == row->file))
            continue;
        const struct line_sequence *sequence = audit_sequence_at(audit, row->vaddr);
        if (!has_source(audit, sequence ? info_path(&audit->info, sequence, row) : NULL))
            return false;
        checked = row;
    }
    return true;
}

static struct coverage measure_method(const struct audit *audit, const struct info_entry *method,
                                      struct extent extent)
{
    const struct debug_info *info = &audit->info;
    struct coverage one = {.methods = 1};
    if (!method)
        return one;
    one.with_name = naming_demangle(naming_source(info, method)->name) != NULL;
    struct info_run rows = audit_rows_in(audit, extent);
    run_each (row, &info->rows, rows)
        one.with_lines |= row->line != 0;
    one.with_source = has_all_sources(audit, rows);
    /* A method without a PDB may still have the lines of what was inlined into it. */
    bool is_placed = method->line || info_entry(info, method->origin)->line;
    for (const struct info_entry *inner = method + 1; inner < info_entry(info, method->end);
         inner++) {
        if (inner->tag == DW_TAG_inlined_subroutine)
            one.with_lines = is_placed;
        const char *path = info_call_path(info, inner);
        one.with_variables |= inner->places.count != 0;
        one.with_source = one.with_source && (!path || has_source(audit, path));
    }
    one.with_source &= one.with_lines;
    return one;
}

static void add(struct coverage *sum, const struct coverage *one)
{
    sum->methods += one->methods;
    sum->with_name += one->with_name;
    sum->with_lines += one->with_lines;
    sum->with_variables += one->with_variables;
    sum->with_source += one->with_source;
}

static int neediest_first(const void *a, const void *b)
{
    const struct coverage *x = a, *y = b;
    int order = ORDER(y->methods - y->with_lines, x->methods - x->with_lines);
    return order ? order : strcmp(x->assembly, y->assembly);
}

void measure_coverage(struct audit *audit)
{
    struct findings *findings = audit->findings;
    struct strmap rows = {0};
    vec_each (frame, &audit->frames) {
        if (frame->kind != FRAME_BODY)
            continue;
        const struct info_claim *function = audit_function_at(audit, frame->start);
        const struct info_entry *method = function && function->extent.start == frame->start
                                              ? info_entry(&audit->info, function->entry)
                                              : NULL;
        struct coverage one =
            measure_method(audit, method, (struct extent){frame->start, frame->end});
        add(coverage_for(audit, &rows, assembly_of(&audit->info, method)), &one);
        add(&findings->total, &one);
    }
    strmap_deinit(&rows);
    qsort(findings->assemblies, findings->assembly_count, sizeof(struct coverage), neediest_first);
}
