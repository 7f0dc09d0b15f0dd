/* pe.h: the PE file around an assembly (ECMA-335 II.25).
 *
 * The bytes are borrowed, and there is nothing to release. Errors do not name the file. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "metadata/il.h"

enum { PDB_ID_SIZE = 20 };

struct pe {
    struct bytes file;
    struct bytes section_table, debug_directory;
    struct bytes metadata;
};

/* What the debug directory says about the assembly's portable PDB. */
struct pe_pdb {
    const char *path; /* where the compiler wrote it; NULL if there is none */
    uint8_t id[PDB_ID_SIZE];
    struct bytes deflated; /* the PDB itself, if it is embedded */
    uint32_t inflated_size;
    struct bytes sha256; /* of the PDB with its id zeroed; empty if it is not recorded */
};

bool pe_open(struct pe *pe, struct bytes file, struct error *err);
/* The contents of a section; empty if there is none. */
struct bytes pe_section(const struct pe *pe, const char *name);
/* The IL of the method whose header is at `rva`. False if that is no method header. */
bool pe_method_body(const struct pe *pe, uint32_t rva, struct bytes *out);
/* The token of the signature of that method's locals; 0 if it has none. */
uint32_t pe_method_locals(const struct pe *pe, uint32_t rva);
/* The exception handlers of that method; none if it is damaged. */
struct il_clauses pe_method_clauses(const struct pe *pe, uint32_t rva);
bool pe_find_pdb(const struct pe *pe, struct pe_pdb *out, struct error *err);
