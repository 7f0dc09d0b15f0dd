#include "jit-recorder/library/mapped_files.h"

#include <limits.h>
#include <stdio.h>

struct mapped_file {
    uintptr_t start, end;
    const char *stem;
};

/* Only mappings that held a name: assemblies and the managed heap, which both stay. */
static VEC(struct mapped_file) seen;
static struct arena stems;

/* Leaves the line of /proc/self/maps in `line`: "START-END PERMISSIONS OFFSET DEVICE INODE PATH" */
static bool find_mapping(uintptr_t address, char *line, int line_size, struct mapped_file *out)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return false;
    bool found = false;
    while (!found && fgets(line, line_size, maps)) {
        char *dash;
        out->start = strtoul(line, &dash, 16);
        out->end = *dash == '-' ? strtoul(dash + 1, NULL, 16) : 0;
        found = out->start <= address && address < out->end;
    }
    fclose(maps);
    return found;
}

static const char *look_up(uintptr_t address)
{
    vec_each (file, &seen)
        if (file->start <= address && address < file->end)
            return file->stem;

    char line[2 * PATH_MAX];
    struct mapped_file file = {.stem = ""};
    if (!find_mapping(address, line, sizeof line, &file))
        return "";
    const char *slash = strrchr(line, '/'), *dot = strrchr(line, '.');
    if (slash && dot > slash)
        file.stem = arena_strndup(&stems, slash + 1, (size_t)(dot - slash - 1));
    vec_push(&seen, file);
    return file.stem;
}

const char *mapped_file_stem(struct recorder_thread *thread, uintptr_t address)
{
    thread_lock(thread);
    const char *stem = look_up(address);
    thread_unlock(thread);
    return stem;
}
