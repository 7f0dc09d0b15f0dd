#include "tests/unit/metadata/project.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/memory.h"

static const char *path_of(const struct project *project, const char *name, char out[PATH_MAX])
{
    snprintf(out, PATH_MAX, "%s/%s", project->folder, name);
    return out;
}

int project_setup(void **state)
{
    static const char rsp[] = "app.dll\n-o:app.o\n-r:lib.dll\n--mstat:app.mstat\n";
    struct project *project = *state = memory_zeroed(1, sizeof *project);
    const char *temporary = getenv("TMPDIR");
    snprintf(project->folder, sizeof project->folder, "%s/aotsym-XXXXXX",
             temporary ? temporary : "/tmp");
    assert_non_null(mkdtemp(project->folder));
    project_write(project, "app.ilc.rsp", (struct bytes){(const uint8_t *)rsp, strlen(rsp)});
    return 0;
}

int project_teardown(void **state)
{
    static const char *const names[] = {"app.ilc.rsp", "app.dll", "app.pdb",
                                        "app.mstat",   "app.o",   "lib.dll"};
    struct project *project = *state;
    char path[PATH_MAX];
    catalog_close(project->catalog);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        unlink(path_of(project, names[i], path));
    int result = rmdir(project->folder);
    free(project);
    return result;
}

void project_write(struct project *project, const char *name, struct bytes contents)
{
    char path[PATH_MAX];
    unlink(path_of(project, name, path)); /* an open catalog may have it mapped */
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(contents.data, 1, contents.size, file), contents.size);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(utimes(path, (struct timeval[2]){{0}}), 0);
}

void project_save(struct project *project, const char *name, struct buffer contents)
{
    project_write(project, name, buffer_bytes(&contents));
    buffer_deinit(&contents);
}

bool project_open(struct project *project)
{
    char path[PATH_MAX];
    catalog_close(project->catalog);
    return catalog_open(path_of(project, "app.ilc.rsp", path), &project->catalog, &project->err);
}

const char *project_type(struct project *project, const char *mangled)
{
    const struct managed_type *type = catalog_type(project->catalog, mangled);
    return type ? type->full_name : "?";
}

const char *project_method(struct project *project, const char *symbol)
{
    const struct managed_method *method = catalog_method(project->catalog, symbol);
    return method ? method->full_name : "?";
}

void project_expect(struct project *project, enum error_kind kind, const char *words)
{
    assert_false(project->catalog && catalog_status(project->catalog, &project->err));
    if (project->err.kind != kind || !strstr(project->err.text, words))
        fail_msg("error %d: %s\n", project->err.kind, project->err.text);
}
