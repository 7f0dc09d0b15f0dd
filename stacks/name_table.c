#include "stacks/name_table.h"

#include "stacks/table_parts.h"

_Static_assert((int)PART_COUNT <= (int)NAME_TABLE_PART_LIMIT, "the parts must fit");

static const char *open_section(struct bytes section, const char *magic, struct bytes *parts,
                                size_t known_count)
{
    struct cursor c = cursor_at(section, 0);
    const uint8_t *found = cursor_take(&c, 4);
    if (!found || memcmp(found, magic, 4) != 0)
        return "its name table is damaged";
    if (cursor_u16(&c) != TABLE_VERSION)
        return "its name table was written by a newer aotsym";
    size_t count = cursor_u16(&c);
    struct cursor sizes = cursor_sub(&c, count * 4);
    for (size_t i = 0; i < count && i < known_count; i++)
        parts[i] = cursor_bytes(&c, cursor_u32(&sizes));
    return c.failed ? "its name table is cut off" : NULL;
}

const char *name_table_open(struct name_table *table, struct bytes names, struct bytes lines)
{
    *table = (struct name_table){0};
    const char *problem = open_section(names, NAMES_MAGIC, table->parts, PART_LINES);
    if (!problem && lines.size)
        problem =
            open_section(lines, LINES_MAGIC, table->parts + PART_LINES, PART_COUNT - PART_LINES);
    if (table->parts[PART_ALL_INLINING].size)
        memcpy(table->parts + PART_INLINING, table->parts + PART_ALL_INLINING,
               INLINING_PART_COUNT * sizeof *table->parts);
    if (problem)
        *table = (struct name_table){0};
    return problem;
}

static struct bytes inlining_part(const struct name_table *table, enum inlining_part part)
{
    return table->parts[PART_INLINING + part];
}

/* Turns the entry before into entry `i` of the block. */
static bool next_code(struct table_block *block, uint32_t i, struct named_code *code)
{
    if (i == 0)
        *code = (struct named_code){.end = block->vaddr};
    uint64_t head = cursor_uleb(&block->c);
    code->index = block->first + i;
    code->kind = head & CODE_KIND_MASK;
    code->is_plumbing = head & CODE_IS_PLUMBING;
    code->start = code->end + (head >> CODE_FLAG_BITS);
    code->end = code->start + cursor_uleb(&block->c);
    if (head & CODE_HAS_ASSEMBLY)
        code->assembly = (uint32_t)cursor_uleb(&block->c);
    if (code->kind != CODE_HANDLER && code->kind != CODE_FILTER)
        code->method_start = code->start;
    else if (i == 0)
        code->method_start = code->start - cursor_uleb(&block->c);
    return !block->c.failed;
}

bool name_table_find_code(const struct name_table *table, uint64_t vaddr, struct named_code *out)
{
    struct table_block block = block_at(table->parts[PART_CODE], vaddr);
    for (uint32_t i = 0; i < block.count && next_code(&block, i, out); i++)
        if (vaddr < out->end)
            return vaddr >= out->start;
    return false;
}

uint32_t name_table_code_count(const struct name_table *table)
{
    return sequence_length(table->parts[PART_CODE]);
}

bool name_table_code(const struct name_table *table, uint32_t index, struct named_code *out)
{
    struct table_block block = block_holding(table->parts[PART_CODE], index);
    for (uint32_t i = 0; i < block.count && next_code(&block, i, out); i++)
        if (out->index == index)
            return true;
    return false;
}

/* A name is the one before it, with a stretch replaced by words. */
static bool next_name(struct cursor *c, struct bytes words, char *name, size_t *length)
{
    uint64_t head = cursor_uleb(c);
    uint64_t kept = head & 1 ? cursor_uleb(c) : 0, dropped = cursor_uleb(c);
    if (kept > *length || dropped > *length - kept)
        return false;
    char *tail = name + NAME_SIZE_LIMIT - 1 - kept, *next = name + *length - kept - dropped;
    if (kept)
        memmove(tail, name + *length - kept, kept);
    for (uint64_t left = head >> 1; left; left--) {
        struct bytes word = list_item(words, cursor_uleb(c));
        if (!word.size || word.size > (size_t)(tail - next))
            return false;
        next = mempcpy(next, word.data, word.size);
    }
    if (kept)
        memmove(next, tail, kept);
    *length = (size_t)(next - name) + kept;
    return !c->failed;
}

