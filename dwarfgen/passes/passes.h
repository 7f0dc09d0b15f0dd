/* passes.h: runs every repair over the model. */
#pragma once

#include "dwarfgen/lines/join.h"
#include "dwarfgen/report.h"
#include "sourcelink/build_sources.h"

/* In this order. The early ones need only what `model_read` gave, and so can run while the rest is
 * read. After the second kind the model borrows nothing from the image's debug sections. */
void passes_run_early(struct model *model, struct report *out);
bool passes_run_program(struct model *model, struct build_sources *build, struct record_join *join,
                        struct report *out, struct error *err);
/* With `keep_unproven`, the compiler's claims about optimised code stand as they are. */
void passes_run_methods(struct model *model, struct catalog *catalog, struct record_join *join,
                        bool keep_unproven, struct report *out);
