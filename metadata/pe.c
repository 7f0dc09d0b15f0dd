#include "metadata/pe.h"

enum {
    DOS_MAGIC = 0x5a4d, /* "MZ" */
    DOS_LFANEW_OFF = 0x3c,
    PE_MAGIC = 0x4550, /* "PE\0\0" */
    PE32_MAGIC = 0x10b,
    PE32_DIRECTORIES_OFF = 96,
    PE32_PLUS_DIRECTORIES_OFF = 112,
    SECTION_HEADER_SIZE = 40,
    SECTION_NAME_SIZE = 8,
    IMAGE_DIRECTORY_ENTRY_DEBUG = 6,
    IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR = 14,
    CLI_METADATA_OFF = 8,

    IMAGE_DEBUG_TYPE_CODEVIEW = 2,
    IMAGE_DEBUG_TYPE_EMBEDDED_PORTABLE_PDB = 17,
    IMAGE_DEBUG_TYPE_PDB_CHECKSUM = 19,
    PORTABLE_CODEVIEW_VERSION = 0x504d,
    CODEVIEW_MAGIC = 0x53445352, /* "RSDS" */
    EMBEDDED_MAGIC = 0x4244504d, /* "MPDB" */
    GUID_SIZE = 16,

    CorILMethod_FormatMask = 3,
    CorILMethod_TinyFormat = 2,
    CorILMethod_FatFormat = 3,
    CorILMethod_MoreSects = 8,
    CorILMethod_Sect_EHTable = 1,
    CorILMethod_Sect_FatFormat = 0x40,
    FAT_HEADER_SIZE = 12,
    DATA_HEADER_SIZE = 4, /* of a section after a method's code, which is aligned to this too */
};

struct section {
    struct bytes name;
    uint32_t rva;
    struct bytes contents;
};

static bool next_section(const struct pe *pe, struct cursor *table, struct section *out)
{
    struct cursor header = cursor_sub(table, SECTION_HEADER_SIZE);
    out->name = cursor_bytes(&header, SECTION_NAME_SIZE);
    uint32_t virtual_size = cursor_u32(&header);
    out->rva = cursor_u32(&header);
    uint32_t file_size = cursor_u32(&header);
    struct cursor contents = cursor_at(pe->file, cursor_u32(&header));
    out->contents = cursor_bytes(&contents, virtual_size < file_size ? virtual_size : file_size);
    return out->name.data && !header.failed;
}

/* From `rva` to the end of its section. Failed if no section holds it. */
static struct cursor cursor_at_rva(const struct pe *pe, uint32_t rva)
{
    struct cursor table = cursor_at(pe->section_table, 0);
    for (struct section section; next_section(pe, &table, &section);)
        if (rva >= section.rva && rva - section.rva < section.contents.size)
            return cursor_at(section.contents, rva - section.rva);
    return (struct cursor){.failed = true};
}

/* What the address and size at `pos` of `header` point to; empty if nothing. */
static struct bytes directory(const struct pe *pe, struct bytes header, size_t pos)
{
    struct cursor entry = cursor_at(header, pos);
    struct cursor contents = cursor_at_rva(pe, cursor_u32(&entry));
    return cursor_bytes(&contents, cursor_u32(&entry));
}

bool pe_open(struct pe *pe, struct bytes file, struct error *err)
{
    *pe = (struct pe){.file = file};
    struct cursor dos = cursor_at(file, 0), lfanew = cursor_at(file, DOS_LFANEW_OFF);
    struct cursor c = cursor_at(file, cursor_u32(&lfanew));
    if (cursor_u16(&dos) != DOS_MAGIC || cursor_u32(&c) != PE_MAGIC)
        return fail(err, ERR_MALFORMED, "is not a PE file");

    cursor_u16(&c); /* machine */
    size_t section_count = cursor_u16(&c);
    cursor_take(&c, 12); /* time stamp and symbol table */
    size_t optional_size = cursor_u16(&c);
    cursor_u16(&c); /* characteristics */
    struct bytes optional = cursor_bytes(&c, optional_size);
    pe->section_table = cursor_bytes(&c, section_count * SECTION_HEADER_SIZE);
    if (c.failed)
        return fail(err, ERR_MALFORMED, "is cut short inside its PE headers");

    c = cursor_at(optional, 0);
    size_t first = cursor_u16(&c) == PE32_MAGIC ? PE32_DIRECTORIES_OFF : PE32_PLUS_DIRECTORIES_OFF;
    const size_t stride = 8;
    struct bytes cli =
        directory(pe, optional, first + stride * IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR);
    pe->debug_directory = directory(pe, optional, first + stride * IMAGE_DIRECTORY_ENTRY_DEBUG);
    pe->metadata = directory(pe, cli, CLI_METADATA_OFF);
    return pe->metadata.size ||
           fail(err, ERR_MALFORMED, "has no .NET metadata: it is cut short, or not an assembly");
}

