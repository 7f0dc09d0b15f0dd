#include "image/rewrite.h"

#include <assert.h>
#include <libdeflate.h>
#include <zlib.h>

#include "base/parallel.h"
#include "base/text.h"

/* The fastest. Debug sections repeat themselves so much that higher levels gain little. */
enum { COMPRESSION_LEVEL = 1 };

struct planned {
    const char *name;
    Elf64_Shdr header;
    struct bytes contents;
    struct buffer owned; /* the contents, when they were made here */
    bool is_moved, compress, is_streamed;
};

struct writer {
    const struct elf_file *source;
    struct rewrite *rewrite;
    struct error *err;
    VEC(struct planned) sections;
    uint32_t *new_index; /* by old index */
    bool has_written;
};

uint32_t crc_steering_bytes(uint32_t current, uint32_t wanted)
{
    /* Appending four bytes XORs them into the register and shifts it 32 times. Undo the shifts. */
    uint32_t state = ~wanted;
    for (int i = 0; i < 32; i++)
        state = state & 0x80000000 ? (state ^ 0xedb88320) << 1 | 1 : state << 1;
    return state ^ ~current;
}

static const struct section_change *change_for(const struct rewrite *rewrite, const char *name)
{
    vec_each (change, &rewrite->changes)
        if (text_equal(change->name, name))
            return change;
    return NULL;
}

static bool is_removal(const struct section_change *change)
{
    return !change->contents.size && !change->is_streamed;
}

static void apply_change(struct planned *section, const struct section_change *change)
{
    section->contents = change->contents;
    section->compress = change->compress;
    section->is_streamed = change->is_streamed;
    section->header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    section->header.sh_info = change->info ? change->info : section->header.sh_info;
    if (section->header.sh_type == SHT_PROGBITS)
        section->header.sh_addralign = 1;
}

static void plan_sections(struct writer *w)
{
    const struct rewrite *rewrite = w->rewrite;
    const struct elf_file *source = w->source;
    size_t last_loaded = 0;
    for (size_t i = 0; i < source->sections.count; i++)
        if (source->sections.items[i].header.sh_flags & SHF_ALLOC)
            last_loaded = i;

    for (size_t i = 0; i < source->sections.count; i++) {
        const struct section *old = &source->sections.items[i];
        struct planned section = {old->name, old->header, old->stored,
                                  .is_moved = i > 0 && !(old->header.sh_flags & SHF_ALLOC)};
        const struct section_change *change =
            section.is_moved ? change_for(rewrite, old->name) : NULL;
        if (change)
            apply_change(&section, change);
        if (change && is_removal(change) && i > last_loaded)
            continue; /* before that it stays, empty, because loaded data numbers the sections */
        w->new_index[i] = (uint32_t)w->sections.count;
        vec_push(&w->sections, section);
    }
    vec_each (change, &rewrite->changes) {
        struct planned section = {change->name, {.sh_type = SHT_PROGBITS}, .is_moved = true};
        apply_change(&section, change);
        if (!is_removal(change) && !elf_file_section(source, change->name))
            vec_push(&w->sections, section);
    }
}

static uint32_t renumbered(const struct writer *w, uint32_t index)
{
    return index < w->source->sections.count ? w->new_index[index] : index;
}

/* Some linkers write a symbol for each section. That of a dropped one is blanked. */
static void renumber_symbols(const struct writer *w, struct planned *table)
{
    for (size_t pos = 0; pos + sizeof(Elf64_Sym) <= table->contents.size;
         pos += sizeof(Elf64_Sym)) {
        Elf64_Sym symbol;
        memcpy(&symbol, table->contents.data + pos, sizeof symbol);
        uint32_t index = renumbered(w, symbol.st_shndx);
        if (index == symbol.st_shndx)
            continue;
        if (!table->owned.size) {
            buffer_add(&table->owned, table->contents.data, table->contents.size);
            table->contents = buffer_bytes(&table->owned);
        }
        symbol.st_shndx = (Elf64_Section)index;
        if (!index)
            symbol = (Elf64_Sym){.st_shndx = SHN_ABS};
        memcpy(table->owned.data + pos, &symbol, sizeof symbol);
    }
}

static void link_sections(struct writer *w)
{
    struct buffer names = {0};
    vec_each (section, &w->sections) {
        section->header.sh_name = (uint32_t)names.size;
        buffer_string(&names, section->name);
        section->header.sh_link = renumbered(w, section->header.sh_link);
        if (section->header.sh_type == SHT_SYMTAB)
            renumber_symbols(w, section);
    }
    assert(w->sections.items);
    struct planned *table = &w->sections.items[renumbered(w, w->source->header.e_shstrndx)];
    buffer_deinit(&table->owned);
    table->owned = names;
    table->contents = buffer_bytes(&table->owned);
}

static void compress_section(struct planned *section)
{
    struct bytes plain = section->contents;
    if (!plain.size)
        return;
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    if (!deflater)
        memory_exhausted();
    Elf64_Chdr header = {.ch_type = ELFCOMPRESS_ZLIB, .ch_size = plain.size, .ch_addralign = 1};
    struct buffer *out = &section->owned;
    buffer_add(out, &header, sizeof header);
    buffer_reserve(out, plain.size);
    size_t size = libdeflate_zlib_compress(deflater, plain.data, plain.size, out->data + out->size,
                                           plain.size);
    libdeflate_free_compressor(deflater);
    if (!size) /* it would grow */
        return;
    out->size += size;
    section->contents = buffer_bytes(&section->owned);
    section->header.sh_flags |= SHF_COMPRESSED;
    section->header.sh_addralign = 8;
}

