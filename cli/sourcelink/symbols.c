/* symbols.c: `aotsym sourcelink symbols`, which the build runs before the compiler. */
#include <getopt.h>

#include "base/text.h"
#include "cli/sourcelink/sourcelink.h"
#include "cli/terminal.h"
#include "sourcelink/symbol_servers.h"

#define DEFAULT_SERVERS                                                                            \
    "https://msdl.microsoft.com/download/symbols,https://symbols.nuget.org/download/symbols"

static void add_words(text_list *list, char *text, const char *separators)
{
    for (const char *word; (word = strsep(&text, separators));)
        if (*word)
            vec_push(list, word);
}

static bool read_list(const char *path, struct symbol_request *request, struct arena *arena,
                      struct error *err)
{
    struct mapping list;
    if (!mapping_open(&list, path, err))
        return false;
    char *text =
        arena_strndup(arena, list.bytes.size ? (const char *)list.bytes.data : "", list.bytes.size);
    add_words(&request->assemblies, text + (text_after(text, "\xef\xbb\xbf") ? 3 : 0), "\r\n");
    mapping_close(&list);
    return true;
}

static int fetch(struct symbol_request *request, const char *list, struct arena *arena)
{
    struct symbol_result result = {0};
    struct error err;
    bool ok = read_list(list, request, arena, &err) &&
              sourcelink_make_folder(request->into, arena, &request->into, &err) &&
              symbol_servers_fetch(request, &result, &err);
    vec_each (assembly, &result.assemblies)
        puts(*assembly);
    vec_each (warning, &result.warnings)
        terminal_line(stderr, "aotsym: warning AOTSYM004: %s", *warning);
    if (result.wanted_count)
        fprintf(stderr, "aotsym: found %zu of %zu missing PDBs\n", result.found_count,
                result.wanted_count);
    symbol_result_deinit(&result);
    return ok ? EXIT_DONE : command_fail(&err);
}

static int run(int argc, char **argv)
{
    enum { INTO = 256, SERVERS, TIMEOUT };
    static const struct option options[] = {
        {"into", required_argument, NULL, INTO},
        {"servers", required_argument, NULL, SERVERS},
        {"timeout", required_argument, NULL, TIMEOUT},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const struct command *command = &sourcelink_symbols_command;
    struct symbol_request request = {0};
    const char *servers = "";
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        switch (option) {
        case INTO:
            request.into = optarg;
            break;
        case SERVERS:
            servers = optarg;
            break;
        case TIMEOUT:
            if (!sourcelink_parse_seconds(optarg, &request.seconds))
                return command_misused(command, "--timeout takes a whole number of seconds");
            break;
        case 'h':
            return command_help(command);
        default:
            return command_bad_option(command, option, argv);
        }
    }
    if (argc - optind != 1 || !request.into || !*request.into)
        return command_misused(command, "give one list of assemblies, and --into");

    struct arena arena = {0};
    add_words(&request.servers, arena_strdup(&arena, *servers ? servers : DEFAULT_SERVERS),
              ",; \t\r\n");
    int code = fetch(&request, argv[optind], &arena);
    vec_deinit(&request.assemblies);
    vec_deinit(&request.servers);
    arena_deinit(&arena);
    return code;
}

const struct command sourcelink_symbols_command = {
    "sourcelink symbols",
    "get missing PDBs from symbol servers, as AotSymFetchSymbols=true does",
    "usage: aotsym sourcelink symbols LIST --into DIR [--servers URLS] [--timeout SECONDS]\n"
    "\n"
    "LIST is a file with the path of an assembly on each line. Each that lacks its portable PDB "
    "gets\n"
    "a folder under DIR with links to both, if a server has the PDB. Prints the list with those\n"
    "paths put in, for the NativeAOT compiler. A server that fails is a warning.\n"
    "\n"
    "  --servers URLS     with commas between them; by default Microsoft's and nuget.org's\n"
    "  --timeout SECONDS  for each download; 120 by default\n"
    "\n"
    "example:\n"
    "  aotsym sourcelink symbols references.txt --into obj/symbols\n",
    run,
};
