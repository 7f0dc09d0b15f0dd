/* declarations.c: the file and line on which methods and variables are declared.
 *
 * A PDB has lines for statements only. lldb drops a breakpoint that lies above the line on which a
 * function is said to be declared, so a method's signature is looked for in its source file, where
 * that is at hand. */
#include <ctype.h>

#include "base/mapping.h"
#include "dwarfgen/passes/assignments.h"

/* How far above its first statement a method's name is looked for. */
enum { HEADER_LINE_LIMIT = 40 };

struct source_file {
    bool was_tried;
    struct mapping mapping;
    VEC(size_t) line_starts; /* with one more for the end */
};

/* What lies at the path today counts only if it is what was compiled. */
static void open_source(struct source_file *file, const struct source *source)
{
    struct error ignored;
    if (!source || !source->checksum.kind || *source->path != '/' ||
        !mapping_open(&file->mapping, source->path, &ignored))
        return;
    struct bytes text = file->mapping.bytes;
    if (text.size > SOURCE_SIZE_LIMIT || !checksum_matches(&source->checksum, text))
        return;
    vec_push(&file->line_starts, 0);
    for (size_t pos = 0; pos < text.size; pos++)
        if (text.data[pos] == '\n' || pos + 1 == text.size)
            vec_push(&file->line_starts, pos + 1);
}

static const uint8_t *skip_blanks(const uint8_t *text, const uint8_t *end)
{
    while (text < end && isblank(*text))
        text++;
    return text;
}

/* Whether the line has `name(` or `name<` as a word, and is no comment. */
static bool declares(const uint8_t *start, const uint8_t *end, const char *name)
{
    size_t length = strlen(name);
    start = skip_blanks(start, end);
    if (start == end || *start == '/' || *start == '*' || !length)
        return false;
    for (const uint8_t *found = start; (found = memmem(found, (size_t)(end - found), name, length));
         found += length) {
        const uint8_t *next = skip_blanks(found + length, end);
        if ((found == start || isblank(found[-1])) && next < end && (*next == '(' || *next == '<'))
            return true;
    }
    return false;
}

/* The model's files, each opened when it is first needed. */
struct source_files {
    const struct model *model;
    struct source_file *items;
};

static struct source_files source_files_new(const struct model *model)
{
    return (struct source_files){model,
                                 memory_zeroed(model->files.count + 1, sizeof(struct source_file))};
}

static void source_files_free(struct source_files *files)
{
    for (size_t i = 0; i < files->model->files.count; i++) {
        mapping_close(&files->items[i].mapping);
        vec_deinit(&files->items[i].line_starts);
    }
    free(files->items);
}

/* The line with a method's name, or else that of its first statement. */
static uint32_t find_header(struct source_files *files, uint32_t index, uint32_t first_line,
                            const char *name)
{
    struct source_file *file = &files->items[index];
    if (!file->was_tried)
        open_source(file, files->model->sources.items[index]);
    file->was_tried = true;
    const uint8_t *text = file->mapping.bytes.data;
    const size_t *starts = file->line_starts.items;
    if (first_line >= file->line_starts.count)
        return first_line;
    for (uint32_t line = first_line; line > 0 && first_line - line < HEADER_LINE_LIMIT; line--)
        if (declares(text + starts[line - 1], text + starts[line], name))
            return line;
    return first_line;
}

/* The line of the first statement. Hidden code may come before it, as in a state machine. */
static const struct line_row *first_row(const struct method *method)
{
    const struct line_row *first = method->rows.items;
    if (first->vaddr != method->code.start)
        vec_each (row, &method->rows)
            if (row->file == first->file && row->line < first->line)
                first = row;
    return first;
}

/* The compiler says line 1 of its first file for every method. */
size_t place_methods(struct program *p)
{
    struct source_files files = source_files_new(p->model);
    size_t count = 0;
    vec_each (item, &p->model->methods) {
        struct method *method = *item;
        if (!method->rows.count)
            continue;
        method->file = first_row(method)->file;
        method->line = find_header(&files, method->file, first_row(method)->line, method->name);
        count++;
    }
    source_files_free(&files);
    return count;
}

void place_inlinees(struct program *p)
{
    struct source_files files = source_files_new(p->model);
    vec_each (item, &p->model->inlinees) {
        struct inlinee *inlinee = *item;
        if (inlinee->line)
            inlinee->line =
                find_header(&files, inlinee->file, inlinee->line, inlinee->identity->name);
    }
    source_files_free(&files);
}

/* A local is declared where it is first assigned, or not far above. */
size_t place_variables(struct method_work *w)
{
    size_t count = 0;
    list_each (variable, w->method->variables) {
        struct line_set lines =
            variable->source ? assignments_of(w, variable, 0).lines : (struct line_set){0};
        variable->line = lines.count ? lines.items[0] : w->method->line;
        count++;
    }
    return count;
}
