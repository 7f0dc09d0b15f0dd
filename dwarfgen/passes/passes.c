#include "dwarfgen/passes/passes.h"

#include <dwarf.h>
#include <pthread.h>

#include "base/parallel.h"
#include "dwarfgen/passes/pass.h"

struct program_pass {
    struct repair repair;
    size_t (*run)(struct program *p);
};

static const struct program_pass early_passes[] = {
    {{"list-base", GROUP_VALUES, "location lists that pointed outside their method"},
     rebase_location_lists},
    {{"float-registers", GROUP_VALUES, "floating-point registers renumbered"},
     renumber_float_registers},
    {{"piece-order", GROUP_VALUES, "values whose two registers were swapped"}, reorder_pieces},
    {{"captured-variables", GROUP_NAMES, "variables brought out of closures and state machines"},
     expose_captured_variables},
    {{"this-pointer", GROUP_VALUES, "`this` parameters retyped or relabelled"}, retype_this},
};

static const struct program_pass program_passes[] = {
    {{"struct-sizes", GROUP_VALUES, "structs given their true size"}, resize_structs},
    {{"interface-sizes", GROUP_VALUES, "interfaces that were smaller than an object"},
     resize_interfaces},
    {{"static-order", GROUP_VALUES, "statics that had another's address"}, reorder_statics},
    {{"static-indirection", GROUP_VALUES, "statics that followed one pointer too many"},
     shorten_static_indirection},
    {{"thread-statics", GROUP_VALUES, "thread statics located per thread, or not at all"},
     locate_thread_statics},
    {{"missing-thread-statics", GROUP_VALUES, "thread statics that had no entry"},
     add_thread_statics},
    {{"initializers", GROUP_VALUES, "types that show whether their initializer has run"},
     mark_initializers},
    {{"missing-methods", GROUP_NAMES, "methods and stubs that had no entry"}, add_missing_methods},
    {{"funclets", GROUP_FRAMES, "handlers and filters given their own range and symbol"},
     split_funclets},
    {{"dispatcher-rows", GROUP_FRAMES, "runtime routines that hid the frames under them"},
     rewrite_dispatcher_rows},
    {{"borrowed-lines", GROUP_LINES, "methods that began on another method's line"},
     drop_inherited_lines},
    {{"thunk-lines", GROUP_LINES, "rows of folded bodies left on their thunks"}, clear_thunk_lines},
    {{"shared-paths", GROUP_LINES, "files moved off a path that another assembly's file has"},
     separate_shared_paths},
    {{"recorded-methods", GROUP_LINES, "methods found in the JIT's record"}, join_record},
    {{"method-lines", GROUP_LINES, "methods given their file and line"}, place_methods},
    {{"method-names", GROUP_NAMES, "methods given their C# name"}, name_methods},
    {{"folded-methods", GROUP_NAMES, "bodies that serve several methods or instances"},
     mark_folded_methods},
    {{"auto-properties", GROUP_NAMES, "backing fields named after their property"},
     name_auto_properties},
    {{"strings", GROUP_VALUES, "string types that show their text"}, shape_strings},
    {{"arrays", GROUP_VALUES, "array types that show their elements"}, shape_arrays},
    {{"type-names", GROUP_NAMES, "types given their C# name"}, name_types},
    {{"virtual-methods", GROUP_NAMES, "overridden methods that a debugger called without dispatch"},
     hide_overridden_methods},
    {{"own-statics", GROUP_NAMES, "statics that buried their own type's values"}, nest_statics},
    {{"method-tables", GROUP_NAMES, "MethodTables named typeof(T)"}, name_method_tables},
};

