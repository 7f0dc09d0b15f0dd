#include "tests/unit/metadata/writer.h"

#include <libdeflate.h>

#include "base/memory.h"
#include "metadata/pe.h"

/* An address is the same as its offset in the file. */
enum { TEXT_RVA = 0x200 };

static void fill(struct buffer *out, uint8_t byte, size_t count)
{
    memset(buffer_extend(out, count), byte, count);
}

static void append(struct buffer *out, struct buffer *part)
{
    buffer_add(out, part->data, part->size);
    buffer_deinit(part);
}

void write_compressed(struct buffer *out, uint32_t value)
{
    if (value < 0x80)
        buffer_u8(out, value);
    else if (value < 0x4000)
        buffer_u16(out, __builtin_bswap16(value | 0x8000));
    else
        buffer_u32(out, __builtin_bswap32(value | 0xc0000000));
}

uint32_t writer_words(struct writer *w, enum ecma_table table, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buffer_u16(&w->tables[table], words[i]);
    return ++w->rows[table];
}

/* Offset 0 of a heap is the empty entry. */
static uint32_t next_offset(struct buffer *heap)
{
    if (!heap->size)
        buffer_u8(heap, 0);
    return (uint32_t)heap->size;
}

uint32_t writer_string(struct writer *w, const char *text)
{
    uint32_t offset = next_offset(&w->strings);
    buffer_string(&w->strings, text);
    return offset;
}

uint32_t writer_blob(struct writer *w, struct bytes blob)
{
    uint32_t offset = next_offset(&w->blobs);
    write_compressed(&w->blobs, (uint32_t)blob.size);
    buffer_add(&w->blobs, blob.data, blob.size);
    return offset;
}

uint32_t writer_body(struct writer *w, struct bytes il)
{
    uint32_t rva = TEXT_RVA + (uint32_t)w->code.size;
    buffer_u32(&w->code, 0x3003); /* a fat header */
    buffer_u64(&w->code, il.size);
    buffer_add(&w->code, il.data, il.size);
    return rva;
}

void writer_start_assembly(struct writer *w, const char *name, uint32_t major_version)
{
    uint32_t name_off = writer_string(w, name);
    fill(&w->guids, MODULE_ID, ECMA_GUID_SIZE);
    writer_row(w, Module, 0, name_off, 1, 0, 0);
    writer_row(w, Assembly, 0, 0, major_version, 0, 0, 0, 0, 0, 0, name_off, 0);
    writer_type(w, "", "<Module>", 0);
}

uint32_t writer_type(struct writer *w, const char *space, const char *name, uint32_t enclosing)
{
    uint32_t row = writer_row(w, TypeDef, 0, 0, writer_string(w, name), writer_string(w, space), 0,
                              w->rows[TABLE_Field] + 1, w->rows[TABLE_MethodDef] + 1);
    if (enclosing)
        writer_row(w, NestedClass, row, enclosing);
    return row;
}

uint32_t writer_method(struct writer *w, const char *name, struct bytes signature, uint32_t rva)
{
    return writer_row(w, MethodDef, rva, 0, 0, 0, writer_string(w, name), writer_blob(w, signature),
                      w->rows[TABLE_Param] + 1);
}

void writer_start_pdb(struct writer *w, uint8_t id)
{
    fill(&w->pdb_stream, id, PDB_ID_SIZE);
    fill(&w->pdb_stream, 0, 12); /* no entry point, and no row counts */
}

static struct buffer table_stream(struct writer *w)
{
    struct buffer out = {0};
    uint64_t present = 0;
    for (unsigned table = 0; table < TABLE_COUNT; table++)
        present |= (uint64_t)(w->rows[table] > 0) << table;
    buffer_u64(&out, 0);
    buffer_u64(&out, present);
    buffer_u64(&out, 0);
    for (unsigned table = 0; table < TABLE_COUNT; table++)
        if (w->rows[table])
            buffer_u32(&out, w->rows[table]);
    for (unsigned table = 0; table < TABLE_COUNT; table++)
        append(&out, &w->tables[table]);
    return out;
}

struct buffer writer_metadata(struct writer *w)
{
    struct {
        const char *name;
        struct buffer contents;
        size_t header_off;
    } streams[] = {
        {"#~", table_stream(w), 0}, {"#Strings", w->strings, 0}, {"#Blob", w->blobs, 0},
        {"#GUID", w->guids, 0},     {"#Pdb", w->pdb_stream, 0},
    };
    size_t count = COUNT_OF(streams) - !w->pdb_stream.size;

