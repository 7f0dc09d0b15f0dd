/* awaits.h: writes the section that ties async state machines to their methods and awaits. */
#pragma once

#include "base/buffer.h"
#include "dwarfgen/model.h"
#include "image/awaits_format.h"

void awaits_write(const struct model *model, struct catalog *catalog, struct buffer *out);
