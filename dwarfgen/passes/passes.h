/* passes.h: runs every repair over the model. */
#pragma once

#include "dwarfgen/model.h"
#include "dwarfgen/report.h"
#include "sourcelink/build_sources.h"

/* Those that need only what `model_read` gave, and so can run while the rest is read. */
void passes_run_early(struct model *model, struct report *out);
/* All others. With `keep_unproven`, the compiler's claims about optimised code stand as they are.
 */
void passes_run(struct model *model, struct build_sources *build, bool keep_unproven,
                struct report *out);