static size_t read_name(struct bytes names, struct bytes words, uint32_t index, char *out)
{
    struct table_block block = block_holding(names, index);
    size_t length = 0;
    bool ok = block.count > 0;
    for (uint32_t i = block.first; ok && i <= index; i++)
        ok = next_name(&block.c, words, out, &length);
    length = ok ? strnlen(out, length) : 0;
    out[length] = 0;
    return length;
}

size_t name_table_code_name(const struct name_table *table, uint32_t index,
                            char out[NAME_SIZE_LIMIT])
{
    return read_name(table->parts[PART_CODE_NAMES], table->parts[PART_WORDS], index, out);
}

size_t name_table_inlinee_name(const struct name_table *table, uint32_t inlinee,
                               char out[NAME_SIZE_LIMIT])
{
    return read_name(inlining_part(table, INLINING_NAMES), inlining_part(table, INLINING_WORDS),
                     inlinee, out);
}

size_t name_table_type_name(const struct name_table *table, uint64_t vaddr,
                            char out[NAME_SIZE_LIMIT])
{
    struct table_block block = block_at(table->parts[PART_TYPES], vaddr);
    for (uint32_t i = 0; i < block.count; i++) {
        block.vaddr += cursor_uleb(&block.c);
        if (block.vaddr == vaddr && !block.c.failed)
            return read_name(table->parts[PART_TYPE_NAMES], table->parts[PART_WORDS],
                             block.first + i, out);
    }
    *out = 0;
    return 0;
}

uint32_t name_table_assembly_count(const struct name_table *table)
{
    return (uint32_t)table->parts[PART_OWN_ASSEMBLIES].size;
}

const char *name_table_assembly(const struct name_table *table, uint32_t assembly)
{
    return list_string(table->parts[PART_ASSEMBLIES], (uint64_t)assembly - 1);
}

bool name_table_assembly_is_own(const struct name_table *table, uint32_t assembly)
{
    struct cursor c = cursor_at(table->parts[PART_OWN_ASSEMBLIES], (uint64_t)assembly - 1);
    return cursor_u8(&c);
}

struct line_row {
    uint64_t vaddr, flags, file;
    uint32_t line;
};

static struct line_row row_at(struct bytes lines, uint64_t vaddr)
{
    struct table_block block = block_at(lines, vaddr);
    struct line_row row = {block.vaddr, LINE_IS_NONE};
    for (uint32_t i = 0; i < block.count; i++) {
        uint64_t head = cursor_uleb(&block.c);
        if (head >> LINE_FLAG_BITS > vaddr - row.vaddr)
            break;
        row.vaddr += head >> LINE_FLAG_BITS;
        row.flags = head;
        if (head & LINE_HAS_FILE)
            row.file = cursor_uleb(&block.c);
        if (!(head & LINE_IS_NONE))
            row.line += (uint32_t)cursor_sleb(&block.c);
    }
    return block.c.failed ? (struct line_row){0, LINE_IS_NONE} : row;
}

static bool line_of(const struct name_table *table, struct line_row row, struct source_line *out)
{
    if (row.flags & LINE_IS_NONE)
        return false;
    *out = (struct source_line){list_string(table->parts[PART_FILES], row.file), row.line};
    return true;
}

bool name_table_find_line(const struct name_table *table, uint64_t vaddr, struct source_line *out)
{
    return line_of(table, row_at(table->parts[PART_LINES], vaddr), out);
}

bool name_table_find_inlined_line(const struct name_table *table, uint64_t vaddr,
                                  struct source_line *out)
{
    return line_of(table, row_at(table->parts[PART_INLINED_LINES], vaddr), out);
}

