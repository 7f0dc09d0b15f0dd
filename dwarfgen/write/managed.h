/* managed.h: writes the model as DWARF 4, in many small units. */
#pragma once

#include "dwarfgen/model.h"
#include "dwarfgen/write/sections.h"

struct managed_counts {
    size_t units, sequences, declarations;
};

/* The sections' string table borrows from the model. */
void managed_write(struct model *model, struct sections *sections, struct managed_counts *out);
