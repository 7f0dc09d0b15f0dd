/* removed_locals.c: lists the locals that the C# compiler itself optimised away.
 *
 * It keeps a value that is used at once on the IL's stack, and then the PDB has no local for it.
 * gdb would answer for a name such as `e`, `key` or `result` with a variable of the C library. So
 * declarations are looked for in the source, on the lines where a method's statements start. */
#include <ctype.h>

#include "base/text.h"
#include "dwarfgen/passes/pass.h"
#include "dwarfgen/passes/source_text.h"

struct finder {
    struct program *program;
    struct source_texts texts;
    struct strmap known;     /* the names that the method has */
    VEC(const char *) found; /* and those that it lacks */
};

static bool is_word_byte(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (c & 0x80);
}

static size_t skip_blanks(struct slice line, size_t pos)
{
    while (pos < line.size && isblank((unsigned char)line.text[pos]))
        pos++;
    return pos;
}

/* Whether the text ends like a type: in a word that starts no statement, or in `>`, `]` or `?`. */
static bool ends_in_type(struct slice text)
{
    static const char *const keywords[] = {"else", "do", "return", "throw", "await", "in", "when"};
    size_t end = text.size;
    while (end && isblank((unsigned char)text.text[end - 1]))
        end--;
    size_t start = end;
    while (start && is_word_byte(text.text[start - 1]))
        start--;
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (slice_equals((struct slice){text.text + start, end - start}, keywords[i]))
            return false;
    return start < end ||
           (end > 1 && strchr(">]?", text.text[end - 1]) && !strchr(" \t=?", text.text[end - 2]));
}

static bool starts_with_value(struct slice rest)
{
    return slice_starts_with(rest, "in ") ||
           (slice_starts_with(rest, "=") && !slice_starts_with(rest, "==") &&
            !slice_starts_with(rest, "=>"));
}

static void add_name(struct finder *f, struct slice name)
{
    if (strmap_get(&f->known, name.text, name.size).number)
        return;
    const char *copy = arena_strndup(&f->program->model->arena, name.text, name.size);
    strmap_slot(&f->known, copy, name.size)->number = 1;
    vec_push(&f->found, copy);
}

/* Finds each `TYPE NAME =` and `TYPE NAME in`, outside strings and comments. */
static void search_line(struct finder *f, struct slice line)
{
    bool is_in_string = false;
    for (size_t pos = 0, end; pos < line.size; pos = end) {
        struct slice rest = slice_from(line, pos);
        if (!is_in_string && (slice_starts_with(rest, "//") || slice_starts_with(rest, "/*")))
            return;
        is_in_string ^= line.text[pos] == '"';
        end = pos + 1 + (line.text[pos] == '\\');
        if (is_in_string || !is_word_byte(line.text[pos]))
            continue;
        while (end < line.size && is_word_byte(line.text[end]))
            end++;
        if (starts_with_value(slice_from(line, skip_blanks(line, end))) &&
            ends_in_type(slice_before(line, pos)))
            add_name(f, (struct slice){line.text + pos, end - pos});
    }
}

static void note_name(struct finder *f, const char *name)
{
    strmap_slot(&f->known, name, strlen(name))->number = 1;
}

/* A constructor is left out, since the initializers of fields look the same. */
static void search_method(struct finder *f, const struct managed_method *identity, uint32_t file)
{
    const struct source *document = f->program->model->sources.items[file];
    const char *suffix = document ? strrchr(document->path, '.') : NULL;
    const struct method_source *source =
        suffix && text_equal(suffix, ".cs") && *identity->name != '.'
            ? catalog_source(f->program->catalog, identity)
            : NULL;
    for (size_t i = 0; source && i < source->local_count; i++)
        note_name(f, source->locals[i].name);
    struct intmap searched = {0};
    for (size_t i = 0; source && i < source->point_count; i++) {
        const struct sequence_point *point = &source->points[i];
        if (text_equal(point->document, document->path) &&
            !intmap_slot(&searched, point->line)->number++)
            search_line(f, source_texts_line(&f->texts, file, point->line));
    }
    intmap_deinit(&searched);
    strmap_deinit(&f->known);
}

static void note_variables(struct finder *f, const struct variable *first,
                           const struct scope *scopes)
{
    list_each (variable, first)
        note_name(f, variable->name);
    list_each (scope, scopes)
        note_variables(f, scope->variables, scope->children);
}

static void complete_method(struct finder *f, struct method *method)
{
    struct model *model = f->program->model;
    note_variables(f, method->variables, method->scopes);
    search_method(f, method->identity, method->file);
    struct variable **end = &method->variables;
    while (*end)
        end = &(*end)->next;
    vec_each (name, &f->found) {
        *end = arena_new(&model->arena, struct variable);
        **end = (struct variable){.name = *name, .type = model->absent_type};
        end = &(*end)->next;
    }
}

static void complete_inlinee(struct finder *f, struct inlinee *inlinee)
{
    vec_each (name, &inlinee->variables) {
        note_name(f, *name);
        vec_push(&f->found, *name);
    }
    search_method(f, inlinee->identity, inlinee->file);
    array_assign(&inlinee->variables, &f->program->model->arena, &f->found);
}

size_t list_removed_locals(struct program *p)
{
    if (!p->model->is_optimized)
        return 0;
    struct finder f = {p, source_texts_new(p->model)};
    size_t count = 0;
    vec_each (item, &p->model->methods) {
        struct method *method = *item;
        f.found.count = 0;
        if (method->identity && method->is_declared && method->line &&
            catalog_is_own(p->catalog, method->identity->assembly))
            complete_method(&f, method);
        count += f.found.count;
    }
    vec_each (item, &p->model->inlinees) {
        size_t listed = (*item)->variables.count;
        f.found.count = 0;
        if ((*item)->is_own && (*item)->line)
            complete_inlinee(&f, *item);
        count += (*item)->variables.count - listed;
    }
    vec_deinit(&f.found);
    source_texts_free(&f.texts);
    return count;
}
