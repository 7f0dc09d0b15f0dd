/* own_inlining.h: chooses the inlined frames that a traced binary carries.
 *
 * All of them would double its table, and most lie deep in the class library. So each chain is kept
 * only as far as its innermost method of the user's own assemblies. */
#pragma once

#include "dwarfgen/table/encoder.h"

/* Fills `own_inlining` from `inlining` and `assemblies`. */
void table_add_own_inlining(struct table_contents *contents);
