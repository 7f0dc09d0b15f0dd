/* pass.h: the repairs, and what they work on. Each returns how many things it changed.
 *
 * A repair looks for its defect in the data, not at the compiler's version, so it does nothing once
 * a compiler stops making that mistake. passes.c gives their order. */
#pragma once

#include "dwarfgen/code/unwind.h"
#include "dwarfgen/lines/join.h"
#include "dwarfgen/passes/type_index.h"
#include "image/static_data.h"
#include "metadata/il.h"
#include "sourcelink/build_sources.h"

struct program {
    struct model *model;
    struct catalog *catalog;
    struct build_sources *build;
    struct record_join *join;
    struct file_table *files; /* see files.c */
    struct static_data data;
    struct type_index types; /* during the passes over the whole program */
    struct intmap helpers;   /* see code.h */
    bool keep_unproven;
};

/* One method's turn. Methods are repaired in parallel, so a pass changes only its method, and
 * allocates only from `arena`. */
struct method_work {
    const struct program *program;
    enum arch arch;
    struct arena *arena;  /* for what goes into the model */
    struct arena scratch; /* lasts until the method is done */
    struct method *method;
    const struct method_source *source; /* or NULL */
    const struct record_body *recorded; /* or NULL */
    struct code code;
    struct frame_layout *layouts; /* for each frame */
    bool starts_hidden;           /* the compiler gave its entry no row */
    uint64_t machine_start;   /* where a state machine's prologue can end, if past the dispatch */
    uint64_t first_statement; /* all before it is the body's prologue */
    struct placement *placement;       /* see lines/placement.h; NULL without IL */
    struct dispatch {                  /* of a resumable method; all zero unless it was found */
        size_t test, call, resumption; /* indexes: the branch, and where each way goes on */
    } dispatch;

    VEC(struct il_use) il_uses; /* see assignments.h */
    bool has_scanned_il, has_il;
};

struct line_set {
    uint32_t *items; /* ascending */
    size_t count;
};

/* Whether a local or parameter of this name is in no source. */
static inline bool is_made_by_compiler(const char *name)
{
    return strpbrk(name, "$<@");
}

/* registers.c */
size_t rebase_location_lists(struct program *p);
size_t renumber_float_registers(struct program *p);
size_t reorder_pieces(struct program *p);
size_t size_pieces(struct method_work *w);

/* stack_slots.c */
size_t anchor_stack_slots(struct method_work *w);

/* narrow.c */
size_t narrow_locations(struct method_work *w);

/* resumption.c */
size_t find_dispatch(struct method_work *w);
size_t drop_unrestored_locations(struct method_work *w);

/* statics.c */
size_t reorder_statics(struct program *p);
size_t shorten_static_indirection(struct program *p);
size_t locate_thread_statics(struct program *p);
/* Where a thread static is, given the address of its type's `__TypeThreadStaticIndex`. */
struct storage thread_storage(const struct program *p, uint64_t index_vaddr, uint32_t offset);

/* missing_statics.c */
size_t add_thread_statics(struct program *p);

/* initializers.c */
size_t mark_initializers(struct program *p);

/* struct_sizes.c */
size_t resize_structs(struct program *p);
size_t resize_interfaces(struct program *p);

/* parameters.c */
size_t retype_this(struct program *p);
size_t complete_parameters(struct method_work *w);

/* frames.c */
size_t split_funclets(struct program *p);
size_t rewrite_dispatcher_rows(struct program *p);
size_t drop_try_blocks(struct method_work *w);
size_t rewrite_unwind_rows(struct method_work *w);

/* lines.c */
size_t drop_inherited_lines(struct program *p);
size_t clear_thunk_lines(struct program *p);

/* files.c */
size_t separate_shared_paths(struct program *p);
/* After that pass: the model's file for a document of an assembly's PDB. */
uint32_t file_of_document(struct program *p, const char *assembly, const char *document);
void file_table_free(struct file_table *table);

/* lines/join.c */
size_t join_record(struct program *p);
size_t name_inlinees(struct program *p);

/* lines/place_method.c */
size_t restore_lost_rows(struct method_work *w);

/* lines/inlined_rows.c */
size_t add_inlined_frames(struct method_work *w);

/* prologues.c */
size_t line_hidden_entries(struct method_work *w);
size_t mark_prologue_ends(struct method_work *w);
void mark_unmarked_entries(struct method_work *w);

/* funclet_lines.c */
size_t reline_funclets(struct method_work *w);

/* unsettled_lines.c */
size_t withdraw_unsettled_lines(struct method_work *w);

/* call_targets.c */
void list_calls(struct method_work *w);

/* code_pointers.c */
void list_named_methods(struct method_work *w);
void find_code_pointers(struct program *p);

/* early_rows.c */
size_t set_early_rows_apart(struct method_work *w);

/* lost_statements.c */
size_t bind_lost_statements(struct program *p);

/* declarations.c */
size_t place_methods(struct program *p);
void place_inlinees(struct program *p);
size_t place_variables(struct method_work *w);

/* names.c */
void identify_methods(struct program *p);
size_t add_missing_methods(struct program *p);
size_t name_methods(struct program *p);
size_t name_types(struct program *p);
size_t name_method_tables(struct program *p);

/* members.c */
void identify_members(struct program *p);
size_t name_auto_properties(struct program *p);
size_t hide_overridden_methods(struct program *p);

/* folded.c */
size_t mark_folded_methods(struct program *p);
size_t drop_unread_arguments(struct method_work *w);
size_t retype_folded_variables(struct program *p);

/* shapes.c */
size_t shape_strings(struct program *p);
size_t shape_arrays(struct program *p);
size_t shape_inline_arrays(struct program *p);
size_t nest_statics(struct program *p);

/* captures.c */
size_t expose_captured_variables(struct program *p);
size_t retire_captured_parameters(struct method_work *w);

/* tail_jumps.c */
size_t end_locations_at_tail_calls(struct method_work *w);

/* inlined_variables.c */
size_t list_inlined_variables(struct program *p);

/* removed_locals.c */
size_t list_removed_locals(struct program *p);

/* scopes.c */
void find_local_types(struct program *p);
size_t match_source_locals(struct method_work *w);
size_t list_absent_locals(struct method_work *w);
size_t add_scopes(struct method_work *w);