static const struct {
    struct repair repair;
    size_t (*run)(struct method_work *w);
} method_passes[] = {
    {{"unwind-rows", GROUP_FRAMES, "frames described at every instruction"}, rewrite_unwind_rows},
    {{"resumption-tests", GROUP_LINES,
      "runtime-async methods whose breakpoint would stop at each resumption"},
     find_dispatch},
    {{"try-blocks", GROUP_STRUCTURE, "overlapping try and catch blocks dropped"}, drop_try_blocks},
    {{"stack-slots", GROUP_VALUES, "stack locations that named a wrong or moving register"},
     anchor_stack_slots},
    {{"piece-sizes", GROUP_VALUES, "register locations fitted to their value's size"}, size_pieces},
    {{"missing-parameters", GROUP_VALUES, "parameters listed as optimized out"},
     complete_parameters},
    {{"source-locals", GROUP_NAMES, "locals matched with the PDB"}, match_source_locals},
    {{"missing-locals", GROUP_VALUES, "absent locals listed as optimized out"}, list_absent_locals},
    {{"variable-lines", GROUP_LINES, "variables given their file and line"}, place_variables},
    {{"funclet-lines", GROUP_LINES, "handler rows that had their method's first or last line"},
     reline_funclets},
    {{"lost-rows", GROUP_LINES, "stretches of code that had another statement's line"},
     restore_lost_rows},
    {{"entry-lines", GROUP_LINES, "hidden entries given their own method's first line"},
     line_hidden_entries},
    {{"prologue-ends", GROUP_LINES, "prologue ends marked"}, mark_prologue_ends},
    {{"unbounded-locations", GROUP_VALUES, "locations narrowed to where the code bears them out"},
     narrow_locations},
    {{"folded-arguments", GROUP_VALUES, "arguments that shared code may get in another place"},
     drop_unread_arguments},
    {{"captured-parameters", GROUP_VALUES, "parameters followed into their closure"},
     retire_captured_parameters},
    {{"tail-call-locations", GROUP_VALUES, "locations that outlasted a tail call"},
     end_locations_at_tail_calls},
    {{"resumed-values", GROUP_VALUES, "variables that read as zero after a resumption"},
     drop_unrestored_locations},
    {{"scopes", GROUP_NAMES, "locals put in their block"}, add_scopes},
    {{"inlined-copies", GROUP_FRAMES, "copies of inlined methods given a frame"},
     add_inlined_frames},
    {{"unsettled-lines", GROUP_LINES, "stretches of code whose line could not be settled"},
     withdraw_unsettled_lines},
    {{"early-rows", GROUP_LINES, "rows that would have drawn a breakpoint from its statement"},
     set_early_rows_apart},
};

