/* managed.h: writes the model as DWARF 5, in many small units.
 *
 * That is the version of the runtime's own units; readelf cannot follow a file that mixes two. */
#pragma once

#include "dwarfgen/model.h"
#include "dwarfgen/write/sections.h"

struct managed_counts {
    size_t units, sequences, declarations;
};

/* The sections' string table borrows from the model. */
void managed_write(struct model *model, struct sections *sections, struct managed_counts *out);
