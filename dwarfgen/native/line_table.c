/* The format is in DWARF 5, section 6.2.4; versions 2 to 4 differ in how they list files. */
#include "dwarfgen/native/line_table.h"

struct copier {
    struct tree *tree;
    struct native_unit *unit;
    struct buffer *out;
    struct arena *arena;
    struct sources *files;
    struct native_counts *counts;
    struct line_table *table;

    unsigned version;
    struct bytes operand_counts; /* of the standard opcodes, from 1 */
    VEC(const char *) directories;
};

struct entry {
    const char *name;
    uint64_t directory;
    struct bytes md5;
};

static void copy_since(struct copier *copier, const struct cursor *c, size_t start)
{
    buffer_add(copier->out, c->data + start, c->pos - start);
}

static struct bytes read_format(struct cursor *c)
{
    unsigned count = cursor_u8(c);
    size_t start = c->pos;
    for (unsigned i = 0; i < count * 2; i++)
        cursor_uleb(c);
    return (struct bytes){c->data + start, c->pos - start};
}

static struct entry read_entry(const struct copier *copier, struct cursor *c, struct bytes format)
{
    struct entry entry = {"", 0};
    c->failed |= !format.size;
    for (struct cursor fields = cursor_at(format, 0); cursor_left(&fields);) {
        uint64_t content = cursor_uleb(&fields), form = cursor_uleb(&fields), number = 0;
        const char *text = "";
        struct bytes block = {0};
        if (form == DW_FORM_string) {
            text = cursor_string(c);
        } else if (form == DW_FORM_line_strp) {
            const struct elf_file *file = copier->tree->input.image->debug;
            struct cursor name = cursor_at(elf_file_data(file, ".debug_line_str"), cursor_u32(c));
            text = cursor_string(&name);
        } else if (form == DW_FORM_udata) {
            number = cursor_uleb(c);
        } else if (form == DW_FORM_data1 || form == DW_FORM_data2) {
            number = cursor_uint(c, form == DW_FORM_data1 ? 1 : 2);
        } else {
            block = cursor_bytes(c, form == DW_FORM_data16 ? 16 : UINT64_MAX);
        }
        if (content == DW_LNCT_path)
            entry.name = text;
        else if (content == DW_LNCT_directory_index)
            entry.directory = number;
        else if (content == DW_LNCT_MD5)
            entry.md5 = block;
    }
    return entry;
}

static const char *absolute(const struct copier *copier, const char *directory, const char *path)
{
    return *path == '/' ? path : arena_printf(copier->arena, "%s/%s", directory, path);
}

/* Before version 5 a list has no count, and ends at an empty name. */
static bool has_more(const struct copier *copier, struct cursor *c, uint64_t *left)
{
    if (copier->version >= 5)
        return !c->failed && (*left)-- > 0;
    if (cursor_left(c) && c->data[c->pos])
        return true;
    cursor_u8(c);
    return false;
}

static void copy_directories(struct copier *copier, struct cursor *c)
{
    static const uint8_t old_format[] = {DW_LNCT_path, DW_FORM_string};
    size_t start = c->pos;
    struct bytes format = {old_format, sizeof old_format};
    uint64_t left = 0;
    if (copier->version >= 5) {
        format = read_format(c);
        left = cursor_uleb(c);
    } else {
        Dwarf_Attribute attribute;
        const char *home =
            dwarf_formstring(dwarf_attr(&copier->unit->root, DW_AT_comp_dir, &attribute));
        vec_push(&copier->directories, home ? home : "");
    }
    while (has_more(copier, c, &left)) {
        const char *name = read_entry(copier, c, format).name;
        if (copier->directories.count)
            name = absolute(copier, copier->directories.items[0], name);
        vec_push(&copier->directories, name);
    }
    copy_since(copier, c, start);
}

/* Assembly code names some of the same headers, but without their checksums. */
static void note_file(struct sources *files, const char *path, struct bytes md5)
{
    struct source *file = sources_find(files, path);
    if (!file)
        file = sources_add(files, (struct source){arena_strdup(&files->arena, path)});
    if (!file->checksum.kind)
        file->checksum = checksum_make(CHECKSUM_MD5, md5);
}

