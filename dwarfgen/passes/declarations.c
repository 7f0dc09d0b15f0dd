/* declarations.c: the file and line on which methods and variables are declared.
 *
 * A PDB has lines for statements only. lldb drops a breakpoint that lies above the line on which a
 * function is said to be declared, so a method's signature is looked for in its source file, where
 * that is at hand. */
#include <ctype.h>

#include "dwarfgen/passes/assignments.h"
#include "dwarfgen/passes/source_text.h"

/* How far above its first statement a method's name is looked for. */
enum { HEADER_LINE_LIMIT = 40 };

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

/* The line with a method's name, or else that of its first statement. */
static uint32_t find_header(struct source_texts *files, uint32_t file, uint32_t first_line,
                            const char *name)
{
    for (uint32_t line = first_line; line > 0 && first_line - line < HEADER_LINE_LIMIT; line--) {
        struct slice text = source_texts_line(files, file, line);
        if (!text.size)
            break;
        if (declares((const uint8_t *)text.text, (const uint8_t *)text.text + text.size, name))
            return line;
    }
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
    struct source_texts files = source_texts_new(p->model);
    size_t count = 0;
    vec_each (item, &p->model->methods) {
        struct method *method = *item;
        if (!method->rows.count)
            continue;
        method->file = first_row(method)->file;
        method->line = find_header(&files, method->file, first_row(method)->line, method->name);
        count++;
    }
    source_texts_free(&files);
    return count;
}

void place_inlinees(struct program *p)
{
    struct source_texts files = source_texts_new(p->model);
    vec_each (item, &p->model->inlinees) {
        struct inlinee *inlinee = *item;
        if (inlinee->line)
            inlinee->line =
                find_header(&files, inlinee->file, inlinee->line, inlinee->identity->name);
    }
    source_texts_free(&files);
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
