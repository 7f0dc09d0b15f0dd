#include "cli/sourcelink/sourcelink.h"

#include <errno.h>
#include <limits.h>

#include "base/text.h"
#include "cli/terminal.h"
#include "sourcelink/cache.h"

static const struct command *const subcommands[] = {
    &sourcelink_show_command,   &sourcelink_fetch_command,   &sourcelink_check_command,
    &sourcelink_inject_command, &sourcelink_symbols_command,
};

static const char *short_name(const struct command *subcommand)
{
    return text_after(subcommand->name, "sourcelink ");
}

static bool has_source_link(const struct symbols *symbols, const struct sources *sources)
{
    vec_each (file, &sources->files)
        if (file->is_embedded)
            return true;
    return sources->map.links.count || (symbols->kind == SYMBOLS_ELF && sources->files.count);
}

int sourcelink_read(const char *path, struct symbols *symbols, struct sources *sources)
{
    static const char *const remedies[] = {
        [SYMBOLS_ELF] = "publish with `aotsym publish`, or run `aotsym fix` with --rsp",
        [SYMBOLS_WINDOWS_PDB] = "add it with `aotsym sourcelink inject`",
        [SYMBOLS_PORTABLE_PDB] = "build it in a git checkout that has a remote",
    };
    struct error err;
    if (!symbols_open(symbols, path, SYMBOLS_ANYWHERE, &err) ||
        !symbols_sources(symbols, sources, &err))
        return command_fail(&err);
    if (has_source_link(symbols, sources))
        return EXIT_DONE;
    terminal_line(stderr, "aotsym: %s: has no Source Link; %s", path, remedies[symbols->kind]);
    return EXIT_FINDINGS;
}

bool sourcelink_parse_seconds(const char *text, unsigned *out)
{
    enum { DAY = 24 * 60 * 60 };
    char *end;
    long seconds = strtol(text, &end, 10);
    *out = (unsigned)seconds;
    return !*end && seconds > 0 && seconds <= DAY;
}

bool sourcelink_make_folder(const char *path, struct arena *arena, const char **out,
                            struct error *err)
{
    const char *inside = arena_printf(arena, "%s/", path);
    return cache_make_way(inside, err) &&
           ((*out = realpath(inside, arena_array(arena, char, PATH_MAX))) ||
            fail(err, ERR_IO, "%s: %s", path, strerror(errno)));
}

static int run(int argc, char **argv)
{
    if (argc < 2)
        return command_misused(&sourcelink_command, "give a subcommand");
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        if (text_equal(argv[1], short_name(subcommands[i])))
            return subcommands[i]->run(argc - 1, argv + 1);
    if (!text_equal(argv[1], "--help") && !text_equal(argv[1], "-h"))
        return command_misused(&sourcelink_command, "unknown subcommand %s", argv[1]);

    command_help(&sourcelink_command);
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        printf("  %-8s %s\n", short_name(subcommands[i]), subcommands[i]->summary);
    puts("\n`aotsym sourcelink SUBCOMMAND --help` tells more.");
    return EXIT_DONE;
}

const struct command sourcelink_command = {
    "sourcelink",
    "show, fetch, check or add the links to a program's source files",
    "usage: aotsym sourcelink SUBCOMMAND [ARGUMENTS]\n\n",
    run,
};
