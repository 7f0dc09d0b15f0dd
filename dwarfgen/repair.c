#include "dwarfgen/repair.h"

#include "base/parallel.h"
#include "base/text.h"
#include "dwarfgen/native/native.h"
#include "dwarfgen/passes/passes.h"
#include "dwarfgen/read/read.h"
#include "dwarfgen/table/table.h"
#include "dwarfgen/write/awaits.h"
#include "dwarfgen/write/frames.h"
#include "dwarfgen/write/managed.h"
#include "dwarfgen/write/source_links.h"
#include "dwarfgen/write/symbols.h"
#include "image/rewrite.h"

struct job {
    const struct image *image;
    struct catalog *catalog;
    struct stamp stamp;
    struct report *report;
    _Atomic size_t dwarf_readers;
    struct model model;
    struct record_join join;
    struct rewrite file;
    struct sections sections;
    struct symbol_table symbols;
    struct table_sections table;
    struct build_sources build;
    struct sources native_files;
    struct source_links links;
    struct buffer awaits;
    struct native_counts native;
    struct managed_counts managed;
};

static bool check_supported(const struct image *image, struct error *err)
{
    const struct elf_file *file = image->debug;
    if (!image->symbols.count || !elf_file_section(file, ".strtab"))
        return fail(err, ERR_UNSUPPORTED,
                    "%s: has no symbol table; give the file as it was published", file->path);
    vec_each (section, &file->sections)
        if (section->header.sh_type == SHT_RELA && !(section->header.sh_flags & SHF_ALLOC))
            return fail(err, ERR_UNSUPPORTED,
                        "%s: keeps its relocations, which a repair would break; link it without "
                        "--emit-relocs",
                        file->path);
    return true;
}

static bool read_symbols(void *context, struct error *err)
{
    struct job *job = context;
    struct model *model = &job->model;
    if (!labels_read(job->image, job->catalog, &model->labels, err) ||
        !frames_read(job->image, &model->frames, err))
        return false;
    catalog_evict(job->catalog);
    elf_file_evict(job->image->binary, "");
    symbols_carry(model, &job->symbols);
    elf_file_evict(job->image->debug, ".strtab");
    runtime_facts_read(job->image, &model->labels.others, &model->runtime);
    return true;
}

static bool read_managed(void *context, struct error *err)
{
    struct job *job = context;
    if (!model_read(&job->model, err))
        return false;
    passes_run_early(&job->model, job->report);
    return true;
}

/* `.debug_frame` stays, because the name table is made from it. */
static void leave_dwarf(struct job *job)
{
    static const char *const prefixes[] = {".debug_info", ".debug_types", ".debug_str",
                                           ".debug_line", ".debug_loc",   ".debug_r"};
    if (--job->dwarf_readers > 0)
        return;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        elf_file_discard(job->image->debug, prefixes[i]);
}

static bool repair_managed(void *context, struct error *err)
{
    static parallel_step *const steps[] = {read_symbols, read_managed};
    struct job *job = context;
    if (!parallel_steps(steps, COUNT_OF(steps), job, err) ||
        !passes_run_program(&job->model, &job->build, &job->join, job->report, err))
        return false;
    leave_dwarf(job);
    passes_run_methods(&job->model, job->catalog, &job->join, job->stamp.keep_unproven,
                       job->report);
    job->stamp.is_recorded = job->model.has_record;
    awaits_write(&job->model, job->catalog, &job->awaits);
    return true;
}

static bool carry_native(void *context, struct error *err)
{
    struct job *job = context;
    bool ok = native_carry(job->image, &job->sections, &job->native_files, &job->native, err);
    leave_dwarf(job);
    return ok;
}

static bool repair_everything(struct job *job, struct error *err)
{
    static parallel_step *const steps[] = {repair_managed, carry_native};
    job->dwarf_readers = COUNT_OF(steps);
    if (!parallel_steps(steps, COUNT_OF(steps), job, err))
        return false;
    build_sources_link_runtime(&job->build, &job->native_files, &job->links.runtime);
    return catalog_status(job->catalog, err);
}

