/* lines.c: a unit's line table (DWARF 4, section 6.2), with a sequence for each frame.
 *
 * Code without a line is left out of every sequence. gdb skips a row that says line 0, and would
 * show the line before it. */
#include <dwarf.h>

#include "base/text.h"
#include "dwarfgen/write/unit.h"

enum { LINE_BASE = -3, LINE_RANGE = 10, OPCODE_BASE = 13 };

/* The registers of the line-number machine. */
struct machine {
    uint64_t vaddr;
    uint32_t file, line;
    bool in_sequence;
};

uint32_t unit_file_number(struct unit_writer *u, uint32_t file)
{
    union map_value *slot = intmap_slot(&u->file_numbers, file);
    if (!slot->number) {
        vec_push(&u->files, file);
        slot->number = u->files.count;
    }
    return (uint32_t)slot->number;
}

static void write_header(struct unit_writer *u, struct buffer *b)
{
    static const uint8_t parameters[] = {1, 1, 1, (uint8_t)LINE_BASE, LINE_RANGE, OPCODE_BASE};
    static const uint8_t operand_counts[OPCODE_BASE - 1] = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
    struct strmap directories = {0};
    struct buffer files = {0};
    buffer_u16(b, 4);
    size_t start = record_begin(b);
    buffer_add(b, parameters, sizeof parameters);
    buffer_add(b, operand_counts, sizeof operand_counts);

    vec_each (file, &u->files) {
        const char *path = u->model->files.items[*file], *name = path_file_name(path);
        size_t length = name > path + 1 && *name ? (size_t)(name - path - 1) : 0;
        union map_value *directory = length ? strmap_slot(&directories, path, length) : NULL;
        if (directory && !directory->number) {
            directory->number = directories.count;
            buffer_add(b, path, length);
            buffer_u8(b, 0);
        }
        buffer_string(&files, directory ? name : *path ? path : "?");
        buffer_uleb(&files, directory ? directory->number : 0);
        buffer_u16(&files, 0); /* no time and no size */
    }
    buffer_u8(b, 0);
    buffer_add(b, files.data, files.size);
    buffer_u8(b, 0);
    record_end(b, start);
    strmap_deinit(&directories);
    buffer_deinit(&files);
}

static void advance(struct buffer *b, uint64_t distance)
{
    buffer_u8(b, DW_LNS_advance_pc);
    buffer_uleb(b, distance);
}

static void write_row(struct unit_writer *u, struct buffer *b, struct machine *m,
                      const struct line_row *row)
{
    if (!m->in_sequence) {
        static const uint8_t set_address[] = {0, 9, DW_LNE_set_address};
        buffer_add(b, set_address, sizeof set_address);
        buffer_u64(b, row->vaddr);
        *m = (struct machine){row->vaddr, 1, 1, true};
        u->counts->sequences++;
    }
    uint32_t file = unit_file_number(u, row->file);
    if (file != m->file) {
        buffer_u8(b, DW_LNS_set_file);
        buffer_uleb(b, file);
    }
    if (row->ends_prologue)
        buffer_u8(b, DW_LNS_set_prologue_end);

    int64_t lines = (int64_t)row->line - m->line;
    uint64_t distance = row->vaddr - m->vaddr;
    if (lines < LINE_BASE || lines >= LINE_BASE + LINE_RANGE) {
        buffer_u8(b, DW_LNS_advance_line);
        buffer_sleb(b, lines);
        lines = 0;
    }
    uint64_t special = OPCODE_BASE + (uint64_t)(lines - LINE_BASE);
    if (distance > (UINT8_MAX - special) / LINE_RANGE) {
        advance(b, distance);
        distance = 0;
    }
    buffer_u8(b, special + distance * LINE_RANGE);
    *m = (struct machine){row->vaddr, file, row->line, true};
}

static void end_sequence(struct buffer *b, struct machine *m, uint64_t vaddr)
{
    static const uint8_t end[] = {0, 1, DW_LNE_end_sequence};
    if (!m->in_sequence)
        return;
    advance(b, vaddr - m->vaddr);
    buffer_add(b, end, sizeof end);
    m->in_sequence = false;
}

static void write_sequences(struct unit_writer *u, struct buffer *b, const struct method *method)
{
    struct machine m = {0};
    size_t next = 0;
    vec_each (frame, &method->frames) {
        for (; next < method->rows.count && method->rows.items[next].vaddr < frame->end; next++) {
            const struct line_row *row = &method->rows.items[next];
            if (row->line)
                write_row(u, b, &m, row);
            else
                end_sequence(b, &m, row->vaddr);
        }
        end_sequence(b, &m, frame->end);
    }
}

void unit_write_lines(struct unit_writer *u, const method_list *methods)
{
    struct buffer program = {0}, *b = &u->dies.sections->of[DEBUG_LINE];
    vec_each (method, methods)
        write_sequences(u, &program, *method);

    size_t start = record_begin(b);
    write_header(u, b);
    buffer_add(b, program.data, program.size);
    record_end(b, start);
    buffer_deinit(&program);
    intmap_deinit(&u->file_numbers);
    u->files.count = 0;
}
