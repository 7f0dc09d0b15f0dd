#include "eventpipe/no_socket.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "eventpipe/proc.h"
#include "image/elf_file.h"
#include "stacks/name_table.h"

/* Of a socket's 107 bytes, its own name takes up to 44. */
enum { SAFE_FOLDER_LENGTH = 63 };

/* Each `check` function fails if it finds the cause that it looks for. */

static bool check_access(pid_t task, struct error *err)
{
    char root[PATH_MAX];
    proc_path_of(task, "/", root);
    return access(root, F_OK) == 0 || (errno != EACCES && errno != EPERM) ||
           fail(err, ERR_IO,
                "its diagnostics socket cannot be looked for, because /proc/%d/root may not be "
                "read. Run aotsym as its user, or as root with CAP_SYS_PTRACE",
                task);
}

static bool check_switches(pid_t task, struct error *err)
{
    static const char *const switches[] = {
        "DOTNET_EnableDiagnostics", "DOTNET_EnableDiagnostics_IPC", "COMPlus_EnableDiagnostics",
        "COMPlus_EnableDiagnostics_IPC"};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(switches); i++) {
        char *value = proc_variable(task, switches[i]);
        ok = !value || !text_equal(value, "0") ||
             fail(err, ERR_UNSUPPORTED, "it has no diagnostics socket, because it runs with %s=0",
                  switches[i]);
        free(value);
    }
    return ok;
}

static bool check_lost_socket(pid_t task, struct error *err)
{
    char *bound = proc_bound_socket(task, SOCKET_NAME_START), path[PATH_MAX];
    if (!bound)
        return true;
    proc_path_of(task, bound, path);
    if (access(path, F_OK) != 0 && errno == ENOENT)
        error_set(err, ERR_IO,
                  "its diagnostics socket is no longer at %s. It makes one only when it starts",
                  bound);
    else
        error_set(err, ERR_IO, "its diagnostics socket, %s, cannot be reached", bound);
    free(bound);
    return false;
}

static bool has_tracing_agent(pid_t task)
{
    char path[PATH_MAX];
    struct elf_file program = {0};
    struct error ignored;
    snprintf(path, sizeof path, "/proc/%d/exe", task);
    bool has_agent =
        elf_file_open(&program, path, &ignored) && elf_file_section(&program, HOOK_POINTS_SECTION);
    elf_file_close(&program);
    return has_agent;
}

static bool check_folder(pid_t task, const char *folder, struct error *err)
{
    char path[PATH_MAX];
    bool has_agent = has_tracing_agent(task);
    const char *start = has_agent ? "it has the tracing agent, but could not make its socket"
                                  : "it has no diagnostics socket, and could make none";
    proc_path_of(task, folder, path);
    if (access(path, W_OK | X_OK) != 0)
        return fail(err, ERR_UNSUPPORTED, "%s in %s: %s. Start it with another TMPDIR", start,
                    folder, strerror(errno));
    if (strlen(folder) > SAFE_FOLDER_LENGTH)
        return fail(err, ERR_UNSUPPORTED,
                    "it has no diagnostics socket. Its TMPDIR has %zu bytes, and more than %d may "
                    "leave no room for one",
                    strlen(folder), SAFE_FOLDER_LENGTH);
    return !has_agent ||
           fail(err, ERR_UNSUPPORTED,
                "it has the tracing agent, but has made no socket in %s. Could its user "
                "write there when it started?",
                folder);
}

bool no_socket_explain(pid_t task, const char *folder, struct error *err)
{
    if (check_access(task, err) && check_lost_socket(task, err) && check_switches(task, err) &&
        check_folder(task, folder, err))
        error_set(err, ERR_UNSUPPORTED, "it has no diagnostics socket. " NO_SOCKET_ADVICE);
    return false;
}
