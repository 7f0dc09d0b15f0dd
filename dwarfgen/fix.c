#include "dwarfgen/fix.h"

#include <unistd.h>

#include "base/file.h"
#include "base/parallel.h"
#include "base/staged.h"
#include "base/text.h"
#include "clr/releases.h"
#include "dwarfgen/repair.h"
#include "dwarfgen/traced.h"
#include "image/runtime_release.h"

/* Leaves `out` unopened if the file is at that path already. */
static bool stage_copy(const struct elf_file *file, const char *path, struct staged_file *out,
                       struct error *err)
{
    return file_is_same(file->path, path) || (staged_open(out, path, file->mapping.mode, err) &&
                                              staged_copy(out, &file->mapping, err));
}

static bool commit_copy(struct staged_file *copy, struct error *err)
{
    return !copy->path || staged_commit(copy, err);
}

static bool copy_file(const struct elf_file *file, const char *path, struct error *err)
{
    struct staged_file copy = {0};
    bool ok = stage_copy(file, path, &copy, err) && commit_copy(&copy, err);
    staged_close(&copy);
    return ok;
}

static const char *destination(const struct fix_request *request, struct arena *arena,
                               const struct elf_file *file)
{
    if (!request->output_dir)
        return arena_strdup(arena, file->path);
    return arena_printf(arena, "%s/%s", request->output_dir, path_file_name(file->path));
}

/* Swaps a repaired image for the stock one that was kept. */
static bool reopen_stock(const struct fix_request *request, struct image *image,
                         enum stamp_verdict verdict, struct arena *arena, struct error *err)
{
    static const char *const reasons[] = {
        [STAMP_OLDER] = "by an older aotsym",
        [STAMP_OTHER_INPUTS] = "without these build inputs",
        [STAMP_OTHER_OPTIONS] = "with another choice of --keep-unproven",
    };
    if (!request->stock || access(request->stock, F_OK) != 0)
        return fail(err, ERR_UNSUPPORTED,
                    "%s: was repaired %s, and repairs need the stock file; give that with --stock, "
                    "or link the program again",
                    image->debug->path, reasons[verdict]);

    const char *binary = arena_strdup(arena, image->binary->path);
    struct stamp stamp;
    image_close(image);
    if (!image_open_pair(image, binary, request->stock, err))
        return false;
    return !stamp_read(image->debug, &stamp) ||
           fail(err, ERR_UNSUPPORTED,
                "%s: is a repaired file, not the stock one; link the program again",
                request->stock);
}

/* `verify` finds a private name of the runtime that is gone, but not one that has changed its
 * meaning. So on a newer release, nothing that reads the runtime's state is confirmed. */
static const char *doubts_about_runtime(const struct image *image, struct arena *arena)
{
    struct runtime_release release = runtime_release_of(image);
    const char *off = image_is_traced(image) ? traced_missing_features(image, arena) : NULL;
    if (release.major <= CLR_NEWEST_TESTED)
        return off;
    return arena_printf(arena,
                        "this aotsym was tested up to .NET %d, so on .NET %s it could not confirm: "
                        "values in debuggers, exceptions and locks in `stack`, objects and async "
                        "chains in `heap`, lines in logs%s%s",
                        CLR_NEWEST_TESTED, release.version, off ? "; " : "", off ? off : "");
}

struct output {
    const struct image *image;
    struct catalog *catalog;
    const struct stamp *stamp;
    struct fix_result *result;
    const char *binary_path;
    struct staged_file binary;
};

static bool write_symbols(void *context, struct error *err)
{
    struct output *o = context;
    struct fix_result *result = o->result;
    return result->was_current
               ? copy_file(o->image->debug, result->path, err)
               : repair_image(o->image, o->catalog, o->stamp, result->path, &result->report, err);
}

static bool stage_binary(void *context, struct error *err)
{
    struct output *o = context;
    return o->image->binary == o->image->debug ||
           stage_copy(o->image->binary, o->binary_path, &o->binary, err);
}

/* The binary is copied meanwhile, and appears only after its symbols. */
static bool write_output(struct output *o, struct error *err)
{
    static parallel_step *const steps[] = {write_symbols, stage_binary};
    bool ok = parallel_steps(steps, COUNT_OF(steps), o, err) && commit_copy(&o->binary, err);
    staged_close(&o->binary);
    return ok;
}

static bool fix_image(const struct fix_request *request, struct image *image,
                      struct catalog *catalog, struct fix_result *out, struct error *err)
{
    struct arena *arena = &out->arena;
    struct stamp found, wanted = stamp_make(catalog_digest(catalog), request->keep_unproven);
    bool is_repaired = stamp_read(image->debug, &found);
    enum stamp_verdict verdict = stamp_compare(&found, &wanted);
    out->path = destination(request, arena, image->debug);
    out->was_current = is_repaired && verdict == STAMP_CURRENT;

    if (request->stock && (file_is_same(request->stock, image->debug->path) ||
                           file_is_same(request->stock, image->binary->path)))
        return fail(err, ERR_UNSUPPORTED, "%s: is the program itself; give --stock another path",
                    request->stock);
    if (is_repaired && !out->was_current && !reopen_stock(request, image, verdict, arena, err))
        return false;
    if (!is_repaired && request->stock && !copy_file(image->debug, request->stock, err))
        return false;
    if (request->output_dir && !file_make_folders(out->path, 0777, err))
        return false;

    const char *binary_path = destination(request, arena, image->binary);
    if (!write_output(&(struct output){image, catalog, &wanted, out, binary_path}, err))
        return false;
    catalog_warnings(catalog, arena, &out->warnings);
    if (catalog_missing(catalog) && !out->was_current)
        out->missing = arena_strdup(arena, catalog_missing(catalog));
    out->doubts = doubts_about_runtime(image, arena);
    return !image_is_traced(image) || traced_binary_add_names(binary_path, out->path, err);
}

struct opening {
    const struct fix_request *request;
    struct image image;
    struct catalog *catalog;
};

static bool open_image(void *context, struct error *err)
{
    struct opening *o = context;
    return image_open(&o->image, o->request->program, err) &&
           (image_is_managed(o->image.binary) ||
            fail(err, ERR_UNSUPPORTED,
                 "%s: is not a NativeAOT program; give one that was published with PublishAot=true",
                 o->image.binary->path));
}

static bool open_catalog(void *context, struct error *err)
{
    struct opening *o = context;
    return catalog_open(o->request->rsp, &o->catalog, err);
}

bool fix_program(const struct fix_request *request, struct fix_result *out, struct error *err)
{
    static parallel_step *const steps[] = {open_image, open_catalog};
    struct opening o = {request};
    *out = (struct fix_result){0};
    memory_return_promptly();
    bool ok = parallel_steps(steps, COUNT_OF(steps), &o, err) &&
              fix_image(request, &o.image, o.catalog, out, err);
    catalog_close(o.catalog);
    image_close(&o.image);
    return ok;
}
