/* awaits.h: which state of an async method stands for which await in its source. */
#pragma once

#include "metadata/source.h"

/* Fills those parts of `reader->source`, which has its points and IL. `pdb` may be NULL. */
void awaits_read(struct source_reader *reader, struct definition *owner, struct pdb *pdb,
                 uint32_t method);
