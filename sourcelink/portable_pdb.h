/* portable_pdb.h: the documents of a portable PDB, with their links and embedded texts. */
#pragma once

#include "metadata/pdb.h"
#include "sourcelink/sources.h"

/* Borrows from the PDB. If its map is bad this fails, but still lists the files. Damage to the PDB
 * itself sets its `ecma.damaged`. */
bool portable_pdb_sources(struct pdb *pdb, struct sources *out, struct error *err);
