/* lines.h: turns the methods' rows into the name table's lines and inlined copies.
 *
 * A row of the model has the line of the innermost inlined method. The table keeps that apart from
 * the line in the method that owns the code, which is all that most readers ask for. What is left
 * of a copy does not depend on its place, so equal ones are stored once. */
#pragma once

#include "dwarfgen/model.h"
#include "dwarfgen/table/encoder.h"

void table_add_lines(const struct model *model, struct table_contents *contents);