static uint64_t at_least(uint64_t size, uint64_t offset, uint64_t length)
{
    return length && offset + length > size ? offset + length : size;
}

/* The size of the start of the file, which is copied as it is. */
static uint64_t find_fixed_size(const struct elf_file *source)
{
    const Elf64_Ehdr *header = &source->header;
    uint64_t size = at_least(sizeof *header, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr));
    for (size_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        memcpy(&segment, source->mapping.bytes.data + header->e_phoff + i * sizeof segment,
               sizeof segment);
        size = at_least(size, segment.p_offset, segment.p_filesz);
    }
    vec_each (section, &source->sections)
        if (section->header.sh_flags & SHF_ALLOC)
            size = at_least(size, section->header.sh_offset, section->stored.size);
    return size < source->mapping.bytes.size ? size : source->mapping.bytes.size;
}

bool rewrite_stream(struct rewrite *rewrite, struct bytes bytes, struct error *err)
{
    enum { CHUNK = 1 << 20 }; /* so that what is copied from the source need not stay in memory */
    for (struct cursor c = cursor_at(bytes, 0); cursor_left(&c);) {
        struct bytes chunk = cursor_bytes(&c, cursor_left(&c) < CHUNK ? cursor_left(&c) : CHUNK);
        rewrite->body_crc = libdeflate_crc32(rewrite->body_crc, chunk.data, chunk.size);
        rewrite->size += chunk.size;
        if (!staged_write(&rewrite->file, chunk, err))
            return false;
        mapping_evict(&rewrite->source->mapping, chunk);
    }
    return true;
}

bool rewrite_open(struct rewrite *rewrite, const char *path, struct error *err)
{
    const struct mapping *source = &rewrite->source->mapping;
    struct cursor fixed =
        cursor_at((struct bytes){source->bytes.data, find_fixed_size(rewrite->source)}, 0);
    rewrite->size = sizeof(Elf64_Ehdr);
    return staged_open(&rewrite->file, path, source->mode, err) &&
           staged_write(&rewrite->file, cursor_bytes(&fixed, sizeof(Elf64_Ehdr)), err) &&
           rewrite_stream(rewrite, cursor_bytes(&fixed, cursor_left(&fixed)), err);
}

static bool write_padding(struct rewrite *rewrite, struct error *err)
{
    static const uint8_t zeroes[8];
    return rewrite_stream(rewrite, (struct bytes){zeroes, -rewrite->size % sizeof zeroes}, err);
}

/* Those that are to be compressed, or the others. */
static bool write_sections(struct writer *w, bool compress)
{
    struct rewrite *rewrite = w->rewrite;
    uint64_t stream_off = find_fixed_size(w->source), stream_size = rewrite->size - stream_off;
    vec_each (section, &w->sections) {
        if (!section->is_moved || section->compress != compress)
            continue;
        if (!write_padding(rewrite, w->err))
            return false;
        section->header.sh_offset = section->is_streamed ? stream_off : rewrite->size;
        if (section->header.sh_type != SHT_NOBITS)
            section->header.sh_size = section->is_streamed ? stream_size : section->contents.size;
        if (!rewrite_stream(rewrite, section->contents, w->err))
            return false;
    }
    return write_padding(rewrite, w->err);
}

/* The first task keeps the disk busy while the others compress. */
static void write_or_compress(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct writer *w = context;
    if (task == 0)
        w->has_written = write_sections(w, false);
    else if (w->sections.items[task - 1].compress)
        compress_section(&w->sections.items[task - 1]);
}

static bool write_headers(const struct writer *w, struct error *err)
{
    struct rewrite *rewrite = w->rewrite;
    Elf64_Ehdr header = w->source->header;
    header.e_shoff = rewrite->size;
    header.e_shnum = (Elf64_Half)w->sections.count;
    header.e_shstrndx = (Elf64_Half)renumbered(w, header.e_shstrndx);
    vec_each (section, &w->sections)
        if (!rewrite_stream(
                rewrite, (struct bytes){(uint8_t *)&section->header, sizeof section->header}, err))
            return false;

    uLong crc = crc32_combine(libdeflate_crc32(0, &header, sizeof header), rewrite->body_crc,
                              (z_off_t)(rewrite->size - sizeof header));
    uint32_t steering = crc_steering_bytes((uint32_t)crc, rewrite->crc);
    return staged_write_start(&rewrite->file, (struct bytes){(uint8_t *)&header, sizeof header},
                              err) &&
           (!rewrite->keeps_crc ||
            rewrite_stream(rewrite, (struct bytes){(uint8_t *)&steering, sizeof steering}, err));
}

bool rewrite_commit(struct rewrite *rewrite, struct error *err)
{
    struct writer w = {rewrite->source, rewrite, err};
    w.new_index = memory_zeroed(w.source->sections.count, sizeof *w.new_index);
    plan_sections(&w);
    link_sections(&w);
    parallel_for(1 + w.sections.count, write_or_compress, &w);
    bool ok = w.has_written && write_sections(&w, true) && write_headers(&w, err) &&
              staged_commit(&rewrite->file, err);

    vec_each (section, &w.sections)
        buffer_deinit(&section->owned);
    vec_deinit(&w.sections);
    free(w.new_index);
    return ok;
}

void rewrite_close(struct rewrite *rewrite)
{
    staged_close(&rewrite->file);
    vec_deinit(&rewrite->changes);
}

bool rewrite_save(struct rewrite *rewrite, const char *path, struct error *err)
{
    bool ok = rewrite_open(rewrite, path, err) && rewrite_commit(rewrite, err);
    rewrite_close(rewrite);
    return ok;
}