struct bytes pe_section(const struct pe *pe, const char *name)
{
    struct cursor table = cursor_at(pe->section_table, 0);
    for (struct section section; next_section(pe, &table, &section);)
        if (strncmp((const char *)section.name.data, name, SECTION_NAME_SIZE) == 0)
            return section.contents;
    return (struct bytes){0};
}

bool pe_method_body(const struct pe *pe, uint32_t rva, struct bytes *out)
{
    struct cursor c = cursor_at_rva(pe, rva);
    uint8_t first = cursor_u8(&c);
    uint32_t size = first >> 2;
    if ((first & CorILMethod_FormatMask) == CorILMethod_FatFormat) {
        cursor_take(&c, 3); /* more flags, and the depth of the stack */
        size = cursor_u32(&c);
        cursor_u32(&c); /* the signature of the locals */
    } else if ((first & CorILMethod_FormatMask) != CorILMethod_TinyFormat) {
        return false;
    }
    *out = cursor_bytes(&c, size);
    return !c.failed;
}

uint32_t pe_method_locals(const struct pe *pe, uint32_t rva)
{
    struct cursor c = cursor_at_rva(pe, rva);
    if ((cursor_u32(&c) & CorILMethod_FormatMask) != CorILMethod_FatFormat)
        return 0;
    cursor_u32(&c); /* the size of the code */
    return cursor_u32(&c);
}

/* ECMA-335, partition II, section 25.4.5. */
struct il_clauses pe_method_clauses(const struct pe *pe, uint32_t rva)
{
    enum { HAS_SECTIONS = CorILMethod_FatFormat | CorILMethod_MoreSects };
    struct cursor c = cursor_at_rva(pe, rva);
    if ((cursor_u32(&c) & HAS_SECTIONS) != HAS_SECTIONS)
        return (struct il_clauses){0};
    uint32_t end = rva + FAT_HEADER_SIZE + cursor_u32(&c);
    c = cursor_at_rva(pe, end + -end % DATA_HEADER_SIZE);
    uint32_t header = cursor_u32(&c);
    bool is_fat = header & CorILMethod_Sect_FatFormat;
    uint32_t size = is_fat ? header >> 8 : (uint8_t)(header >> 8);
    if (!(header & CorILMethod_Sect_EHTable) || size < DATA_HEADER_SIZE)
        return (struct il_clauses){0};
    return (struct il_clauses){cursor_sub(&c, size - DATA_HEADER_SIZE), is_fat};
}

/* A PDB's id is the entry's GUID followed by its time stamp. */
static bool read_codeview(struct cursor *data, uint32_t stamp, struct pe_pdb *out)
{
    uint32_t magic = cursor_u32(data);
    const uint8_t *guid = cursor_take(data, GUID_SIZE);
    if (magic != CODEVIEW_MAGIC || !guid)
        return false;
    cursor_u32(data); /* age */
    out->path = cursor_string(data);
    memcpy(out->id, guid, GUID_SIZE);
    memcpy(out->id + GUID_SIZE, &stamp, sizeof stamp);
    return !data->failed;
}

static bool read_embedded(struct cursor *data, struct pe_pdb *out)
{
    uint32_t magic = cursor_u32(data);
    out->inflated_size = cursor_u32(data);
    out->deflated = cursor_bytes(data, cursor_left(data));
    return magic == EMBEDDED_MAGIC && !data->failed;
}

bool pe_find_pdb(const struct pe *pe, struct pe_pdb *out, struct error *err)
{
    *out = (struct pe_pdb){0};
    for (struct cursor c = cursor_at(pe->debug_directory, 0); cursor_left(&c);) {
        cursor_u32(&c); /* characteristics */
        uint32_t stamp = cursor_u32(&c);
        cursor_u16(&c); /* major version */
        uint16_t minor_version = cursor_u16(&c);
        uint32_t type = cursor_u32(&c);
        uint32_t size = cursor_u32(&c);
        cursor_u32(&c); /* the data's address */
        struct cursor rest = cursor_at(pe->file, cursor_u32(&c));
        struct cursor data = cursor_sub(&rest, size);

        bool ok = !c.failed;
        if (type == IMAGE_DEBUG_TYPE_CODEVIEW && minor_version == PORTABLE_CODEVIEW_VERSION)
            ok = ok && read_codeview(&data, stamp, out);
        else if (type == IMAGE_DEBUG_TYPE_EMBEDDED_PORTABLE_PDB)
            ok = ok && read_embedded(&data, out);
        else if (type == IMAGE_DEBUG_TYPE_PDB_CHECKSUM && !strcmp(cursor_string(&data), "SHA256"))
            out->sha256 = cursor_bytes(&data, cursor_left(&data));
        if (!ok)
            return fail(err, ERR_MALFORMED, "its debug directory is damaged");
    }
    return true;
}