/* The repairs that reading and writing make by themselves. */
static void report_rest(const struct job *job, struct report *out)
{
    const struct {
        struct repair repair;
        size_t count;
    } rest[] = {
        {{"list-format", GROUP_VALUES, "version 4 location lists in a version 5 unit"},
         job->model.mislabelled_lists},
        {{"references", GROUP_VALUES, "definitions that missed their declaration"},
         job->model.misdirected_references},
        {{"untyped-variables", GROUP_VALUES, "variables whose type did not load"},
         job->model.untyped_variables},
        {{"bad-locations", GROUP_VALUES, "malformed locations dropped"}, job->model.bad_locations},
        {{"declaration-sizes", GROUP_STRUCTURE, "class declarations given a size"},
         job->managed.declarations},
        {{"sequences", GROUP_LINES, "line sequences that end with their code"},
         job->managed.sequences},
        {{"source-links", GROUP_LINES, "source files given their URL"}, job->links.linked_count},
        {{"embedded-sources", GROUP_LINES, "source files carried over from a PDB"},
         job->links.embedded_count},
        {{"units", GROUP_STRUCTURE, "managed units, each with its true ranges"},
         job->managed.units},
        {{"bookkeeping-symbols", GROUP_STRUCTURE, "labels on the runtime's own tables dropped"},
         job->symbols.dropped_count},
        {{"dead-entries", GROUP_STRUCTURE, "native entries for code that the linker dropped"},
         job->native.dead_entries},
        {{"dead-sequences", GROUP_STRUCTURE, "native line sequences for such code"},
         job->native.dead_sequences},
        {{"dead-frames", GROUP_STRUCTURE, "native unwind entries for such code"},
         job->native.dead_frames},
        {{"whole-strings", GROUP_STRUCTURE, "native names that began inside another string"},
         job->native.split_strings},
        {{"repeated-files", GROUP_STRUCTURE, "files listed twice in a native line table"},
         job->native.repeated_files},
        {{"macro-tables", GROUP_STRUCTURE, "native macro tables left out"},
         job->native.macro_tables},
    };
    for (size_t i = 0; i < COUNT_OF(rest); i++)
        report_add(out, rest[i].repair, rest[i].count);
}

static bool save(struct job *job, struct error *err)
{
    /* These point into the sections that were rewritten. */
    static const char *const outdated[] = {
        ".debug_str_offsets",  ".debug_names",    ".gdb_index",
        ".debug_pubnames",     ".debug_pubtypes", ".debug_gnu_pubnames",
        ".debug_gnu_pubtypes", ".debug_macro",    ".debug_macinfo",
    };
    const struct elf_file *source = job->image->debug;
    struct rewrite *file = &job->file;
    bool compress = elf_file_section(source, ".debug_info")->header.sh_flags & SHF_COMPRESSED;
    bool fits = true;
    struct buffer stamp_text = {0};
    stamp_write(&job->stamp, &stamp_text);

    /* Every debugger inflates the entries whole as it starts, and they would only halve. */
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
        vec_push(&file->changes,
                 (struct section_change){debug_section_names[i], buffer_bytes(&job->sections.of[i]),
                                         0, compress && i != DEBUG_INFO});
    for (size_t i = 0; i < COUNT_OF(outdated); i++)
        vec_push(&file->changes, (struct section_change){outdated[i]});
    symbols_add_sections(&job->symbols);
    table_add_sections(&job->table, file);
    if (job->links.sections.links.size) /* otherwise what was injected stays */
        source_sections_add(&job->links.sections, file);
    vec_push(&file->changes, (struct section_change){AWAITS_SECTION, buffer_bytes(&job->awaits)});
    vec_push(&file->changes, (struct section_change){STAMP_SECTION, buffer_bytes(&stamp_text)});
    vec_each (change, &file->changes)
        fits &= change->contents.size <= SECTION_SIZE_LIMIT;

    bool ok = fits ? rewrite_commit(file, err)
                   : fail(err, ERR_UNSUPPORTED,
                          "%s: a repaired section would pass the limit of 4 GiB", source->path);
    buffer_deinit(&stamp_text);
    return ok;
}

static bool write_units(void *context, struct error *err)
{
    (void)err;
    struct job *job = context;
    managed_write(&job->model, &job->sections, &job->managed);
    return true;
}

static bool write_symbols(void *context, struct error *err)
{
    struct job *job = context;
    return symbols_write(&job->model, &job->symbols, err);
}

static bool write_tables(void *context, struct error *err)
{
    (void)err;
    struct job *job = context;
    table_write(&job->model, job->catalog, &job->table);
    source_links_write(&job->model, &job->links);
    write_unwind_tables(&job->model, &job->sections.of[DEBUG_FRAME]);
    return true;
}

static bool write_everything(struct job *job, struct error *err)
{
    static parallel_step *const steps[] = {write_units, write_tables, write_symbols};
    catalog_evict(job->catalog);
    elf_file_evict(job->image->binary, "");
    return parallel_steps(steps, COUNT_OF(steps), job, err);
}

bool repair_image(const struct image *image, struct catalog *catalog, const struct stamp *stamp,
                  const char *path, struct report *out, struct error *err)
{
    const struct elf_file *binary = image->binary;
    struct job job = {.image = image,
                      .catalog = catalog,
                      .stamp = *stamp,
                      .report = out,
                      .model = {image},
                      .build = {catalog},
                      .file = {image->debug,
                               .keeps_crc = binary != image->debug && binary->debuglink,
                               .crc = binary->debuglink_crc},
                      .symbols = {&job.file}};
    *out = (struct report){0};
    bool ok = check_supported(image, err) && rewrite_open(&job.file, path, err) &&
              repair_everything(&job, err);
    ok = ok && write_everything(&job, err);
    if (ok)
        report_rest(&job, out);
    record_join_deinit(&job.join);
    model_deinit(&job.model);
    ok = ok && save(&job, err);
    rewrite_close(&job.file);
    sections_deinit(&job.sections);
    symbols_deinit(&job.symbols);
    table_deinit(&job.table);
    source_links_deinit(&job.links);
    sources_deinit(&job.native_files);
    build_sources_deinit(&job.build);
    buffer_deinit(&job.awaits);
    return ok;
}
