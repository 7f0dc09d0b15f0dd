#include "dwarfgen/write/managed.h"

#include <dwarf.h>

#include "base/search.h"
#include "dwarfgen/write/unit.h"

static void need_variables(struct unit_writer *u, const struct variable *variables,
                           const struct scope *scopes)
{
    list_each (variable, variables)
        unit_need_type(u, variable->type);
    list_each (scope, scopes)
        need_variables(u, scope->variables, scope->children);
}

static void need_everything(struct unit_writer *u, const struct unit_plan *plan)
{
    vec_each (type, &plan->types)
        unit_need_definition(u, *type);
    vec_each (method, &plan->methods) {
        unit_need_signature(u, *method);
        need_variables(u, (*method)->variables, (*method)->scopes);
        if ((*method)->copies.count)
            unit_need_type(u, u->model->absent_type);
    }
}

static uint64_t next_method_start(const struct model *model, uint64_t vaddr)
{
    const uint64_t *starts = model->method_starts.items;
    size_t next = first_index(i, model->method_starts.count, starts[i] >= vaddr);
    return next < model->method_starts.count ? starts[next] : UINT64_MAX;
}

static bool has_placeholder(const struct model *model, struct span span)
{
    struct method *const *items = model->placeholders.items;
    size_t next = first_index(i, model->placeholders.count, items[i]->code.start >= span.start);
    return next < model->placeholders.count && items[next]->code.start < span.end;
}

/* The padding between two methods belongs to the unit that has both, unless it is in use. */
static void find_code(const struct model *model, const struct unit_plan *plan, struct spans *out)
{
    enum { MOST_PADDING = 32 };
    vec_each (method, &plan->methods) {
        struct span code = (*method)->code;
        uint64_t last_end = out->count ? vec_last(out)->end : 0;
        bool is_adjacent = last_end && code.start - last_end < MOST_PADDING &&
                           elf_file_is_code(model->image->debug, last_end - 1, code.end) &&
                           next_method_start(model, last_end) == code.start &&
                           !has_placeholder(model, (struct span){last_end, code.start});
        spans_add(out, (struct span){is_adjacent && (*method)->frames.items->kind == FRAME_BODY
                                         ? last_end
                                         : code.start,
                                     code.end});
    }
}

static void write_unit(struct unit_writer *u, const struct unit_plan *plan)
{
    struct die_writer *w = &u->dies;
    struct spans code = {0};
    find_code(u->model, plan, &code);
    u->unit++;
    const char *name = arena_printf(&u->model->arena, "%s/%u", plan->assembly, u->unit);
    u->last_label = NO_LABEL;
    u->top = (struct type_state){0};
    need_everything(u, plan);

    dies_begin_unit(w, (struct unit_header){.version = 5, .type = DW_UT_compile});
    die_open(w, DW_TAG_compile_unit, NO_LABEL);
    die_string(w, DW_AT_producer, "NetRuntime, rewritten by aotsym");
    die_unsigned(w, DW_AT_language,
                 DW_LANG_C_plus_plus); /* under any other, lldb shows no variables */
    die_string(w, DW_AT_name, name);
    die_string(w, DW_AT_comp_dir, UNIT_DIRECTORY);
    if (code.count) {
        die_address(w, DW_AT_low_pc, 0);
        die_section_offset(w, DW_AT_ranges, lists_ranges(&w->lists, &code));
    }
    die_section_offset(w, DW_AT_stmt_list, w->sections->of[DEBUG_LINE].size);

    unit_write_types(u);
    vec_each (method, &plan->methods)
        unit_write_method(u, *method);
    vec_each (type, &plan->types)
        unit_write_statics(u, *type);
    unit_write_inlinees(u);
    unit_write_callees(u);
    die_close(w);
    dies_end_unit(w, &code);
    dies_resolve(w);

    unit_write_lines(u, name, &plan->methods);
    intmap_deinit(&u->declarations);
    vec_deinit(&code);
}

void managed_write(struct model *model, struct sections *sections, struct managed_counts *out)
{
    struct unit_writer u = {model, .counts = out};
    struct unit_plans plans = {0};
    u.states = memory_zeroed(model->types.count, sizeof *u.states);
    units_plan(model, u.states, &plans);
    *out = (struct managed_counts){.units = plans.count};

    units_follow_jumps(&u);
    dies_init(&u.dies, sections);
    vec_each (plan, &plans) {
        write_unit(&u, plan);
        vec_deinit(&plan->types);
        vec_deinit(&plan->methods);
    }
    dies_deinit(&u.dies);

    for (size_t i = 0; i < model->types.count; i++)
        vec_deinit(&u.states[i].members);
    free(u.states);
    vec_deinit(&plans);
    vec_deinit(&u.files);
    vec_deinit(&u.spans);
    vec_deinit(&u.inlinees);
    vec_deinit(&u.callees);
    vec_deinit(&u.copy_starts);
    intmap_deinit(&u.jumps);
    buffer_deinit(&u.text);
    expression_deinit(&u.expression);
}
