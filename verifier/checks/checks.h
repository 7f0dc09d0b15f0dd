/* checks.h: the rules that compare one part of a loaded file with another. Each function is in the
 * file of its name. */
#pragma once

#include "verifier/load/unwind.h"

/* For any program. `check_layouts` also links managed declarations to their definitions, which all
 * later questions about types rely on. */
void check_scopes(struct audit *audit);
void check_inlined_calls(struct audit *audit);
void check_functions(struct audit *audit, const struct unwind_table *debug_frame);
void check_lines(struct audit *audit);
void check_layouts(struct audit *audit);
void check_locations(struct audit *audit);
/* Checks the Source Link section, and reads the sources that coverage counts. */
void check_source_links(struct audit *audit);

/* For NativeAOT programs. The first two need only the symbols; they are in statics.c and
 * runtime_types.c. */
void index_static_blocks(struct audit *audit);
void check_type_symbols(struct audit *audit);
void check_runtime_types(struct audit *audit);
void check_runtime_facts(struct audit *audit);
void check_statics(struct audit *audit);
void check_methods(struct audit *audit);
void check_call_sites(struct audit *audit);
void check_shared_code(struct audit *audit);
void check_name_table(struct audit *audit);
void measure_coverage(struct audit *audit);
