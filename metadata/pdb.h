/* pdb.h: an assembly's portable PDB, embedded or in a file of its own.
 *
 * The format is in dotnet/runtime, docs/design/specs/PortablePdb-Metadata.md. Methods are given by
 * their row in the assembly. Damage that is met after opening sets `ecma.damaged`. */
#pragma once

#include "base/arena.h"
#include "base/mapping.h"
#include "base/vec.h"
#include "metadata/catalog.h"
#include "metadata/ecma.h"
#include "metadata/pe.h"

/* The largest PDB that is inflated or downloaded. */
enum { PDB_SIZE_LIMIT = 512 << 20 };

/* Safe to close while zeroed. */
struct pdb {
    const char *path;          /* the assembly's if embedded; NULL if there is no PDB */
    const char *recorded_path; /* where the compiler wrote it; NULL if it was opened alone */
    struct ecma ecma;
    struct mapping file;
    struct arena *arena;
    const char **documents; /* by row, as they are asked for */
};

typedef VEC(struct sequence_point) sequence_points;
typedef VEC(struct source_local) source_locals;

/* Having no PDB is no error. Having one from another build is ERR_MISMATCH. The path and the arena
 * are borrowed. Close the PDB after a failure too. */
bool pdb_open(struct pdb *pdb, const struct pe *assembly, const char *assembly_path,
              struct arena *arena, struct error *err);
/* The one at the absolute path that the assembly records, where the NativeAOT compiler looks too.
 * Unless the assembly's own PDB is there, the result is as for an assembly without one. */
void pdb_open_recorded(struct pdb *pdb, const struct pe *assembly, struct arena *arena);
/* One that is at hand without its assembly. The contents are borrowed too. */
bool pdb_open_alone(struct pdb *pdb, struct bytes contents, const char *path, struct arena *arena,
                    struct error *err);
void pdb_close(struct pdb *pdb);

/* A document's path, which lives in the arena. */
const char *pdb_document(struct pdb *pdb, uint32_t row);
/* The custom debug information of one kind on a token; empty if there is none. */
struct cursor pdb_custom(struct pdb *pdb, uint32_t parent, const uint8_t kind[ECMA_GUID_SIZE]);

/* Both append. */
void pdb_sequence_points(struct pdb *pdb, uint32_t method, sequence_points *out);
void pdb_locals(struct pdb *pdb, uint32_t method, source_locals *out);
