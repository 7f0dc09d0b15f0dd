#include "cli/publish.h"

#include <errno.h>
#include <signal.h>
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

static int run(const struct arguments *given)
{
    for (char **word = given->operands; *word; word++)
        if (strcasestr(*word, IMPORT_PROPERTY "="))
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
        char **arguments = arena_array(&arena, char *, given->operand_count + 3);
        arguments[0] = "dotnet";
        arguments[1] = "publish";
        memcpy(arguments + 2, given->operands, given->operand_count * sizeof *arguments);
        signal(SIGXFSZ, SIG_DFL); /* or dotnet and its children would inherit it ignored */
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
    .name = "aotsym publish",
    .summary = "run `dotnet publish`, and repair the symbols after the link",
    .usages = USAGES("[ARGUMENTS OF dotnet publish]"),
    .description = "This does what the AotSym package does, without editing the project. The exit "
                   "code is that of dotnet. `-p:AotSymVerify=error` makes a failed verification "
                   "fail the build, `-p:AotSymTracing=true` links in the tracing agent, and "
                   "`-p:AotSymFetchSymbols=true` gets missing PDBs from symbol servers.",
    .examples = EXAMPLES(
        {"Publish the project in this folder", "aotsym publish -c Release -r linux-x64 -o out"}),
    .page = "publishing.md",
    .order = OPTIONS_FOREIGN,
    .run = run,
};
