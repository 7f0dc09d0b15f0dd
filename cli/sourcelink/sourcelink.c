#include "cli/sourcelink/sourcelink.h"

#include <errno.h>
#include <limits.h>

#include "base/file.h"
#include "cli/terminal.h"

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

bool sourcelink_make_folder(const char *path, struct arena *arena, const char **out,
                            struct error *err)
{
    const char *inside = arena_printf(arena, "%s/", path);
    return file_make_folders(inside, 0777, err) &&
           ((*out = realpath(inside, arena_array(arena, char, PATH_MAX))) ||
            fail(err, ERR_IO, "%s: %s", path, strerror(errno)));
}

const struct command sourcelink_command = {
    .name = "aotsym sourcelink",
    .summary = "show, fetch, check or add the links to source files",
    .usages = USAGES("COMMAND [ARGUMENTS]"),
    .description = "FILE is an ELF program or its symbol file, a Windows or portable PDB, or an "
                   "assembly. For private repositories, set `AOTSYM_TOKENS`.",
    .examples = EXAMPLES({"Get the text of a file that a frame names",
                          "aotsym sourcelink fetch out/app Program.cs"}),
    .page = "source.md",
    .subcommands =
        SUBCOMMANDS(&sourcelink_show_command, &sourcelink_fetch_command, &sourcelink_check_command,
                    &sourcelink_inject_command, &sourcelink_symbols_command),
};
