/* passes.h: runs every repair over the model. */
#pragma once

#include "dwarfgen/model.h"
#include "dwarfgen/report.h"

/* With `keep_unproven`, the compiler's claims about optimised code stand as they are. */
void passes_run(struct model *model, struct catalog *catalog, bool keep_unproven,
                struct report *out);
