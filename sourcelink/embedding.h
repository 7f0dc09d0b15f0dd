/* embedding.h: decides which of the texts that a PDB embeds may go into a symbol file.
 *
 * The SDK embeds every source file that git ignores, such as one with local passwords. A stock
 * publish ships none of them. So a text is carried over only if the build made it or the project
 * asked for it. A PDB records neither fact: the first is told by where the file lies, and the
 * second comes from a list that the publish step writes. */
#pragma once

#include "metadata/catalog.h"
#include "sourcelink/sources.h"

/* Takes every other text out of `sources`, which are the documents of that assembly's PDB. */
void embedding_withhold_unasked(struct sources *sources, const struct pdb *pdb,
                                const struct catalog *catalog, const char *assembly);
