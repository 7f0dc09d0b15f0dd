#include "inspect/heap/request.h"

#include "base/file.h"
#include "base/staged.h"
#include "base/text.h"

enum { DEFAULT_ROWS = 30, DEFAULT_GROUPS = 10 };

const struct option_spec heap_type_option = {
    "type", "NAME", "list the instances of a type, those that retain most first"};
const struct option_spec heap_why_option = {
    "why", "ADDRESS|NAME", "show the shortest paths from the roots to an object or a type"};
const struct option_spec heap_async_option = {
    "async", NULL, "list the pending chains of async methods, equal ones together"};
const struct option_spec heap_save_option = {
    "save", "FILE", "also write the figures of each type as JSON, for a later `--diff`"};
const struct option_spec heap_diff_option = {"diff", "FILE", "show what grew since that `--save`"};
const struct option_spec heap_gcdump_option = {
    "gcdump", "FILE", "also write the graph of objects in the format of dotnet-gcdump"};
const struct option_spec heap_counts_option = {
    "counts", NULL, "only count, garbage included: the shortest pause and the least memory"};
const struct option_spec heap_top_option = {
    "top", "N", "how much to show; by default 30 rows, or 10 paths or chains",
    .number = {"a number above zero", 1, UINT32_MAX}, .takes_all = true};

static const struct {
    const struct option_spec *option;
    enum heap_view view;
    bool needs_references;
} effects[] = {
    {&heap_type_option, VIEW_INSTANCES, true}, {&heap_why_option, VIEW_WHY, true},
    {&heap_async_option, VIEW_ASYNC},          {&heap_diff_option, VIEW_DIFF},
    {&heap_gcdump_option, VIEW_TYPES, true},
};

static bool exclude(const struct option_spec *a, const struct option_spec *b, struct error *err)
{
    return fail(err, ERR_MALFORMED, "--%s and --%s do not go together", a->name, b->name);
}

static bool is_standard_output(const char *path)
{
    return path && staged_is_standard_output(path);
}

bool heap_request_uses_standard_output(const struct heap_request *request)
{
    return is_standard_output(request->save) || is_standard_output(request->gcdump);
}

/* Neither file need exist yet. */
static bool is_same_place(const char *a, const char *b)
{
    struct arena arena = {0};
    bool is_same = file_is_same(a, b) ||
                   (text_equal(path_file_name(a), path_file_name(b)) &&
                    file_is_same(path_beside(&arena, a, "."), path_beside(&arena, b, ".")));
    arena_deinit(&arena);
    return is_same;
}

/* `--diff FILE --save FILE` is allowed: it keeps the figures up to date for the next diff. */
static bool check_outputs(const struct heap_request *request, struct error *err)
{
    const char *save = request->save, *gcdump = request->gcdump;
    const char *before = request->view == VIEW_DIFF ? request->subject : NULL;
    if (save && gcdump &&
        (is_same_place(save, gcdump) || (is_standard_output(save) && is_standard_output(gcdump))))
        return fail(err, ERR_IO, "%s: is given to both --save and --gcdump", gcdump);
    return (!save || staged_check_output(save, NULL, err)) &&
           (!gcdump || staged_check_output(gcdump, before, err));
}

bool heap_request_read(const struct arguments *arguments, struct heap_request *out,
                       struct error *err)
{
    *out = (struct heap_request){.save = arguments_text(arguments, &heap_save_option),
                                 .gcdump = arguments_text(arguments, &heap_gcdump_option),
                                 .counts_only = arguments_have(arguments, &heap_counts_option)};
    const struct option_spec *chosen = NULL;
    for (size_t i = 0; i < COUNT_OF(effects); i++) {
        const struct option_spec *option = effects[i].option;
        if (!arguments_have(arguments, option))
            continue;
        if (out->counts_only && effects[i].needs_references)
            return exclude(option, &heap_counts_option, err);
        if (effects[i].view == VIEW_TYPES)
            continue;
        if (chosen)
            return exclude(chosen, option, err);
        chosen = option;
        out->view = effects[i].view;
        out->subject = arguments_text(arguments, option);
    }
    bool has_groups = out->view == VIEW_WHY || out->view == VIEW_ASYNC;
    out->top = (size_t)arguments_number(arguments, &heap_top_option,
                                        has_groups ? DEFAULT_GROUPS : DEFAULT_ROWS);
    return check_outputs(out, err);
}
