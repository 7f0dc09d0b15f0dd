#include "cli/fix.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "cli/terminal.h"
#include "dwarfgen/fix.h"

static const char *const group_names[GROUP_COUNT] = {
    [GROUP_VALUES] = "values", [GROUP_NAMES] = "names",         [GROUP_LINES] = "lines",
    [GROUP_FRAMES] = "frames", [GROUP_STRUCTURE] = "structure",
};

static void print_details(const struct report *report)
{
    for (enum repair_group group = 0; group < GROUP_COUNT; group++) {
        printf("%s\n", group_names[group]);
        vec_each (item, report)
            if (item->repair.group == group)
                printf("  %-20s %8zu  %s\n", item->repair.name, item->count, item->repair.counted);
    }
}

static void print_summary(const struct fix_result *result, double seconds)
{
    size_t totals[GROUP_COUNT] = {0};
    vec_each (item, &result->report)
        totals[item->repair.group] += item->count;
    struct buffer counts = {0};
    for (enum repair_group group = 0; group < GROUP_COUNT; group++)
        buffer_printf(&counts, "%s%s %zu", group ? ", " : "", group_names[group], totals[group]);
    terminal_line(stdout, "aotsym: repaired %s in %.2f s (%s)", result->path, seconds,
                  buffer_cstring(&counts));
    buffer_deinit(&counts);
}

static void print_text_remarks(const struct fix_result *result)
{
    if (result->missing && result->doubts)
        terminal_line(stderr, "aotsym: %s; %s", result->missing, result->doubts);
    else if (result->missing || result->doubts)
        terminal_line(stderr, "aotsym: %s", result->missing ? result->missing : result->doubts);
    vec_each (warning, &result->warnings)
        terminal_line(stderr, "aotsym: warning: %s", *warning);
}

/* MSBuild's canonical format, `ORIGIN : CATEGORY CODE : TEXT`. AotSym.PostLink.targets reads it. */
static void print_msbuild_remarks(const struct fix_result *result)
{
    if (result->missing)
        terminal_line(stdout, "aotsym : message : %s", result->missing);
    if (result->doubts)
        terminal_line(stdout, "aotsym : warning AOTSYM012 : %s", result->doubts);
    vec_each (warning, &result->warnings)
        terminal_line(stdout, "aotsym : warning AOTSYM005 : %s", *warning);
}

static const struct format {
    const char *name;
    void (*print_remarks)(const struct fix_result *result);
} formats[] = {
    {"text", print_text_remarks},
    {"msbuild", print_msbuild_remarks},
};

static int fix(const struct fix_request *request, const struct format *format, bool verbose)
{
    struct fix_result result;
    struct error err;
    double start = clock_seconds();
    bool ok = fix_program(request, &result, &err);
    if (ok && result.was_current) {
        terminal_line(stdout, "aotsym: %s is already repaired; nothing changed", result.path);
    } else if (ok) {
        if (verbose)
            print_details(&result.report);
        print_summary(&result, clock_seconds() - start);
    }
    if (!ok)
        result.missing = result.doubts = NULL;
    format->print_remarks(&result);
    vec_deinit(&result.warnings);
    arena_deinit(&result.arena);
    return ok ? EXIT_DONE : command_fail(&err);
}

static const struct option_spec rsp_option = {
    "rsp", "FILE",
    "the compiler's `NAME.ilc.rsp` under `obj`, which leads to C# names, scopes and source links"};
static const struct option_spec output_option = {
    "output", "DIR", "write the program and its symbols there, instead of in place", 'o'};
static const struct option_spec stock_option = {
    "stock", "FILE",
    "keep the unrepaired symbols there, and start from them when the program's own were repaired "
    "by an older aotsym or with fewer inputs"};
static const struct option_spec keep_unproven_option = {
    "keep-unproven", NULL,
    "keep the compiler's locations in optimised code, even where the machine code does not bear "
    "them out; values may then be stale"};
static const struct option_spec format_option = {"format", "FORMAT", "of warnings, by default text",
                                                 .choices =
                                                     CHOICES_OF(formats, COUNT_OF(formats), name)};
static const struct option_spec verbose_option = {"verbose", NULL,
                                                  "list how often each repair applied", 'v'};

static int run(const struct arguments *arguments)
{
    struct fix_request request = {
        .program = arguments->operands[0],
        .rsp = arguments_text(arguments, &rsp_option),
        .stock = arguments_text(arguments, &stock_option),
        .output_dir = arguments_text(arguments, &output_option),
        .keep_unproven = arguments_have(arguments, &keep_unproven_option),
    };
    return fix(&request, &formats[arguments_choice(arguments, &format_option)],
               arguments_have(arguments, &verbose_option));
}

const struct command fix_command = {
    .name = "aotsym fix",
    .summary = "repair the symbols of a published program",
    .usages = USAGES("PROGRAM [OPTIONS]"),
    .description = "PROGRAM is a binary or its `.dbg`, and the other lies beside it. A stripped "
                   "binary is not changed, except that one with the tracing agent gains the name "
                   "table.",
    .examples = EXAMPLES(
        {"With the build folder, which gives the most",
         "aotsym fix out/app --rsp obj/Release/*/*/native/app.ilc.rsp"},
        {"From the two files alone, leaving them as they are", "aotsym fix out/app -o repaired"}),
    .page = "publishing.md",
    .options = OPTIONS(&rsp_option, &output_option, &stock_option, &keep_unproven_option,
                       &format_option, &verbose_option),
    .operands = {1, 1, "one program"},
    .run = run,
};
