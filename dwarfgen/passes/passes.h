/* passes.h: runs every repair over the model. */
#pragma once

#include "dwarfgen/model.h"
#include "dwarfgen/report.h"
#include "sourcelink/build_sources.h"

/* With `keep_unproven`, the compiler's claims about optimised code stand as they are. */
void passes_run(struct model *model, struct build_sources *build, bool keep_unproven,
                struct report *out);
