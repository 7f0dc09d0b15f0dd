/* fetch.c: `aotsym sourcelink fetch` and `check`, which fetches without keeping. */
#include "sourcelink/fetch.h"

#include <getopt.h>
#include <unistd.h>

#include "cli/sourcelink/sourcelink.h"
#include "cli/terminal.h"

struct request {
    const char *file, *into;
    char **paths;
    size_t path_count;
    bool takes_all, takes_own;
    struct fetch_options options;
};

typedef VEC(struct fetch) fetch_list;

static void show_progress(size_t done, size_t count)
{
    if (done < count)
        fprintf(stderr, "\r%zu of %zu files", done, count);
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

static bool report_fetched(const fetch_list *items)
{
    size_t failed = 0, unchecked = 0;
    vec_each (item, items) {
        if (item->outcome == FETCH_DONE)
            terminal_line(stdout, "%s", item->text);
        else
            terminal_line(stderr, "aotsym: %s: %s", item->source.path, item->text);
        failed += item->outcome != FETCH_DONE;
        unchecked +=
            item->outcome == FETCH_DONE && !item->source.checksum.kind && !item->source.is_embedded;
    }
    if (unchecked)
        terminal_line(stderr, "aotsym: the symbols have no checksum to check %zu file%s against",
                      unchecked, unchecked == 1 ? "" : "s");
    return !failed;
}

static bool report_checked(const fetch_list *items, bool is_offline)
{
    size_t counts[FETCH_OUTCOME_COUNT] = {0};
    vec_each (item, items) {
        counts[item->outcome]++;
        if (item->outcome != FETCH_DONE)
            terminal_line(stdout, "%s: %s", item->source.path, item->text);
    }
    printf("%zu file%s: %zu %s, %zu without a link", items->count, items->count == 1 ? "" : "s",
           counts[FETCH_DONE], is_offline ? "linked or embedded" : "good", counts[FETCH_NO_LINK]);
    if (!is_offline || counts[FETCH_FAILED] || counts[FETCH_MISMATCH])
        printf(", %zu not fetched, %zu not matching", counts[FETCH_FAILED], counts[FETCH_MISMATCH]);
    putchar('\n');
    return counts[FETCH_DONE] == items->count;
}

static int fetch_chosen(struct request *request, struct sources *sources)
{
    struct fetch_options *options = &request->options;
    struct error err;
    fetch_list items = {0};
    bool is_clean = choose(request, sources, &items);
    if (!items.count)
        return EXIT_FINDINGS;

    options->progress = isatty(STDERR_FILENO) && items.count > 1 ? show_progress : NULL;
    bool ok = (!request->into ||
               sourcelink_make_folder(request->into, &sources->arena, &options->into, &err)) &&
              fetch_sources(items.items, items.count, options, &err);
    if (options->progress)
        fputs("\r\033[K", stderr);
    if (ok)
        is_clean &= options->only_checks ? report_checked(&items, options->is_offline)
                                         : report_fetched(&items);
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

static int run(const struct command *command, int argc, char **argv)
{
    enum { ALL = 256, INTO, OWN, OFFLINE, TIMEOUT, ONLY_FOR_FETCH = 2 };
    static const struct option options[] = {
        {"all", no_argument, NULL, ALL},
        {"into", required_argument, NULL, INTO},
        {"own", no_argument, NULL, OWN},
        {"offline", no_argument, NULL, OFFLINE},
        {"timeout", required_argument, NULL, TIMEOUT},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    bool checks = command == &sourcelink_check_command;
    struct request request = {.options.only_checks = checks};
    const struct option *known = options + (checks ? ONLY_FOR_FETCH : 0);
    for (int option; (option = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        switch (option) {
        case ALL:
            request.takes_all = true;
            break;
        case OWN:
            request.takes_own = true;
            break;
        case INTO:
            request.into = optarg;
            if (!*optarg)
                return command_misused(command, "a path is empty");
            break;
        case OFFLINE:
            request.options.is_offline = true;
            break;
        case TIMEOUT:
            if (!sourcelink_parse_seconds(optarg, &request.options.seconds))
                return command_misused(command, "--timeout takes a whole number of seconds");
            break;
        case 'h':
            return command_help(command);
        default:
            return command_bad_option(command, option, argv);
        }
    }
    if (optind == argc)
        return command_misused(command, "give a program, a symbol file or a PDB");
    request.file = argv[optind];
    request.paths = argv + optind + 1;
    request.path_count = (size_t)(argc - optind - 1);
    int choices = request.takes_all + request.takes_own + (request.path_count != 0);
    if (choices > 1 || (!choices && !checks))
        return command_misused(command, checks ? "give either paths or --own"
                                               : "give either paths, --all or --own");
    return fetch(&request);
}

static int run_fetch(int argc, char **argv)
{
    return run(&sourcelink_fetch_command, argc, argv);
}

static int run_check(int argc, char **argv)
{
    return run(&sourcelink_check_command, argc, argv);
}

#define TIMEOUT_AND_TOKENS                                                                         \
    "  --timeout SECONDS  for each download; 60 by default\n"                                      \
    "\n"                                                                                           \
    "For private repositories, set AOTSYM_TOKENS to HOST=TOKEN or HOST=USER:PASSWORD, with "       \
    "commas\n"                                                                                     \
    "between hosts.\n"

const struct command sourcelink_fetch_command = {
    "sourcelink fetch",
    "get source files, and print where they are",
    "usage: aotsym sourcelink fetch FILE (PATH... | --all | --own) [--into DIR] [--offline]\n"
    "                               [--timeout SECONDS]\n"
    "\n"
    "Puts source files in the cache, checks them against the compiler's checksums, and prints the\n"
    "local path of each. FILE is a program, its symbol file, a PDB or an assembly. PATH is a "
    "source\n"
    "file as a debugger names it, or the end of that name.\n"
    "\n"
    "  --all              every file that has a link or is embedded\n"
    "  --own              those of the program's own projects\n"
    "  --into DIR         also copy each file to DIR/PATH, and print that path\n"
    "  --offline          use only the cache and embedded files\n" TIMEOUT_AND_TOKENS "\n"
    "examples:\n"
    "  aotsym sourcelink fetch out/app Collections/Generic/List.cs\n"
    "  aotsym sourcelink fetch out/app --all --into sources\n",
    run_fetch,
};

const struct command sourcelink_check_command = {
    "sourcelink check",
    "list the source files that have no link, cannot be fetched or do not match",
    "usage: aotsym sourcelink check FILE [PATH... | --own] [--offline] [--timeout SECONDS]\n"
    "\n"
    "Downloads each source file, even if it is cached, and lists those that have no link, cannot "
    "be\n"
    "fetched or do not match their checksum. The exit code is 1 if there are any.\n"
    "\n"
    "  --own              only the files of the program's own projects\n"
    "  --offline          only look for files without a link\n" TIMEOUT_AND_TOKENS "\n"
    "example:\n"
    "  aotsym sourcelink check out/app --own\n",
    run_check,
};
