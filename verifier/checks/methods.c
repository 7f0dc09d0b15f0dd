/* methods.c: each managed method and funclet has an entry that says all it should. */
#include "base/text.h"
#include "verifier/checks/checks.h"
#include "verifier/naming.h"
#include "verifier/types.h"

enum { SINGLE_UNIT_METHOD_LIMIT = 1000 };

static void check_funclet(struct audit *audit, const struct frame *funclet)
{
    const struct info_claim *function = audit_function_at(audit, funclet->start);
    const struct audit_symbol *symbol = audit_symbol_before(audit, funclet->start);
    const struct info_claim *body = audit_function_at(audit, funclet->method_start);
    bool has_own_start = function ? function->extent.start == funclet->start
                                  : symbol && symbol->extent.start == funclet->start;
    if (!has_own_start || (body && body->extent.end > funclet->start) ||
        (body && function && body->entry == function->entry))
        flag_code(audit, RULE_FUNCLET_NOT_SPLIT, funclet->start,
                  "its %s at offset %" PRIu64 " is not a function of its own",
                  funclet->kind == FRAME_FILTER ? "filter" : "handler",
                  funclet->start - funclet->method_start);
}

static void check_source_position(struct audit *audit, const struct info_entry *method,
                                  struct extent extent)
{
    const struct debug_info *info = &audit->info;
    const struct info_entry *declaration = method->line ? method : info_entry(info, method->origin);
    const struct info_line_row *last = audit_row_at(audit, extent.end - 1);
    bool has_later_line = last && last->line, has_prologue_end = false, has_declared_line = false;
    struct info_run rows = audit_rows_in(audit, extent);
    run_each (row, &info->rows, rows) {
        has_later_line |= row->line && row->vaddr > extent.start;
        has_prologue_end |= row->is_prologue_end;
        /* File indexes can be compared only within a unit. */
        has_declared_line |= row->line == declaration->line &&
                             (row->file == declaration->file || declaration->unit != method->unit);
    }
    if (declaration->line == 1 && !has_declared_line)
        flag_entry(audit, RULE_DECLARATION_LINE_FALSE, method, extent.start,
                   "it is declared at line 1 of file %u, where it has no code", declaration->file);
    /* The mark needs a row with a line to sit on. */
    const struct info_line_row *first = audit_row_at(audit, extent.start);
    if (first && first->line && has_later_line && !has_prologue_end)
        flag_entry(audit, RULE_PROLOGUE_END_MISSING, method, extent.start,
                   "none of its rows ends the prologue");
}

static void check_parameters(struct audit *audit, const struct info_entry *method, uint64_t vaddr)
{
    size_t defined = info_count_children(&audit->info, method, DW_TAG_formal_parameter);
    size_t declared = info_count_children(&audit->info, info_entry(&audit->info, method->origin),
                                          DW_TAG_formal_parameter);
    if (defined < declared)
        flag_entry(audit, RULE_PARAMETER_MISSING, method, vaddr, "it has %zu of its %zu parameters",
                   defined, declared);
}

static void check_this(struct audit *audit, const struct info_entry *method, uint64_t vaddr)
{
    const struct debug_info *info = &audit->info;
    if (!method->object_pointer)
        return;
    const struct info_entry *target = info_entry(info, method->object_pointer);
    if (target->parent != info_index(info, method) || !target->name ||
        !text_equal(target->name, "this"))
        flag_entry(audit, RULE_THIS_MISMATCH, method, vaddr,
                   "its object pointer is not its `this`");
    else if (target->type && !type_is_address(type_of(info, target)))
        flag_entry(audit, RULE_THIS_MISMATCH, method, vaddr, "its `this` is not an address");
}

static void check_variable_names(struct audit *audit, const struct info_entry *scope)
{
    struct strmap seen = {0};
    child_each (child, &audit->info, scope) {
        bool is_variable = child->tag == DW_TAG_variable || child->tag == DW_TAG_formal_parameter;
        if (is_variable && child->name &&
            strmap_slot(&seen, child->name, strlen(child->name))->number++ == 1)
            flag_entry(audit, RULE_VARIABLE_NAME_REPEATED, child, 0,
                       "its scope has another variable of this name");
        else if (child->tag == DW_TAG_lexical_block)
            check_variable_names(audit, child);
    }
    strmap_deinit(&seen);
}

static void check_method(struct audit *audit, const struct info_claim *function)
{
    const struct info_entry *method = info_entry(&audit->info, function->entry);
    uint64_t vaddr = function->extent.start;
    check_source_position(audit, method, function->extent);
    check_parameters(audit, method, vaddr);
    check_this(audit, method, vaddr);
    check_variable_names(audit, method);
    if (!naming_demangle(naming_source(&audit->info, method)->name))
        flag_entry(audit, RULE_NAME_MANGLED, method, vaddr, "it has no C# name");
}

void check_methods(struct audit *audit)
{
    const struct debug_info *info = &audit->info;
    const struct unit *only_unit = NULL;
    size_t in_only_unit = 0, described = 0;
    vec_each (frame, &audit->frames) {
        if (frame->kind == FRAME_HANDLER || frame->kind == FRAME_FILTER)
            check_funclet(audit, frame);
        if (frame->kind != FRAME_BODY)
            continue;
        const struct info_claim *function = audit_function_at(audit, frame->start);
        if (!function) {
            flag_code(audit, RULE_METHOD_WITHOUT_ENTRY, frame->start, "it has no debug entry");
        } else if (function->extent.start == frame->start) {
            check_method(audit, function);
            const struct unit *unit = info_unit(info, info_entry(info, function->entry));
            only_unit = described++ ? only_unit : unit;
            in_only_unit += unit == only_unit;
        }
    }
    if (in_only_unit == described && described > SINGLE_UNIT_METHOD_LIMIT)
        flag_entry(audit, RULE_UNIT_NOT_SPLIT, info_entry(info, only_unit->root), 0,
                   "it holds all %zu methods", described);
}
