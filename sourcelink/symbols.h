/* symbols.h: any file that can hold Source Link, opened by what it turns out to be.
 *
 * Safe to close while zeroed; must not be moved. */
#pragma once

#include "image/image.h"
#include "image/symbol_file.h"
#include "metadata/pdb.h"
#include "sourcelink/windows_pdb.h"

enum symbols_kind { SYMBOLS_ELF, SYMBOLS_WINDOWS_PDB, SYMBOLS_PORTABLE_PDB };

struct symbols {
    enum symbols_kind kind;
    struct mapping given;
    struct arena arena;

    struct elf_file *elf; /* the one with the DWARF: the given file, or its symbol file */
    struct elf_file given_elf;
    struct symbol_file repaired;
    struct image beside;

    struct windows_pdb windows;
    struct pdb portable;
};

/* Where a stripped program's symbol file is looked for. */
enum symbols_reach { SYMBOLS_BESIDE, SYMBOLS_ANYWHERE };

/* The path is borrowed. An assembly stands for its portable PDB, embedded or beside it. Close the
 * symbols after a failure too. */
bool symbols_open(struct symbols *symbols, const char *path, enum symbols_reach reach,
                  struct error *err);
void symbols_close(struct symbols *symbols);

/* The list borrows from the symbols. It is empty for an ELF file without Source Link. */
bool symbols_sources(struct symbols *symbols, struct sources *out, struct error *err);
