/* frame_table.h: copies the input's `.debug_frame` without the entries of dead code. */
#pragma once

#include "dwarfgen/native/native.h"
#include "image/dwarf_input.h"

bool frame_table_carry(const struct input *input, struct buffer *output,
                       struct native_counts *counts, struct error *err);
