/* lines.c: the compiler's line table. */
#include "dwarfgen/read/reader.h"

/* For each of libdw's files, its index in the model. To be freed. */
static uint32_t *read_files(struct model *model, Dwarf_Files *files, size_t count)
{
    struct strmap known = {0};
    uint32_t *indexes = memory_zeroed(count, sizeof *indexes);
    for (size_t i = 0; i < count; i++) {
        const char *path = dwarf_filesrc(files, i, NULL, NULL);
        union map_value *slot = strmap_slot(&known, path, strlen(path));
        if (!slot->number) {
            vec_push(&model->files, arena_strdup(&model->arena, path));
            slot->number = model->files.count;
        }
        indexes[i] = (uint32_t)slot->number - 1;
    }
    strmap_deinit(&known);
    return indexes;
}

bool read_lines(struct reader *r)
{
    Dwarf_Lines *lines;
    Dwarf_Files *files;
    size_t line_count, file_count;
    if (dwarf_getsrclines(&r->root, &lines, &line_count) != 0 ||
        dwarf_getsrcfiles(&r->root, &files, &file_count) != 0)
        return input_damaged(&r->input, ".debug_line", 0, dwarf_errmsg(-1), r->err);

    uint32_t *file_indexes = read_files(r->model, files, file_count);
    r->rows.items = arena_array(&r->model->arena, struct line_row, line_count);
    for (size_t i = 0; i < line_count; i++) { /* libdw sorts them by address */
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        Dwarf_Addr vaddr = 0;
        size_t file = 0;
        int number = 0;
        bool is_end = false;
        dwarf_lineaddr(line, &vaddr);
        dwarf_lineno(line, &number);
        dwarf_lineendsequence(line, &is_end);
        if (!is_end && dwarf_line_file(line, &files, &file) == 0 && file < file_count)
            r->rows.items[r->rows.count++] =
                (struct line_row){vaddr, file_indexes[file], (uint32_t)number};
    }
    free(file_indexes);
    return true;
}

void share_out_rows(struct reader *r)
{
    struct line_row *row = r->rows.items, *end = row + r->rows.count;
    vec_each (item, &r->model->methods) {
        struct method *method = *item;
        while (row < end && row->vaddr < method->code.start)
            row++;
        method->rows.items = row;
        for (; row < end && row->vaddr < method->code.end; row++)
            method->rows.count++;
    }
}
