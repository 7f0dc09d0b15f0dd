#include "image/symbol_file.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <unistd.h>

#include "base/text.h"
#include "image/image.h"

struct finder {
    struct symbol_file *symbols;
    struct bytes build_id;
    struct error *err; /* the first reason why a file would not do */
    bool has_reason;
    const char *advice; /* what came of asking debuginfod, and what to do about it */
};

static bool is_wanted_build(const struct finder *f, const struct elf_file *file, struct error *err)
{
    return bytes_equal(file->build_id, f->build_id) ||
           fail(err, ERR_MISMATCH,
                "%s: belongs to another build; use the files that were published with the program",
                file->path);
}

static bool open_table(struct symbol_file *symbols, struct error *err)
{
    const struct elf_file *file = &symbols->file;
    struct bytes names = elf_file_data(file, NAMES_SECTION);
    if (!image_is_managed(file))
        return fail(err, ERR_UNSUPPORTED, "%s: is not a NativeAOT program", file->path);
    if (!names.size)
        return fail(err, ERR_UNSUPPORTED, "%s: has no name table; run `aotsym fix` on it",
                    file->path);
    const char *problem =
        name_table_open(&symbols->names, names, elf_file_data(file, LINES_SECTION));
    return !problem || fail(err, ERR_MALFORMED, "%s: %s", file->path, problem);
}

static bool try_file(struct finder *f, const char *path)
{
    struct elf_file *file = &f->symbols->file;
    struct error reason;
    if (!path || access(path, F_OK) != 0)
        return false;
    if (elf_file_open(file, path, &reason) && is_wanted_build(f, file, &reason) &&
        open_table(f->symbols, &reason))
        return true;
    elf_file_close(file);
    if (!f->has_reason)
        *f->err = reason;
    f->has_reason = true;
    return false;
}

/* The client is loaded only now, since it brings libcurl with it. NULL if it finds nothing. */
static const char *download(struct finder *f)
{
    struct arena *arena = &f->symbols->arena;
    const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR), *found = NULL;
    if (!servers || !*servers) {
        f->advice = ", or set DEBUGINFOD_URLS";
        return NULL;
    }
    void *library = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY);
    if (!library) {
        f->advice = arena_printf(
            arena, ", or install libdebuginfod, which DEBUGINFOD_URLS needs (%s)", dlerror());
        return NULL;
    }
#define FROM_LIBRARY(name) ((__typeof__(name) *)dlsym(library, #name))
    debuginfod_client *client = FROM_LIBRARY(debuginfod_begin)();
    char *path = NULL;
    int fd = -ENOMEM; /* a failure is a negative errno */
    if (client) {
        fd = FROM_LIBRARY(debuginfod_find_debuginfo)(client, f->build_id.data,
                                                     (int)f->build_id.size, &path);
        FROM_LIBRARY(debuginfod_end)(client);
    }
    if (fd >= 0) {
        found = arena_strdup(arena, path);
        close(fd);
    } else if (fd == -ENOENT) {
        f->advice = ". No server in DEBUGINFOD_URLS gave it; that answer is cached for ten "
                    "minutes, and DEBUGINFOD_VERBOSE=1 shows the requests";
    } else {
        f->advice = arena_printf(arena, ". Asking the servers in DEBUGINFOD_URLS failed: %s",
                                 strerror(-fd));
    }
    free(path);
    return found;
}

static bool try_build_id(struct finder *f, const char *sysroot)
{
    struct arena *arena = &f->symbols->arena;
    if (f->build_id.size < 2)
        return false;
    const char *id = arena_hex(arena, f->build_id);
    const char *path = arena_printf(arena, "/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
    return (sysroot && try_file(f, arena_printf(arena, "%s%s", sysroot, path))) ||
           try_file(f, path) || try_file(f, download(f));
}

static bool find_for_program(struct finder *f, const struct elf_file *program, const char *sysroot)
{
    struct arena *arena = &f->symbols->arena;
    if (!f->build_id.size)
        f->build_id =
            (struct bytes){arena_copy(arena, program->build_id.data, program->build_id.size, 1),
                           program->build_id.size};
    if (!is_wanted_build(f, program, f->err))
        return false;
    bool is_stripped = !elf_file_section(program, ".debug_info");
    if (try_file(f, is_stripped ? image_find_debug(arena, program) : program->path) ||
        try_build_id(f, sysroot))
        return true;
    if (is_stripped && !image_is_managed(program))
        return try_file(f, program->path);
    if (!f->has_reason)
        error_set(
            f->err, ERR_IO,
            "%s: its symbol file is not beside it, and was not found by its build id %s; put it "
            "there%s",
            program->path, arena_hex(arena, f->build_id), f->advice);
    if (!is_stripped || !elf_file_section(program, NAMES_SECTION))
        return false;
    f->symbols->problem = arena_strdup(arena, f->err->text);
    return try_file(f, program->path);
}

bool symbol_file_open(struct symbol_file *symbols, const struct symbol_search *search,
                      struct error *err)
{
    *symbols = (struct symbol_file){0};
    struct finder f = {symbols, search->build_id, err, .advice = ""};
    if (!search->program)
        return try_build_id(&f, search->sysroot) ||
               (!f.has_reason && fail(err, ERR_IO,
                                      "no symbols were found for the build id %s; put them under "
                                      "/usr/lib/debug/.build-id%s",
                                      arena_hex(&symbols->arena, f.build_id), f.advice));

    struct elf_file program = {0};
    bool ok = elf_file_open(&program, arena_strdup(&symbols->arena, search->program), err) &&
              find_for_program(&f, &program, search->sysroot);
    elf_file_close(&program);
    return ok;
}

void symbol_file_close(struct symbol_file *symbols)
{
    elf_file_close(&symbols->file);
    arena_deinit(&symbols->arena);
    *symbols = (struct symbol_file){0};
}
