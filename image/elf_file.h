/* elf_file.h: the sections of one 64-bit little-endian ELF file.
 *
 * Opening checks that every section lies inside the file. Section contents are borrowed from the
 * mapping, or owned by the file when they had to be inflated. Safe to close while zeroed. */
#pragma once

#include <elf.h>
#include <libelf.h>

#include "base/mapping.h"
#include "base/vec.h"

/* No section may inflate to more: offsets in the compiler's 32-bit DWARF end there. */
#define SECTION_SIZE_LIMIT UINT32_MAX

struct section {
    const char *name;
    Elf64_Shdr header;
    struct bytes stored; /* as in the file; empty for SHT_NOBITS */
    struct bytes data;   /* the contents; of a compressed section, only once inflated */
};

struct elf_file {
    const char *path; /* borrowed */
    struct mapping mapping;
    Elf *elf;
    Elf64_Ehdr header;
    VEC(struct section) sections; /* by index */
    struct bytes build_id;        /* empty if there is none */
    const char *debuglink;        /* the symbol file's name, or NULL */
    uint32_t debuglink_crc;
};

struct symbol {
    const char *name;
    Elf64_Sym entry;
};

typedef VEC(struct symbol) symbol_list;

bool elf_file_open(struct elf_file *file, const char *path, struct error *err);
void elf_file_close(struct elf_file *file);

/* NULL if there is no such section. */
struct section *elf_file_section(const struct elf_file *file, const char *name);
/* A section's contents; empty if it is absent, or compressed and not yet inflated. */
struct bytes elf_file_data(const struct elf_file *file, const char *name);
/* Inflates that section if it is there and compressed. Threads may do so for different ones. */
bool elf_file_inflate_one(const struct elf_file *file, const char *name, struct error *err);
/* Inflates every compressed section. */
bool elf_file_inflate(struct elf_file *file, struct error *err);
/* Hands back the mapped pages of the sections whose names start so. They are read again when they
 * are next needed, so other threads may go on using them. */
void elf_file_evict(const struct elf_file *file, const char *prefix);
/* Evicts them, and frees what was inflated of `.debug_` sections, which are then empty. No thread
 * may still be reading those. */
void elf_file_discard(const struct elf_file *file, const char *prefix);
/* Appends the entries of `.symtab`, if there is one. */
bool elf_file_symbols(const struct elf_file *file, symbol_list *out, struct error *err);
/* The first symbol of this name, or NULL. A linear search. */
const struct symbol *symbols_find(const symbol_list *symbols, const char *name);
/* The file's bytes from the address `vaddr` to the end of its section; empty if it holds none. */
struct bytes elf_file_at(const struct elf_file *file, uint64_t vaddr);
/* The executable section that holds all of [start, end), or NULL. */
const struct section *elf_file_code_section(const struct elf_file *file, uint64_t start,
                                            uint64_t end);

static inline bool elf_file_is_code(const struct elf_file *file, uint64_t start, uint64_t end)
{
    return elf_file_code_section(file, start, end) != NULL;
}

/* Whether the symbol is in an executable section. */
static inline bool elf_file_holds_code(const struct elf_file *file, const Elf64_Sym *entry)
{
    return entry->st_shndx < file->sections.count &&
           (file->sections.items[entry->st_shndx].header.sh_flags & SHF_EXECINSTR);
}
