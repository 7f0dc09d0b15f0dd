/* lost_statements.c: keeps a breakpoint on a statement without code from stopping elsewhere.
 *
 * A debugger moves a breakpoint on a line without a row to the next line that has one, which may be
 * on another path or in another method. So each such line of the user's own code gets a row in a
 * placeholder (image/placeholder.h), at an address of its own, since lldb keeps one row for each.
 */
#include <ctype.h>

#include "base/sort.h"
#include "base/text.h"
#include "dwarfgen/passes/padding.h"
#include "dwarfgen/passes/pass.h"
#include "dwarfgen/passes/source_text.h"
#include "dwarfgen/rows.h"
#include "image/placeholder.h"
#include "metadata/pdb.h"

#define SEVERAL_METHODS UINT32_MAX

/* What is known of one line of one file. */
struct known_line {
    uint64_t key;       /* the file, then the line */
    uint32_t method;    /* the PDB's row for the method of its statements; zero if it has none */
    bool begins_method; /* it has that method's first statement */
    bool has_statement; /* by the PDB, or by the source */
    bool has_row;       /* of any kind, at which lldb would break */
    bool has_start;     /* a row that begins a statement, at which gdb would */
};

typedef VEC(struct known_line) known_lines;

/* A line that is to get a row. */
struct lost_line {
    uint32_t file, line;
    bool is_needed; /* otherwise its breakpoint would only move on to another lost line */
};

typedef VEC(struct lost_line) lost_lines;

static uint64_t line_key(uint32_t file, uint32_t line)
{
    return (uint64_t)file << 32 | line;
}

static uint32_t file_of(const struct known_line *line)
{
    return (uint32_t)(line->key >> 32);
}

/* Marks the user's files that have a row. In any other a debugger has nowhere to move to. */
static void add_rows(const struct model *model, bool *has_rows, known_lines *out)
{
    vec_each (method, &model->methods) {
        vec_each (row, &(*method)->rows) {
            const struct source *source = model->sources.items[row->file];
            if (!row->line || !source || !source->is_own)
                continue;
            has_rows[row->file] = true;
            vec_push(out, (struct known_line){line_key(row->file, row->line), .has_row = true,
                                              .has_start = !row->is_continuation});
        }
    }
}

/* `files` has the index of each document's file plus one, by its path. */
static void add_method(const sequence_points *points, uint32_t method, const struct strmap *files,
                       known_lines *out)
{
    const struct sequence_point *first = points->items; /* in the source, not in the IL */
    vec_each (point, points)
        if (point->document == first->document && point->line < first->line)
            first = point;
    vec_each (point, points) {
        uint64_t file = strmap_get(files, point->document, strlen(point->document)).number;
        if (file && point->line)
            vec_push(out,
                     (struct known_line){line_key((uint32_t)file - 1, point->line), method,
                                         .begins_method = point == first, .has_statement = true});
    }
}

/* Those of trimmed methods too. */
static void add_statements(const struct program *p, const char *assembly, const bool *has_rows,
                           known_lines *out)
{
    struct strmap files = {0};
    for (size_t i = 0; i < p->model->files.count; i++) {
        const struct source *source = p->model->sources.items[i];
        if (has_rows[i] && text_equal(source->assembly, assembly))
            strmap_slot(&files, source->path, strlen(source->path))->number = i + 1;
    }
    struct pdb *pdb = files.count ? catalog_pdb(p->catalog, assembly) : NULL;
    uint32_t method_count = pdb ? ecma_row_count(&pdb->ecma, TABLE_MethodDebugInformation) : 0;
    sequence_points points = {0};
    for (uint32_t method = 1; method <= method_count && !pdb->ecma.damaged; method++) {
        points.count = 0;
        pdb_sequence_points(pdb, method, &points);
        add_method(&points, method, &files, out);
    }
    vec_deinit(&points);
    strmap_deinit(&files);
}

/* The C# compiler leaves no trace in the PDB of a jump that needs no instruction, such as the last
 * `break` of a switch. */
static bool may_leave_no_trace(struct slice line)
{
    static const char *const starts[] = {"break;", "continue;", "return;", "goto ", "yield break;"};
    while (line.size && isblank((unsigned char)*line.text))
        line = slice_from(line, 1);
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (slice_starts_with(line, starts[i]))
            return true;
    return false;
}

static void add_traceless(const struct model *model, const bool *has_rows, known_lines *out)
{
    struct source_texts texts = source_texts_new(model);
    for (uint32_t file = 0; file < model->files.count; file++) {
        if (!has_rows[file] || !text_ends_with(model->sources.items[file]->path, ".cs"))
            continue;
        struct slice text;
        for (uint32_t line = 1; (text = source_texts_line(&texts, file, line)).size; line++)
            if (may_leave_no_trace(text))
                vec_push(out, (struct known_line){line_key(file, line), .has_statement = true});
    }
    source_texts_free(&texts);
}

/* Leaves one item for each line, in order. */
static void merge_lines(known_lines *lines)
{
    vec_sort_by_key(lines);
    size_t count = 0;
    vec_each (line, lines) {
        struct known_line *merged = count ? &lines->items[count - 1] : NULL;
        if (!merged || merged->key != line->key) {
            lines->items[count++] = *line;
            continue;
        }
        if (line->method && line->method != merged->method)
            merged->method = merged->method ? SEVERAL_METHODS : line->method;
        merged->begins_method |= line->begins_method;
        merged->has_statement |= line->has_statement;
        merged->has_row |= line->has_row;
        merged->has_start |= line->has_start;
    }
    lines->count = count;
}

