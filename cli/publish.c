#include "cli/publish.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/text.h"
#include "cli/installation.h"

/* A list of files that MSBuild imports into every project. It is set through the environment, so
 * that a project can add to it. The command line would replace it. */
#define IMPORT_PROPERTY "CustomAfterDirectoryBuildTargets"

static void add_import(const char *path)
{
    struct buffer list = {0};
    if (getenv(IMPORT_PROPERTY))
        buffer_printf(&list, "%s;", getenv(IMPORT_PROPERTY));
    for (; *path; path++)
        buffer_printf(&list, strchr("%$@';?*", *path) ? "%%%02X" : "%c", *path);
    setenv(IMPORT_PROPERTY, buffer_cstring(&list), true);
    buffer_deinit(&list);
}

static int run(int argc, char **argv)
{
    if (argc == 2 && (text_equal(argv[1], "--help") || text_equal(argv[1], "-h")))
        return command_help(&publish_command);

    for (int i = 1; i < argc; i++)
        if (strcasestr(argv[i], IMPORT_PROPERTY "="))
            return command_misused(
                &publish_command,
                "the step is imported through %s, so set that in the environment instead",
                IMPORT_PROPERTY);

    struct arena arena = {0};
    struct error err;
    const char *targets = installation_path(&arena, "share/aotsym/AotSym.targets");
    if (access(targets, R_OK) == 0) {
        add_import(targets);
        setenv("MSBUILDTERMINALLOGGER", "off", false); /* which would hide the step's line */
        char **arguments = arena_array(&arena, char *, (size_t)argc + 2);
        arguments[0] = "dotnet";
        memcpy(arguments + 1, argv, (size_t)argc * sizeof *argv);
        execvp(arguments[0], arguments);
        error_set(&err, ERR_IO, "dotnet: %s; install the .NET SDK and put it on PATH",
                  strerror(errno));
    } else {
        error_set(&err, ERR_IO, "%s: %s; install aotsym again", targets, strerror(errno));
    }
    arena_deinit(&arena);
    return command_fail(&err);
}

const struct command publish_command = {
    "publish",
    "run `dotnet publish`, and repair the symbols after the link",
    "usage: aotsym publish [ARGUMENTS OF dotnet publish]\n"
    "\n"
    "Publishes a NativeAOT project with the post-link step, without editing the project. The exit\n"
    "code is that of dotnet. These MSBuild properties steer the step:\n"
    "\n"
    "  -p:AotSymFix=false              leave the symbols as they are\n"
    "  -p:AotSymVerify=warn|error|off  what a failed verification does; warn by default\n"
    "  -p:AotSymTracing=true           link in the tracing core\n"
    "\n"
    "example:\n"
    "  aotsym publish src/Service -c Release -r linux-x64 -o out\n",
    run,
};
