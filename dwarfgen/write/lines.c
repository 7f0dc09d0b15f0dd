/* lines.c: a unit's line table (DWARF 5, section 6.2), with a sequence for each frame.
 *
 * Code without a line gets line 0, in a sequence of its own. gdb skips such a row, and within a
 * sequence would show the line before it. */
#include <dwarf.h>

#include "base/text.h"
#include "dwarfgen/write/unit.h"

enum { LINE_BASE = -3, LINE_RANGE = 10, OPCODE_BASE = 13 };

/* The registers of the line-number machine. */
struct machine {
    uint64_t vaddr;
    uint32_t file, line;
    bool in_sequence, is_continuation;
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

/* Directory 0 and file 0 are the unit's own. */
static void write_files(struct unit_writer *u, const char *unit_name, struct buffer *b)
{
    static const uint8_t directory_format[] = {1, DW_LNCT_path, DW_FORM_string};
    static const uint8_t file_format[] = {2, DW_LNCT_path, DW_FORM_string, DW_LNCT_directory_index,
                                          DW_FORM_udata};
    struct strmap numbers = {0};
    struct buffer directories = {0}, files = {0};
    buffer_string(&directories, UNIT_DIRECTORY);
    buffer_string(&files, unit_name);
    buffer_uleb(&files, 0);

    vec_each (file, &u->files) {
        const char *path = u->model->files.items[*file], *name = path_file_name(path);
        size_t length = name > path + 1 ? (size_t)(name - path - 1) : 0;
        union map_value *directory = length ? strmap_slot(&numbers, path, length) : NULL;
        if (directory && !directory->number) {
            directory->number = numbers.count;
            buffer_add(&directories, path, length);
            buffer_u8(&directories, 0);
        }
        buffer_string(&files, directory ? name : path);
        buffer_uleb(&files, directory ? directory->number : 0);
    }

    buffer_add(b, directory_format, sizeof directory_format);
    buffer_uleb(b, numbers.count + 1);
    buffer_add(b, directories.data, directories.size);
    buffer_add(b, file_format, sizeof file_format);
    buffer_uleb(b, u->files.count + 1);
    buffer_add(b, files.data, files.size);
    strmap_deinit(&numbers);
    buffer_deinit(&directories);
    buffer_deinit(&files);
}

static void write_header(struct unit_writer *u, const char *unit_name, struct buffer *b)
{
    static const uint8_t parameters[] = {1, 1, 1, (uint8_t)LINE_BASE, LINE_RANGE, OPCODE_BASE};
    static const uint8_t operand_counts[OPCODE_BASE - 1] = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
    buffer_u16(b, 5);
    buffer_u8(b, 8); /* the sizes of an address and a segment */
    buffer_u8(b, 0);
    size_t start = record_begin(b);
    buffer_add(b, parameters, sizeof parameters);
    buffer_add(b, operand_counts, sizeof operand_counts);
    write_files(u, unit_name, b);
    record_end(b, start);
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
        *m = (struct machine){row->vaddr, 0, 1, true}; /* addr2line 2.40 needs even file 1 set */
        u->counts->sequences++;
    }
    uint32_t file = unit_file_number(u, row->file);
    if (file != m->file) {
        buffer_u8(b, DW_LNS_set_file);
        buffer_uleb(b, file);
    }
    if (row->is_continuation != m->is_continuation)
        buffer_u8(b, DW_LNS_negate_stmt);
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
    *m = (struct machine){row->vaddr, file, row->line, true, row->is_continuation};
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
    const struct line_row *row = method->rows.items, *end = row + method->rows.count;
    vec_each (frame, &method->frames) {
        if (row == end || row->vaddr > frame->start)
            write_row(u, b, &m, &(struct line_row){frame->start, method->file, 0, false});
        for (; row < end && row->vaddr < frame->end; row++) {
            if ((row->line == 0) != (m.line == 0))
                end_sequence(b, &m, row->vaddr);
            write_row(u, b, &m, row);
        }
        end_sequence(b, &m, frame->end);
    }
}

void unit_write_lines(struct unit_writer *u, const char *unit_name, const method_list *methods)
{
    struct buffer program = {0}, *b = &u->dies.sections->of[DEBUG_LINE];
    vec_each (method, methods)
        if ((*method)->rows.count)
            write_sequences(u, &program, *method);

    size_t start = record_begin(b);
    write_header(u, unit_name, b);
    buffer_add(b, program.data, program.size);
    record_end(b, start);
    buffer_deinit(&program);
    intmap_deinit(&u->file_numbers);
    u->files.count = 0;
}
