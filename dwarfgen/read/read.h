/* read.h: fills the model from the compiler's unit. */
#pragma once

#include "dwarfgen/model.h"

/* The image must outlive the model. Release the model whether or not this succeeds. */
bool model_read(struct model *model, const struct image *image, struct error *err);
