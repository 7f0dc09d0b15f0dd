/* inline_sites.h: finds the call in its parent's IL that each inlined copy came from.
 *
 * .NET 8 and 9 report its offset. Later compilers do not, but they inline in the order of the IL,
 * which leaves a choice only where a method is inlined at some of its calls and not at others. */
#pragma once

#include "dwarfgen/lines/steps.h"

/* Fills in each node's site and caller, marks the calls, and adds the edges into and out of it. */
void inline_sites_connect(struct steps *steps, graph_edges *edges);