uint64_t name_table_find_call_line(const struct name_table *table, uint64_t vaddr,
                                   struct source_line *out)
{
    struct line_row row = row_at(table->parts[PART_LINES], vaddr);
    if (row.vaddr == vaddr && (row.flags & LINE_FOLLOWS_CALL))
        row = row_at(table->parts[PART_LINES], --vaddr);
    line_of(table, row, out);
    return vaddr;
}

uint32_t name_table_find_copy(const struct name_table *table, uint64_t vaddr)
{
    struct table_block block = block_at(inlining_part(table, INLINING_CODE), vaddr);
    uint32_t copy = 0;
    for (uint32_t i = 0; i < block.count; i++) {
        uint64_t head = cursor_uleb(&block.c);
        if (head >> INLINED_FLAG_BITS > vaddr - block.vaddr)
            break;
        block.vaddr += head >> INLINED_FLAG_BITS;
        copy = head & INLINED_HAS_COPY ? (uint32_t)cursor_uleb(&block.c) : 0;
    }
    return block.c.failed ? 0 : copy;
}

/* Reads an entry of a sequence in which each has `count` numbers, and none leans on another. */
static bool read_entry(struct bytes sequence, uint32_t index, uint64_t *numbers, size_t count)
{
    struct table_block block = block_holding(sequence, index);
    for (uint32_t i = block.first; block.count && i <= index; i++)
        for (size_t j = 0; j < count; j++)
            numbers[j] = cursor_uleb(&block.c);
    return block.count && !block.c.failed;
}

bool name_table_copy(const struct name_table *table, uint32_t number, struct named_copy *out)
{
    enum { INLINEE, DISTANCE_TO_CALLER };
    uint64_t entry[2] = {0};
    if (!read_entry(inlining_part(table, INLINING_COPIES), number - 1, entry, 2) ||
        entry[INLINEE] >= name_table_inlinee_count(table) || entry[DISTANCE_TO_CALLER] >= number)
        return false;
    out->inlinee = (uint32_t)entry[INLINEE];
    out->caller = entry[DISTANCE_TO_CALLER] ? number - (uint32_t)entry[DISTANCE_TO_CALLER] : 0;
    return true;
}

bool name_table_copy_line(const struct name_table *table, uint32_t number, struct source_line *out)
{
    enum { LINE, FILE_INDEX };
    uint64_t entry[2] = {0};
    if (!read_entry(table->parts[PART_COPY_LINES], number - 1, entry, 2) || !(uint32_t)entry[LINE])
        return false;
    *out = (struct source_line){list_string(table->parts[PART_FILES], entry[FILE_INDEX]),
                                (uint32_t)entry[LINE]};
    return true;
}

uint32_t name_table_inlinee_count(const struct name_table *table)
{
    return sequence_length(inlining_part(table, INLINING_METHODS));
}

struct named_inlinee name_table_inlinee(const struct name_table *table, uint32_t index)
{
    uint64_t entry = 0;
    read_entry(inlining_part(table, INLINING_METHODS), index, &entry, 1);
    return (struct named_inlinee){(uint32_t)(entry >> INLINEE_FLAG_BITS),
                                  entry & INLINEE_IS_PLUMBING};
}

uint32_t name_table_fact(const struct name_table *table, enum runtime_fact fact)
{
    return u32_at(table->parts[PART_FACTS], fact);
}

bool name_table_find_rules(const struct name_table *table, uint64_t vaddr, struct frame_rules *out)
{
    struct table_block block = block_at(table->parts[PART_FRAMES], vaddr);
    out->end = block.vaddr;
    for (uint32_t i = 0; i < block.count; i++) {
        uint64_t head = cursor_uleb(&block.c);
        out->caller = head & FRAME_ROLE_MASK;
        out->start = out->end + (head >> FRAME_FLAG_BITS);
        out->end = out->start + cursor_uleb(&block.c);
        uint64_t rules = cursor_uleb(&block.c);
        if (vaddr < out->end) {
            out->instructions = list_item(table->parts[PART_FRAME_RULES], rules);
            return vaddr >= out->start && !block.c.failed;
        }
    }
    return false;
}
