/* fetch.c: `aotsym sourcelink fetch` and `check`, which fetches without keeping. */
#include "sourcelink/fetch.h"

#include "cli/progress.h"
#include "cli/sourcelink/sourcelink.h"
#include "cli/terminal.h"

struct request {
    const char *file, *into;
    char **paths;
    size_t path_count;
    bool takes_own;
    struct fetch_options options;
};

typedef VEC(struct fetch) fetch_list;

static void show_progress(void *progress, size_t done, size_t count)
{
    progress_draw(progress, "%zu of %zu files", done, count);
}

/* False if a path names no file, or several. */
static bool choose(const struct request *request, struct sources *sources, fetch_list *out)
{
    bool are_known = true;
    for (size_t i = 0; i < request->path_count; i++) {
        struct fetch item = {0};
        struct error err;
        bool is_known = sources_select(sources, request->paths[i], &item.source, &err);
        if (is_known)
            vec_push(out, item);
        else
            terminal_line(stderr, "aotsym: %s: %s", request->paths[i], err.text);
        are_known &= is_known;
    }
    if (request->path_count)
        return are_known;

    vec_each (file, &sources->files)
        if ((file->is_own || !request->takes_own) &&
            (request->options.only_checks || source_is_available(file)))
            vec_push(out, (struct fetch){*file});
    if (!out->count)
        terminal_line(stderr, "aotsym: %s: %s", request->file,
                      request->takes_own ? "marks no such file as the program's own"
                                         : "has a link for none of its source files");
    return out->count;
}

/* A rate limit gets one line for all the files that it held back. */
static void report_rate_limits(const fetch_list *items, FILE *out, const char *prefix)
{
    struct strmap counts = {0};
    vec_each (item, items)
        if (item->is_rate_limited)
            strmap_slot(&counts, item->text, strlen(item->text))->number++;
    vec_each (item, items) {
        if (!item->is_rate_limited)
            continue;
        union map_value *count = strmap_slot(&counts, item->text, strlen(item->text));
        if (count->number)
            terminal_line(out, "%s%zu file%s not fetched: %s", prefix, (size_t)count->number,
                          count->number == 1 ? " was" : "s were", item->text);
        count->number = 0;
    }
    strmap_deinit(&counts);
}

static void report_unchecked(const fetch_list *items)
{
    size_t count = 0;
    vec_each (item, items)
        count +=
            item->outcome == FETCH_DONE && !item->source.checksum.kind && !item->source.is_embedded;
    if (count)
        terminal_line(stderr, "aotsym: the symbols have no checksum to check %zu file%s against",
                      count, count == 1 ? "" : "s");
}

/* Each file that was asked for by name gets a line of its own, whatever became of it. */
static bool report_fetched(const fetch_list *items, bool were_named)
{
    size_t failed = 0;
    vec_each (item, items) {
        if (item->outcome == FETCH_DONE)
            terminal_line(stdout, "%s", item->text);
        else if (were_named || !item->is_rate_limited)
            terminal_line(stderr, "aotsym: %s: %s", item->source.path, item->text);
        failed += item->outcome != FETCH_DONE;
    }
    if (!were_named)
        report_rate_limits(items, stderr, "aotsym: ");
    report_unchecked(items);
    return !failed;
}

static bool report_checked(const fetch_list *items, bool is_offline)
{
    size_t counts[FETCH_OUTCOME_COUNT] = {0};
    vec_each (item, items) {
        counts[item->outcome]++;
        if (item->outcome != FETCH_DONE && !item->is_rate_limited)
            terminal_line(stdout, "%s: %s", item->source.path, item->text);
    }
    report_rate_limits(items, stdout, "");
    if (!is_offline)
        report_unchecked(items);
    printf("%zu file%s: %zu %s, %zu without a link", items->count, items->count == 1 ? "" : "s",
           counts[FETCH_DONE], is_offline ? "linked or embedded" : "good", counts[FETCH_NO_LINK]);
    if (!is_offline || counts[FETCH_FAILED] || counts[FETCH_MISMATCH])
        printf(", %zu not fetched, %zu not matching", counts[FETCH_FAILED], counts[FETCH_MISMATCH]);
    putchar('\n');
    return counts[FETCH_DONE] == items->count;
}

