#include "cli/debug/launch.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/text.h"
#include "cli/installation.h"

struct debugger {
    const struct command *command;
    const char *variable;  /* of the environment, which names the program */
    const char *extension; /* from the prefix */
    const char *(*find)(struct arena *arena);
    const char *early_option; /* which runs a command before the program is read */
    void (*write_loading)(struct buffer *out, const char *path);
};

static const char *find_gdb(struct arena *arena)
{
    (void)arena;
    return "gdb";
}

/* The N of a name that ends in `lldb-N` or has `llvm-N` for a folder, or zero. */
static unsigned long version_in(const char *path)
{
    const char *number = text_after(path_file_name(path), "lldb-");
    if (!number && strstr(path, "/llvm-"))
        number = strstr(path, "/llvm-") + strlen("/llvm-");
    return number ? strtoul(number, NULL, 10) : 0;
}

/* Debian has `lldb-19` beside an `lldb` that links to an older one. An `lldb` whose version does
 * not show in its path is one that the user put there, and is taken when no numbered one precedes
 * it. */
static const char *find_lldb(struct arena *arena)
{
    const char *best = NULL;
    unsigned long best_version = 0;
    char *folders = arena_strdup(arena, getenv("PATH") ? getenv("PATH") : "/usr/bin");
    for (char *folder; (folder = strsep(&folders, ":"));) {
        for (unsigned long number = 0; number < 100; number++) {
            const char *path = arena_printf(arena, number ? "%s/lldb-%lu" : "%s/lldb",
                                            *folder ? folder : ".", number);
            char *real = access(path, X_OK) == 0 ? realpath(path, NULL) : NULL;
            if (!real)
                continue;
            unsigned long version = number ? number : version_in(real);
            free(real);
            if (!version && !best)
                return path;
            if (version > best_version) {
                best = path;
                best_version = version;
            }
        }
    }
    return best ? best : "lldb";
}

/* `source` takes the rest of the line as it is. */
static void write_gdb_loading(struct buffer *out, const char *path)
{
    buffer_printf(out, "source %s", path);
}

/* Nothing is special between single quotes, not even a backtick. */
static void write_lldb_loading(struct buffer *out, const char *path)
{
    buffer_text(out, "command script import '");
    for (; *path; path++)
        buffer_printf(out, *path == '\'' ? "'\"%c\"'" : "%c", *path);
    buffer_u8(out, '\'');
}

static int launch(const struct debugger *debugger, const struct arguments *given)
{
    struct arena arena = {0};
    struct buffer loading = {0};
    struct error err;
    const char *extension = installation_path(&arena, debugger->extension);
    if (access(extension, R_OK) == 0) {
        const char *chosen = getenv(debugger->variable);
        debugger->write_loading(&loading, extension);
        const char **arguments = arena_array(&arena, const char *, given->operand_count + 4);
        arguments[0] = chosen && *chosen ? chosen : debugger->find(&arena);
        arguments[1] = debugger->early_option;
        arguments[2] = buffer_cstring(&loading);
        memcpy(arguments + 3, given->operands, given->operand_count * sizeof *arguments);
        signal(SIGXFSZ, SIG_DFL); /* or the debugged program would inherit it ignored */
        execvp(arguments[0], (char **)arguments);
        error_set(&err, ERR_IO, "%s: %s; install %s, or set %s to it", arguments[0],
                  strerror(errno), command_word(debugger->command), debugger->variable);
    } else {
        error_set(&err, ERR_IO, "%s: %s; install aotsym again", extension, strerror(errno));
    }
    buffer_deinit(&loading);
    arena_deinit(&arena);
    return command_fail(&err);
}

static int run_gdb(const struct arguments *arguments)
{
    static const struct debugger gdb = {
        &gdb_command, "AOTSYM_GDB", "share/aotsym/python/aotsym-gdb.py",
        find_gdb,     "-iex",       write_gdb_loading,
    };
    return launch(&gdb, arguments);
}

static int run_lldb(const struct arguments *arguments)
{
    static const struct debugger lldb = {
        &lldb_command, "AOTSYM_LLDB", "share/aotsym/python/aotsym_lldb",
        find_lldb,     "-O",          write_lldb_loading,
    };
    return launch(&lldb, arguments);
}

const struct command gdb_command = {
    .name = "aotsym gdb",
    .summary = "start gdb with C# values, stacks and exceptions",
    .usages = USAGES("[ARGUMENTS OF gdb]"),
    .description =
        "Runs `$AOTSYM_GDB`, or else gdb, with the extension loaded. In it, `dotnet help` "
        "lists the commands. The exit code is that of gdb.",
    .examples =
        EXAMPLES({"Debug a program with arguments", "aotsym gdb --args out/app --port 8080"},
                 {"Open a core file", "aotsym gdb out/app core"}),
    .page = "debugging.md",
    .order = OPTIONS_FOREIGN,
    .run = run_gdb,
};

const struct command lldb_command = {
    .name = "aotsym lldb",
    .summary = "start lldb with C# values, stacks and exceptions",
    .usages = USAGES("[ARGUMENTS OF lldb]"),
    .description =
        "Runs `$AOTSYM_LLDB`, or else the newest lldb on `PATH`, with the extension "
        "loaded. In it, `dotnet help` lists the commands. The exit code is that of lldb.",
    .examples = EXAMPLES({"Debug a program with arguments", "aotsym lldb -- out/app --port 8080"},
                         {"Open a core file", "aotsym lldb out/app --core core"}),
    .page = "debugging.md",
    .order = OPTIONS_FOREIGN,
    .run = run_lldb,
};
