/* windows_pdb.h: the source files and Source Link of a PDB in Microsoft's native format.
 *
 * The path and the bytes are borrowed. Safe to close while zeroed. */
#pragma once

#include "sourcelink/msf.h"
#include "sourcelink/named_streams.h"
#include "sourcelink/sources.h"

struct windows_pdb {
    const char *path;
    struct msf msf;
    struct named_streams named;
    struct bytes dbi; /* the stream that lists the modules */
};

/* Close it after a failure too. */
bool windows_pdb_open(struct windows_pdb *pdb, struct bytes file, const char *path,
                      struct error *err);
void windows_pdb_close(struct windows_pdb *pdb);

/* Adds the entries of its Source Link streams. */
bool windows_pdb_map(const struct windows_pdb *pdb, struct url_map *out, struct error *err);
/* Adds the files of its line tables, with their checksums and their URLs by the list's map. */
bool windows_pdb_sources(const struct windows_pdb *pdb, struct sources *out, struct error *err);

/* Makes `map` the contents of the first Source Link stream. Nothing is written if it is already. */
bool windows_pdb_inject(const struct windows_pdb *pdb, struct bytes map, mode_t mode,
                        bool *was_current, struct error *err);