/* These change types that the passes above need as the compiler gave them. */
static const struct program_pass late_passes[] = {
    {{"inlined-methods", GROUP_NAMES, "inlined methods given their C# name"}, name_inlinees},
    {{"folded-types", GROUP_VALUES, "variables of shared code that had one user's type"},
     retype_folded_variables},
    {{"inline-arrays", GROUP_VALUES, "inline arrays and fixed buffers that show all their items"},
     shape_inline_arrays},
    {{"inlined-variables", GROUP_VALUES, "variables of inlined methods listed as optimized out"},
     list_inlined_variables},
    {{"removed-locals", GROUP_VALUES, "locals that only the source has, listed as optimized out"},
     list_removed_locals},
    {{"lost-statements", GROUP_LINES, "lines without code whose breakpoint would stop elsewhere"},
     bind_lost_statements},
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

static void find_references(struct type *type, bool *is_visited, unsigned depth)
{
    if (is_visited[type->index] || depth == TYPE_DEPTH_LIMIT)
        return;
    is_visited[type->index] = true;
    type->has_references = type->kind == TYPE_REFERENCE;
    for (size_t i = 0; type_is_struct(type) && i < type->fields.count; i++) {
        find_references(type->fields.items[i].type, is_visited, depth + 1);
        type->has_references |= type->fields.items[i].type->has_references;
    }
}

/* How many methods a thread takes at a time. */
enum { BATCH_SIZE = 128 };

struct method_job {
    const struct program *program;
    pthread_mutex_t catalog_lock;
    struct {
        _Alignas(64) struct method_work work; /* so that no two threads write one cache line */
        struct arena arena, sources;
        size_t counts[COUNT_OF(method_passes)];
    } workers[MOST_WORKERS];
};

/* The catalog has room for one result. */
static const struct method_source *copy_source(struct method_job *job, const struct method *method,
                                               struct arena *arena)
{
    if (!method->identity || !method->is_declared)
        return NULL;
    const struct method_source *source = catalog_source(job->program->catalog, method->identity);
    struct method_source *copy = source ? arena_copy(arena, source, 1, sizeof *source) : NULL;
    if (copy) {
        copy->parameters =
            arena_copy(arena, copy->parameters, copy->parameter_count, sizeof *copy->parameters);
        copy->points = arena_copy(arena, copy->points, copy->point_count, sizeof *copy->points);
        copy->awaits = arena_copy(arena, copy->awaits, copy->await_count, sizeof *copy->awaits);
        copy->locals = arena_copy(arena, copy->locals, copy->local_count, sizeof *copy->locals);
    }
    return copy;
}

static const struct record_body *read_recorded(struct method_work *w)
{
    struct record_body *body = arena_new(&w->scratch, struct record_body);
    const struct record_entry *entry = w->method->recorded;
    return entry && record_read_body(w->program->join->record, entry, &w->scratch, body) ? body
                                                                                         : NULL;
}

static void mark_rows_after_calls(struct method_work *w)
{
    vec_each (row, &w->method->rows) {
        size_t next = code_index(&w->code, row->vaddr);
        row->follows_call = next && w->code.insns.items[next - 1].flow == FLOW_CALL;
    }
}

static void repair_methods(void *context, size_t batch, unsigned worker)
{
    struct method_job *job = context;
    const struct model *model = job->program->model;
    struct method_work *w = &job->workers[worker].work;
    w->program = job->program;
    w->arch = model->image->arch;
    w->arena = &job->workers[worker].arena;

    struct method *const *methods = &model->methods.items[batch * BATCH_SIZE];
    size_t left = model->methods.count - batch * BATCH_SIZE,
           count = left < BATCH_SIZE ? left : BATCH_SIZE;
    const struct method_source *sources[BATCH_SIZE];
    arena_reset(&job->workers[worker].sources);
    pthread_mutex_lock(&job->catalog_lock);
    for (size_t m = 0; m < count; m++)
        sources[m] = copy_source(job, methods[m], &job->workers[worker].sources);
    pthread_mutex_unlock(&job->catalog_lock);

    for (size_t m = 0; m < count; m++) {
        w->method = methods[m];
        w->source = sources[m];
        w->recorded = read_recorded(w);
        w->layouts = arena_array(&w->scratch, struct frame_layout, w->method->frames.count);
        w->il_uses.count = 0;
        w->has_scanned_il = w->has_il = false;
        code_decode(&w->code, model, &job->program->helpers, w->method);
        list_calls(w);
        list_named_methods(w);
        for (size_t i = 0; i < COUNT_OF(method_passes); i++)
            job->workers[worker].counts[i] += method_passes[i].run(w);
        mark_unmarked_entries(w);
        mark_rows_after_calls(w);
        arena_reset(&w->scratch);
    }
}

static void run_method_passes(const struct program *p, struct report *out)
{
    struct method_job job = {p, PTHREAD_MUTEX_INITIALIZER};
    parallel_for((p->model->methods.count + BATCH_SIZE - 1) / BATCH_SIZE, repair_methods, &job);
    for (size_t i = 0; i < COUNT_OF(method_passes); i++) {
        size_t count = 0;
        for (size_t worker = 0; worker < MOST_WORKERS; worker++)
            count += job.workers[worker].counts[i];
        report_add(out, method_passes[i].repair, count);
    }
    for (size_t worker = 0; worker < MOST_WORKERS; worker++) {
        struct method_work *w = &job.workers[worker].work;
        arena_adopt(&p->model->arena, &job.workers[worker].arena);
        arena_deinit(&job.workers[worker].sources);
        arena_deinit(&w->scratch);
        code_deinit(&w->code);
        vec_deinit(&w->il_uses);
    }
}

void passes_run_early(struct model *model, struct report *out)
{
    model->is_optimized = is_optimized(model);
    bool *is_visited = memory_zeroed(model->types.count, sizeof *is_visited);
    vec_each (type, &model->types)
        find_references(*type, is_visited, 0);
    free(is_visited);

    struct program p = {model};
    for (size_t i = 0; i < COUNT_OF(early_passes); i++)
        report_add(out, early_passes[i].repair, early_passes[i].run(&p));
}

/* Any member of a variable without a value must answer that it is optimized out. gdb follows a
 * reference before it looks for the member, and so finds that out. lldb looks for the member first,
 * and all that its error says of the variable is the name of its type. */
static void add_stand_in_types(struct model *model)
{
    model->unknown_type = model_add_type(model, TYPE_BASE, "__unknown");
    model->unknown_type->size = 8;
    model->unknown_type->encoding = DW_ATE_unsigned;

    struct type *nothing = model_add_type(model, TYPE_CLASS, "<optimized out>");
    nothing->is_defined = true;
    model->absent_type = model_reference_to(model, nothing);
}

bool passes_run_program(struct model *model, struct build_sources *build, struct record_join *join,
                        struct report *out, struct error *err)
{
    struct program p = {model, build->catalog, build, join};
    add_stand_in_types(model);
    identify_methods(&p);
    identify_members(&p);
    if (!static_data_init(&p.data, model->image, &model->labels.others, err))
        return false;
    type_index_init(&p.types, model, p.catalog);
    for (size_t i = 0; i < COUNT_OF(program_passes); i++)
        report_add(out, program_passes[i].repair, program_passes[i].run(&p));
    find_local_types(&p); /* once the types have their last names and sizes */
    type_index_deinit(&p.types);
    static_data_deinit(&p.data);
    file_table_free(p.files);
    model_drop_mangled_names(model);
    return true;
}

void passes_run_methods(struct model *model, struct catalog *catalog, struct record_join *join,
                        bool keep_unproven, struct report *out)
{
    struct program p = {model, catalog, .join = join, .keep_unproven = keep_unproven};
    code_find_helpers(&model->labels.others, &p.helpers);
    run_method_passes(&p, out);
    find_code_pointers(&p);
    for (size_t i = 0; i < COUNT_OF(late_passes); i++)
        report_add(out, late_passes[i].repair, late_passes[i].run(&p));
    intmap_deinit(&p.helpers);
}
