#include "jit-recorder/library/real_jit.h"

#include <stdio.h>
#include <string.h>

#include "jit-recorder/library/old_glibc.h"

static bool read_line(FILE *file, char out[PATH_MAX])
{
    char *end = fgets(out, PATH_MAX, file) ? strchr(out, '\n') : NULL;
    if (end)
        *end = 0;
    return end;
}

static bool read_settings(char jit_path[PATH_MAX], char object_path[PATH_MAX])
{
    Dl_info own;
    const char *slash = dladdr(jit_versions, &own) ? strrchr(own.dli_fname, '/') : NULL;
    char path[PATH_MAX];
    if (!slash || snprintf(path, sizeof path, "%.*s/settings", (int)(slash - own.dli_fname),
                           own.dli_fname) >= (int)sizeof path)
        return false;
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool ok = read_line(file, jit_path) && read_line(file, object_path) && fgetc(file) == EOF;
    fclose(file);
    return ok;
}

const char *real_jit_start(struct real_jit *real, void *host)
{
    char jit_path[PATH_MAX];
    if (!read_settings(jit_path, real->object_path))
        return "the recorder cannot read its settings";
    real->library = dlopen(jit_path, RTLD_LAZY);
    if (!real->library)
        return dlerror();
    void (*start_up)(void *) = dlsym(real->library, "jitStartup");
    struct jit *(*get_jit)(void) = dlsym(real->library, "getJit");
    if (start_up && get_jit) {
        start_up(host);
        real->jit = get_jit();
    }
    if (!real->jit)
        return "the compiler's JIT does not start as those of .NET 8 to 11 do";

    struct jit_guid guid;
    real->jit->methods->get_version(real->jit, &guid);
    jit_format_guid(&guid, real->guid);
    real->version = jit_find_version(real->guid);
    return NULL;
}
