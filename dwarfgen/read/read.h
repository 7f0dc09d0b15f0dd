/* read.h: fills the model from the compiler's unit. */
#pragma once

#include "dwarfgen/model.h"

/* The model has only its image, which must outlive it. Release the model whether or not this
 * succeeds. */
bool model_read(struct model *model, struct error *err);