    struct buffer out = {0};
    buffer_text(&out, "BSJB");
    fill(&out, 0, 14); /* versions and flags */
    buffer_u16(&out, count);
    for (size_t i = 0; i < count; i++) {
        streams[i].header_off = out.size;
        buffer_u32(&out, 0);
        buffer_u32(&out, streams[i].contents.size);
        buffer_string(&out, streams[i].name);
        buffer_align(&out, 4, 0);
    }
    for (size_t i = 0; i < count; i++) {
        buffer_patch_u32(&out, streams[i].header_off, out.size);
        append(&out, &streams[i].contents);
    }
    *w = (struct writer){0};
    return out;
}

/* Fills in an address and a size for the bytes from `start` to the end. */
static void point_at(struct buffer *file, size_t entry_off, size_t start)
{
    buffer_patch_u32(file, entry_off, start);
    buffer_patch_u32(file, entry_off + 4, file->size - start);
}

static void add_debug_entry(struct buffer *entries, uint8_t id, uint32_t type, size_t start,
                            size_t end)
{
    buffer_u32(entries, 0);
    fill(entries, id, 4);
    buffer_u32(entries, 0x504d0100); /* portable */
    buffer_u32(entries, type);
    buffer_u32(entries, end - start);
    buffer_u32(entries, start);
    buffer_u32(entries, start);
}

static struct buffer add_debug_data(const struct writer *w, struct buffer *file)
{
    struct buffer entries = {0};
    size_t start = file->size;
    if (w->pdb_id) {
        buffer_text(file, "RSDS");
        fill(file, w->pdb_id, ECMA_GUID_SIZE);
        buffer_u32(file, 1);
        buffer_string(file, "/built/elsewhere/app.pdb");
        add_debug_entry(&entries, w->pdb_id, 2, start, file->size);
    }
    if (w->embedded_pdb.size) {
        uint8_t deflated[4096];
        struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(6);
        size_t size = libdeflate_deflate_compress(deflater, w->embedded_pdb.data,
                                                  w->embedded_pdb.size, deflated, sizeof deflated);
        libdeflate_free_compressor(deflater);
        start = file->size;
        buffer_text(file, "MPDB");
        buffer_u32(file, w->embedded_pdb.size);
        buffer_add(file, deflated, size);
        add_debug_entry(&entries, 0, 17, start, file->size);
    }
    return entries;
}

static void describe_section(struct buffer *file, size_t header_off, const char *name, size_t start)
{
    memcpy(file->data + header_off, name, strlen(name) + 1);
    buffer_patch_u32(file, header_off + 8, file->size - start);
    point_at(file, header_off + 12, start);
    buffer_patch_u32(file, header_off + 20, start);
}

struct buffer writer_pe(struct writer *w)
{
    enum {
        PE_OFF = 0x40,
        OPTIONAL_OFF = PE_OFF + 24,
        OPTIONAL_SIZE = 224,
        DEBUG_ENTRY_OFF = OPTIONAL_OFF + 96 + 6 * 8,
        CLI_ENTRY_OFF = OPTIONAL_OFF + 96 + 14 * 8,
        SECTIONS_OFF = OPTIONAL_OFF + OPTIONAL_SIZE,
    };
    struct buffer file = {0};
    buffer_text(&file, "MZ");
    buffer_align(&file, TEXT_RVA, 0);
    buffer_patch_u32(&file, 0x3c, PE_OFF);
    buffer_patch_u32(&file, PE_OFF, 'P' | 'E' << 8);
    buffer_patch_u32(&file, PE_OFF + 6, 2); /* sections */
    buffer_patch_u32(&file, PE_OFF + 20, OPTIONAL_SIZE);
    buffer_patch_u32(&file, OPTIONAL_OFF, 0x10b);
    append(&file, &w->code);

    struct buffer entries = add_debug_data(w, &file);
    size_t start = file.size;
    append(&file, &entries);
    point_at(&file, DEBUG_ENTRY_OFF, start);

    size_t cli = file.size;
    fill(&file, 0, 72);
    point_at(&file, CLI_ENTRY_OFF, cli);
    struct buffer names = w->names, metadata = writer_metadata(w);
    start = file.size;
    append(&file, &metadata);
    point_at(&file, cli + 8, start);
    describe_section(&file, SECTIONS_OFF, ".text", TEXT_RVA);

    start = file.size;
    append(&file, &names);
    describe_section(&file, SECTIONS_OFF + 40, ".names", start);
    return file;
}
