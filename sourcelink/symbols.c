#include "sourcelink/symbols.h"

#include "sourcelink/portable_pdb.h"
#include "sourcelink/section.h"

static bool starts_with(const struct symbols *symbols, const char *magic)
{
    struct bytes file = symbols->given.bytes;
    return file.size >= strlen(magic) && memcmp(file.data, magic, strlen(magic)) == 0;
}

static bool open_elf(struct symbols *symbols, const char *path, enum symbols_reach reach,
                     struct error *err)
{
    symbols->elf = &symbols->given_elf;
    if (!elf_file_open(symbols->elf, path, err))
        return false;
    if (elf_file_section(symbols->elf, ".debug_info") ||
        elf_file_section(symbols->elf, LINKS_SECTION))
        return true;

    if (reach == SYMBOLS_ANYWHERE &&
        symbol_file_open(&symbols->repaired, &(struct symbol_search){path}, err) &&
        elf_file_section(&symbols->repaired.file, LINKS_SECTION)) {
        symbols->elf = &symbols->repaired.file;
        return true;
    }
    bool ok = image_open(&symbols->beside, path, err);
    symbols->elf = symbols->beside.debug;
    return ok;
}

static bool open_assembly(struct symbols *symbols, const char *path, struct error *err)
{
    struct pe pe;
    if (!pe_open(&pe, symbols->given.bytes, err))
        return fail(err, ERR_UNSUPPORTED, "%s: is not a .NET assembly; give its PDB", path);
    return pdb_open(&symbols->portable, &pe, path, &symbols->arena, err) &&
           (symbols->portable.path ||
            fail(err, ERR_IO, "%s: has no portable PDB in it or beside it; give its PDB", path));
}

bool symbols_open(struct symbols *symbols, const char *path, enum symbols_reach reach,
                  struct error *err)
{
    *symbols = (struct symbols){0};
    if (!mapping_open(&symbols->given, path, err))
        return false;
    if (starts_with(symbols, ELFMAG))
        return open_elf(symbols, path, reach, err);
    if (msf_recognise(symbols->given.bytes)) {
        symbols->kind = SYMBOLS_WINDOWS_PDB;
        return windows_pdb_open(&symbols->windows, symbols->given.bytes, path, err);
    }
    symbols->kind = SYMBOLS_PORTABLE_PDB;
    if (starts_with(symbols, "BSJB"))
        return pdb_open_alone(&symbols->portable, symbols->given.bytes, path, &symbols->arena, err);
    if (starts_with(symbols, "MZ"))
        return open_assembly(symbols, path, err);
    return fail(err, ERR_UNSUPPORTED, "%s: is not an ELF file, a PDB or a .NET assembly", path);
}

void symbols_close(struct symbols *symbols)
{
    pdb_close(&symbols->portable);
    windows_pdb_close(&symbols->windows);
    image_close(&symbols->beside);
    symbol_file_close(&symbols->repaired);
    elf_file_close(&symbols->given_elf);
    arena_deinit(&symbols->arena);
    mapping_close(&symbols->given);
}

bool symbols_sources(struct symbols *symbols, struct sources *out, struct error *err)
{
    if (symbols->kind == SYMBOLS_ELF)
        return source_sections_read(symbols->elf, out, err) || fail_in(err, symbols->elf->path);
    if (symbols->kind == SYMBOLS_WINDOWS_PDB)
        return windows_pdb_map(&symbols->windows, &out->map, err) &&
               windows_pdb_sources(&symbols->windows, out, err);
    struct pdb *pdb = &symbols->portable;
    return portable_pdb_sources(pdb, out, err) &&
           (!pdb->ecma.damaged ||
            fail(err, ERR_MALFORMED, "%s: its debug data is damaged", pdb->path));
}