static void list_lines(const struct program *p, known_lines *out)
{
    bool *has_rows = memory_zeroed(p->model->files.count + 1, sizeof *has_rows);
    add_rows(p->model, has_rows, out);
    const char *assembly;
    for (size_t i = 0; (assembly = catalog_assembly(p->catalog, i)); i++)
        if (catalog_is_own(p->catalog, assembly))
            add_statements(p, assembly, has_rows, out);
    add_traceless(p->model, has_rows, out);
    merge_lines(out);
    free(has_rows);
}

/* The one after it in its file, or NULL. */
static const struct known_line *next_line(const known_lines *lines, const struct known_line *line)
{
    return line < vec_last(lines) && file_of(line + 1) == file_of(line) ? line + 1 : NULL;
}

/* Every path through a method passes its first statement, so that one's breakpoint may move within
 * the method. A breakpoint on the method's header then gets there too. */
static bool may_move(const known_lines *lines, const struct known_line *line)
{
    const struct known_line *next = next_line(lines, line);
    return line->begins_method && line->method != SEVERAL_METHODS && next &&
           next->method == line->method && next->has_start;
}

static void find_lost(const known_lines *lines, lost_lines *out)
{
    vec_each (line, lines) {
        if (!line->has_statement || line->has_start || may_move(lines, line))
            continue;
        const struct known_line *next = next_line(lines, line);
        bool is_needed = next && (next->has_row || may_move(lines, next));
        vec_push(out, (struct lost_line){file_of(line), (uint32_t)line->key, is_needed});
    }
}

/* Where the padding has no room for all, the needed ones get it first. */
static void keep_at_most(lost_lines *lost, size_t room)
{
    size_t needed = 0, count = 0;
    vec_each (line, lost)
        needed += line->is_needed;
    size_t spare = room > needed ? room - needed : 0;
    vec_each (line, lost) {
        if (count == room || (!line->is_needed && !spare))
            continue;
        spare -= !line->is_needed;
        lost->items[count++] = *line;
    }
    lost->count = count;
}

/* Finds padding for `wanted` rows, and returns for how many it did. */
static size_t find_room(const struct model *model, size_t wanted, struct spans *out)
{
    size_t room = 0;
    for (size_t i = 0; i < model->methods.count && room < wanted; i++) {
        struct span padding = padding_before(model, i);
        if (!span_is_empty(padding))
            vec_push(out, padding);
        room += (padding.end - padding.start) / padding_unit(model->image->arch);
    }
    return room;
}

static void add_placeholder(struct model *model, uint64_t vaddr, const struct lost_line *lines,
                            size_t count)
{
    static const struct managed_method identity = {
        .name = PLACEHOLDER_NAME, .full_name = PLACEHOLDER_NAME, .assembly = "", .is_stub = true};
    uint64_t unit = padding_unit(model->image->arch);
    struct frame *frame = arena_new(&model->arena, struct frame);
    *frame = (struct frame){vaddr, vaddr + count * unit, vaddr, FRAME_BODY};
    struct line_row *rows = arena_array(&model->arena, struct line_row, count);
    /* With an empty prologue, no debugger moves the breakpoint on into real code. */
    for (size_t i = 0; i < count; i++)
        rows[i] = (struct line_row){vaddr + i * unit, lines[i].file, lines[i].line,
                                    .ends_prologue = i == 0};

    struct method *method = arena_new(&model->arena, struct method);
    /* lldb would not move a breakpoint here from above the line of the declaration. */
    *method = (struct method){.name = identity.name,
                              .identity = &identity,
                              .code = frame_span(frame),
                              .frames = {frame, 1},
                              .rows = {rows, count},
                              .file = lines->file,
                              .line = 1};
    vec_push(&model->placeholders, method);
}

/* lldb also breaks at rows that begin no statement. Those of a lost line may run when the statement
 * does not, as before a conditional move. A line with a call keeps them, for stack traces. */
static void withdraw_rows(struct model *model, const lost_lines *lost)
{
    struct intmap is_withdrawn = {0};
    vec_each (line, lost)
        intmap_slot(&is_withdrawn, line_key(line->file, line->line))->number = true;
    vec_each (method, &model->methods) {
        vec_each (call, &(*method)->calls) {
            const struct line_row *row = rows_at(*method, call->vaddr);
            if (row && intmap_get(&is_withdrawn, line_key(row->file, row->line)).number)
                intmap_slot(&is_withdrawn, line_key(row->file, row->line))->number = false;
        }
    }
    vec_each (method, &model->methods) {
        vec_each (row, &(*method)->rows) {
            if ((*method)->has_all_calls && row->is_continuation && !row->ends_prologue &&
                intmap_get(&is_withdrawn, line_key(row->file, row->line)).number) {
                row->line = 0;
                row->is_continuation = false;
            }
        }
    }
    intmap_deinit(&is_withdrawn);
}

size_t bind_lost_statements(struct program *p)
{
    struct model *model = p->model;
    if (!model->is_optimized || !model->has_record)
        return 0;
    known_lines lines = {0};
    lost_lines lost = {0};
    struct spans padding = {0};
    list_lines(p, &lines);
    find_lost(&lines, &lost);
    keep_at_most(&lost, find_room(model, lost.count, &padding));
    withdraw_rows(model, &lost);

    size_t bound = 0;
    vec_each (span, &padding) {
        size_t room = (span->end - span->start) / padding_unit(model->image->arch),
               count = lost.count - bound < room ? lost.count - bound : room;
        add_placeholder(model, span->start, &lost.items[bound], count);
        bound += count;
    }
    vec_deinit(&padding);
    vec_deinit(&lost);
    vec_deinit(&lines);
    return bound;
}
