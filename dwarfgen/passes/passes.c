#include "dwarfgen/passes/passes.h"

#include "dwarfgen/passes/pass.h"

static const struct {
    struct repair repair;
    size_t (*run)(struct program *p);
} program_passes[] = {
    {{"list-base", GROUP_VALUES, "location lists that pointed outside their method"},
     rebase_location_lists},
    {{"float-registers", GROUP_VALUES, "floating-point registers renumbered"},
     renumber_float_registers},
    {{"piece-order", GROUP_VALUES, "values whose two registers were swapped"}, reorder_pieces},
    {{"struct-sizes", GROUP_VALUES, "structs given their true size"}, resize_structs},
    {{"static-order", GROUP_VALUES, "statics that had another's address"}, reorder_statics},
    {{"static-indirection", GROUP_VALUES, "statics that followed one pointer too many"},
     shorten_static_indirection},
    {{"thread-statics", GROUP_VALUES, "thread statics located per thread, or not at all"},
     locate_thread_statics},
    {{"captured-variables", GROUP_NAMES, "variables brought out of closures and state machines"},
     expose_captured_variables},
    {{"this-pointer", GROUP_VALUES, "`this` parameters retyped or relabelled"}, retype_this},
    {{"missing-methods", GROUP_NAMES, "methods and stubs that had no entry"}, add_missing_methods},
    {{"funclets", GROUP_FRAMES, "handlers and filters given their own range and symbol"},
     split_funclets},
    {{"borrowed-lines", GROUP_LINES, "methods that began on another method's line"},
     unborrow_lines},
    {{"method-names", GROUP_NAMES, "methods given their C# name"}, name_methods},
    {{"auto-properties", GROUP_NAMES, "backing fields named after their property"},
     name_auto_properties},
    {{"strings", GROUP_VALUES, "string types that show their text"}, shape_strings},
    {{"arrays", GROUP_VALUES, "array types that show their elements"}, shape_arrays},
    {{"type-names", GROUP_NAMES, "types given their C# name"}, name_types},
    {{"own-statics", GROUP_NAMES, "statics that buried their own type's values"},
     tuck_away_statics},
    {{"method-tables", GROUP_NAMES, "MethodTables named typeof(T)"}, name_method_tables},
};

static const struct {
    struct repair repair;
    size_t (*run)(struct method_work *w);
} method_passes[] = {
    {{"unwind-rows", GROUP_FRAMES, "frames described at every instruction"}, rewrite_unwind_rows},
    {{"try-blocks", GROUP_STRUCTURE, "overlapping try and catch blocks dropped"}, drop_try_blocks},
    {{"stack-slots", GROUP_VALUES, "stack locations that named a wrong or moving register"},
     anchor_stack_slots},
    {{"piece-sizes", GROUP_VALUES, "register locations fitted to their value's size"}, size_pieces},
    {{"missing-parameters", GROUP_VALUES, "parameters listed as optimized out"},
     complete_parameters},
    {{"source-locals", GROUP_NAMES, "locals matched with the PDB"}, match_source_locals},
    {{"declarations", GROUP_LINES, "methods and variables given their file and line"},
     place_declarations},
    {{"funclet-lines", GROUP_LINES, "handler rows that had their method's first or last line"},
     reline_funclets},
    {{"prologue-ends", GROUP_LINES, "prologue ends marked"}, mark_prologue_ends},
    {{"captured-parameters", GROUP_VALUES, "parameters followed into their closure"},
     retire_captured_parameters},
    {{"scopes", GROUP_NAMES, "locals put in their block"}, add_scopes},
};

/* Unoptimised code keeps every local on the stack. */
static bool is_optimized(const struct model *model)
{
    size_t locals = 0, in_registers = 0;
    vec_each (method, &model->methods) {
        list_each (variable, (*method)->variables) {
            if (variable->is_parameter || !variable->ranges.count)
                continue;
            locals++;
            in_registers += variable->ranges.items->location.places[0].kind == PLACE_REGISTER;
        }
    }
    return in_registers * 20 > locals;
}

static void repair_method(struct method_work *w, struct method *method, size_t *counts)
{
    const struct program *p = w->program;
    w->method = method;
    w->source = method->identity && method->is_declared
                    ? catalog_source(p->catalog, method->identity)
                    : NULL;
    w->layouts = arena_array(&w->scratch, struct frame_layout, method->frames.count);
    code_decode(&w->code, p->model->image, method);
    for (size_t i = 0; i < COUNT_OF(method_passes); i++)
        counts[i] += method_passes[i].run(w);
    arena_reset(&w->scratch);
}

void passes_run(struct model *model, struct catalog *catalog, bool keep_unproven,
                struct report *out)
{
    struct program p = {model, catalog, .is_optimized = is_optimized(model),
                        .keep_unproven = keep_unproven};
    static_data_init(&p.data, model->image);
    for (size_t i = 0; i < COUNT_OF(program_passes); i++)
        report_add(out, program_passes[i].repair, program_passes[i].run(&p));
    static_data_deinit(&p.data);

    size_t counts[COUNT_OF(method_passes)] = {0};
    struct method_work work = {&p, model->image->arch, .arena = &model->arena};
    vec_each (method, &model->methods)
        repair_method(&work, *method, counts);
    code_deinit(&work.code);
    arena_deinit(&work.scratch);
    for (size_t i = 0; i < COUNT_OF(method_passes); i++)
        report_add(out, method_passes[i].repair, counts[i]);
}
