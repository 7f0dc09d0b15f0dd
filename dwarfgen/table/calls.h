/* calls.h: gathers what stacks/call_table.h reads: the calls, and the ways into each method. */
#pragma once

#include "dwarfgen/model.h"
#include "dwarfgen/table/encoder.h"

/* The `code` of the contents must be complete, and in order. */
void table_add_calls(const struct model *model, struct table_contents *contents);