static void copy_files(struct copier *copier, struct cursor *c)
{
    static const uint8_t old_format[] = {
        DW_LNCT_path,  DW_FORM_string, DW_LNCT_directory_index, DW_FORM_udata, DW_LNCT_timestamp,
        DW_FORM_udata, DW_LNCT_size,   DW_FORM_udata,
    };
    struct bytes format = {old_format, sizeof old_format};
    struct strmap seen = {0}; /* paths, to their new number plus one */
    struct buffer entries = {0};
    VEC(uint32_t) numbers = {0};
    uint64_t left = 0;
    size_t start = c->pos, first = copier->version >= 5 ? 0 : 1;
    if (copier->version >= 5) {
        format = read_format(c);
        copy_since(copier, c, start);
        left = cursor_uleb(c);
    } else {
        vec_push(&numbers, 0);
    }

    while (has_more(copier, c, &left)) {
        start = c->pos;
        struct entry file = read_entry(copier, c, format);
        if (file.directory >= copier->directories.count) {
            c->failed = true;
            break;
        }
        const char *path = absolute(copier, copier->directories.items[file.directory], file.name);
        union map_value *slot = strmap_slot(&seen, path, strlen(path));
        if (slot->number) {
            copier->counts->repeated_files++;
        } else {
            slot->number = first + seen.count;
            note_file(copier->files, path, file.md5);
            buffer_add(&entries, c->data + start, c->pos - start);
        }
        vec_push(&numbers, (uint32_t)slot->number - 1);
    }

    if (copier->version >= 5)
        buffer_uleb(copier->out, seen.count);
    else
        buffer_u8(&entries, 0);
    buffer_add(copier->out, entries.data, entries.size);
    copier->table->files =
        arena_copy(copier->arena, numbers.items, numbers.count, sizeof(uint32_t));
    copier->table->file_count = numbers.count;
    strmap_deinit(&seen);
    buffer_deinit(&entries);
    vec_deinit(&numbers);
}

static void set_file(struct copier *copier, uint64_t old_number)
{
    buffer_u8(copier->out, DW_LNS_set_file);
    buffer_uleb(copier->out, line_table_file(copier->table, old_number));
}

/* Copies one sequence, and returns the address at which it starts. */
static uint64_t copy_sequence(struct copier *copier, struct cursor *c)
{
    uint64_t vaddr = 0;
    if (copier->table->file_count > 1) /* a sequence starts in what was file 1 */
        set_file(copier, 1);
    for (bool ended = false; !ended && !c->failed;) {
        size_t start = c->pos;
        uint8_t op = cursor_u8(c);
        if (op == DW_LNS_set_file) {
            set_file(copier, cursor_uleb(c));
            continue;
        }
        if (op == 0) {
            struct cursor extended = cursor_sub(c, cursor_uleb(c));
            op = cursor_u8(&extended);
            ended = op == DW_LNE_end_sequence;
            if (op == DW_LNE_set_address && !vaddr)
                vaddr = cursor_u64(&extended);
        } else if (op == DW_LNS_fixed_advance_pc) {
            cursor_u16(c);
        } else if (op <= copier->operand_counts.size) {
            for (unsigned i = 0; i < copier->operand_counts.data[op - 1]; i++)
                cursor_uleb(c);
        }
        copy_since(copier, c, start);
    }
    return vaddr;
}

static bool copy_header(struct copier *copier, struct cursor *c)
{
    size_t start = c->pos;
    copier->version = cursor_u16(c);
    cursor_take(c, copier->version >= 5 ? 2 : 0); /* the sizes of an address and a segment */
    copy_since(copier, c, start);

    struct cursor header = cursor_sub(c, cursor_u32(c));
    size_t length_pos = record_begin(copier->out);
    start = header.pos;
    cursor_take(&header, copier->version >= 4 ? 5 : 4); /* up to opcode_base */
    copier->operand_counts = cursor_bytes(&header, cursor_u8(&header) - (uint64_t)1);
    copy_since(copier, &header, start);
    copy_directories(copier, &header);
    copy_files(copier, &header);
    record_end(copier->out, length_pos);
    return !header.failed && copier->version >= 2 && copier->version <= 5;
}

bool line_table_carry(struct tree *tree, struct native_unit *unit, uint64_t offset,
                      struct buffer *output, struct arena *arena, struct sources *files,
                      struct native_counts *counts, struct line_table *out)
{
    struct copier copier = {tree, unit, output, arena, files, counts, .table = out};
    struct cursor section =
        cursor_at(elf_file_data(tree->input.image->debug, ".debug_line"), offset);
    struct cursor c = cursor_sub(&section, cursor_u32(&section));
    if (c.failed)
        return false;
    out->offset = record_begin(output);

    bool ok = copy_header(&copier, &c);
    while (ok && cursor_left(&c)) {
        size_t start = output->size;
        uint64_t vaddr = copy_sequence(&copier, &c);
        if (!tree_claim(tree, unit->owner, (struct span){vaddr, vaddr + 1})) {
            output->size = start;
            counts->dead_sequences++;
        }
    }
    record_end(output, out->offset);
    vec_deinit(&copier.directories);
    return ok && !c.failed;
}
