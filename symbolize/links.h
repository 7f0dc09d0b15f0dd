/* links.h: what follows from two frames of a log standing next to each other.
 *
 * A frame may fit several instances of a generic method, so each has a list of sites. Only what
 * holds for every pair of them that can be neighbours is answered. */
#pragma once

#include "stacks/tail_calls.h"
#include "symbolize/symbolizer.h"

/* Finds the methods that left by a jump between two frames, as tail_calls_find does. */
void links_find_tail_calls(const struct name_table *table, struct site_list callee,
                           struct site_list caller, struct tail_calls *out);