static int fetch_chosen(struct request *request, struct sources *sources)
{
    struct fetch_options options = request->options;
    struct error err;
    fetch_list items = {0};
    bool is_clean = choose(request, sources, &items);
    if (!items.count)
        return EXIT_FINDINGS;

    struct progress progress = progress_start();
    options.progress = show_progress;
    options.context = &progress;
    bool ok = (!request->into ||
               sourcelink_make_folder(request->into, &sources->arena, &options.into, &err)) &&
              fetch_sources(items.items, items.count, &options, &err);
    progress_erase(&progress);
    if (ok)
        is_clean &= options.only_checks ? report_checked(&items, options.is_offline)
                                        : report_fetched(&items, request->path_count);
    vec_each (item, &items)
        free(item->text);
    vec_deinit(&items);
    return !ok ? command_fail(&err) : is_clean ? EXIT_DONE : EXIT_FINDINGS;
}

static int fetch(struct request *request)
{
    struct symbols symbols = {0};
    struct sources sources = {0};
    int code = sourcelink_read(request->file, &symbols, &sources);
    if (code == EXIT_DONE)
        code = fetch_chosen(request, &sources);
    sources_deinit(&sources);
    symbols_close(&symbols);
    return code;
}

static const struct option_spec all_option = {"all", NULL,
                                              "every file that has a link or is embedded"};
static const struct option_spec own_option = {"own", NULL,
                                              "the files of the program's own projects"};
static const struct option_spec into_option = {
    "into", "DIR", "also copy each file to DIR/PATH, and print that path"};
static const struct option_spec offline_option = {"offline", NULL, "download nothing"};
static const struct option_spec timeout_option =
    SOURCELINK_TIMEOUT_OPTION("for each download; by default 60");

static int run(const struct command *command, const struct arguments *arguments)
{
    bool checks = command == &sourcelink_check_command;
    struct request request = {
        .file = arguments->operands[0],
        .into = arguments_text(arguments, &into_option),
        .paths = arguments->operands + 1,
        .path_count = arguments->operand_count - 1,
        .takes_own = arguments_have(arguments, &own_option),
        .options = {.only_checks = checks,
                    .is_offline = arguments_have(arguments, &offline_option),
                    .seconds = (unsigned)arguments_number(arguments, &timeout_option, 0)},
    };
    int choices =
        arguments_have(arguments, &all_option) + request.takes_own + (request.path_count != 0);
    if (choices > 1 || (!choices && !checks))
        return command_misused(command, checks ? "give either paths or --own"
                                               : "give either paths, --all or --own");
    return fetch(&request);
}

static int run_fetch(const struct arguments *arguments)
{
    return run(&sourcelink_fetch_command, arguments);
}

static int run_check(const struct arguments *arguments)
{
    return run(&sourcelink_check_command, arguments);
}

const struct command sourcelink_fetch_command = {
    .name = "aotsym sourcelink fetch",
    .summary = "get source files, and print where they are",
    .usages = USAGES("FILE (PATH... | --all | --own) [OPTIONS]"),
    .description =
        "Puts source files in the cache, checks them against the compiler's checksums, "
        "and prints the local path of each. FILE is a program, its symbol file, a PDB or "
        "an assembly. PATH is a source file as a debugger names it, or the end of that "
        "name. For private repositories, set `AOTSYM_TOKENS`. The exit code is 1 if a "
        "file cannot be had.",
    .examples = EXAMPLES({"Get one file", "aotsym sourcelink fetch out/app Program.cs"},
                         {"Lay out your own files as a tree",
                          "aotsym sourcelink fetch out/app --own --into sources"}),
    .options = OPTIONS(&all_option, &own_option, &into_option, &offline_option, &timeout_option),
    .operands = {1, SIZE_MAX, "a program, a symbol file or a PDB"},
    .run = run_fetch,
};

const struct command sourcelink_check_command = {
    .name = "aotsym sourcelink check",
    .summary = "list the source files that cannot be had",
    .usages = USAGES("FILE [PATH... | --own] [OPTIONS]"),
    .description = "Downloads each source file, even if it is cached, and lists those that have no "
                   "link, cannot be fetched or do not match their checksum. The exit code is 1 if "
                   "there are any. With `--offline` it looks only for missing links.",
    .examples = EXAMPLES(
        {"Check that your own commit was pushed", "aotsym sourcelink check out/app --own"}),
    .options = OPTIONS(&own_option, &offline_option, &timeout_option),
    .operands = {1, SIZE_MAX, "a program, a symbol file or a PDB"},
    .run = run_check,
};
