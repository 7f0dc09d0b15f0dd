#include "dwarfgen/repair.h"

#include "base/parallel.h"
#include "base/text.h"
#include "dwarfgen/native/native.h"
#include "dwarfgen/passes/passes.h"
#include "dwarfgen/read/read.h"
#include "dwarfgen/table/table.h"
#include "dwarfgen/write/awaits.h"
#include "dwarfgen/write/managed.h"
#include "dwarfgen/write/source_links.h"
#include "dwarfgen/write/symbols.h"
#include "image/rewrite.h"

struct job {
    const struct image *image;
    struct catalog *catalog;
    struct model model;
    struct runtime_facts runtime; /* until the model is read */
    struct sections sections;
    struct symbol_table symbols;
    struct table_sections table;
    struct build_sources build;
    struct sources native_files;
    struct source_links links;
    struct buffer awaits;
    struct native_counts native;
    struct managed_counts managed;
    struct {
        bool ok;
        struct error err;
    } steps[3];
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

static bool check_inputs(const struct image *image, struct catalog *catalog, struct error *err)
{
    const struct section *managed = elf_file_section(image->debug, "__managedcode");
    VEC(struct code_symbol) functions = {0};
    vec_each (symbol, &image->symbols)
        if (managed && symbol->entry.st_shndx == managed - image->debug->sections.items)
            vec_push(&functions, (struct code_symbol){symbol->name, symbol->entry.st_size});
    bool ok = catalog_check(catalog, functions.items, functions.count, err) &&
              catalog_check_binary(catalog, image->binary->mapping.bytes, err);
    vec_deinit(&functions);
    return ok;
}

/* The steps that need nothing from each other. */
static void run_step(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct job *job = context;
    if (index == COUNT_OF(job->steps)) {
        runtime_facts_read(job->image, &job->runtime);
        return;
    }
    struct error *err = &job->steps[index].err;
    job->steps[index].ok = index == 0   ? model_read(&job->model, job->image, err)
                           : index == 1 ? native_carry(job->image, &job->sections,
                                                       &job->native_files, &job->native, err)
                                        : check_inputs(job->image, job->catalog, err);
}

static bool read_everything(struct job *job, struct error *err)
{
    parallel_for(COUNT_OF(job->steps) + 1, run_step, job);
    job->model.runtime = job->runtime;
    for (size_t i = 0; i < COUNT_OF(job->steps); i++) {
        if (!job->steps[i].ok) {
            *err = job->steps[i].err;
            return false;
        }
    }
    return true;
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

static bool save(const struct job *job, const struct stamp *stamp, const char *path,
                 struct error *err)
{
    /* These point into the sections that were rewritten. */
    static const char *const outdated[] = {
        ".debug_str_offsets",  ".debug_names",    ".gdb_index",
        ".debug_pubnames",     ".debug_pubtypes", ".debug_gnu_pubnames",
        ".debug_gnu_pubtypes", ".debug_macro",    ".debug_macinfo",
    };
    const struct elf_file *source = job->image->debug, *binary = job->image->binary;
    struct rewrite rewrite = {source, .keeps_crc = binary != source && binary->debuglink,
                              .crc = binary->debuglink_crc};
    bool compress = elf_file_section(source, ".debug_info")->header.sh_flags & SHF_COMPRESSED;
    bool fits = true;
    struct buffer stamp_text = {0};
    stamp_write(stamp, &stamp_text);

    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
        vec_push(&rewrite.changes,
                 (struct section_change){debug_section_names[i], buffer_bytes(&job->sections.of[i]),
                                         0, compress});
    for (size_t i = 0; i < COUNT_OF(outdated); i++)
        vec_push(&rewrite.changes, (struct section_change){outdated[i]});
    const struct symbol_table *symbols = &job->symbols;
    vec_push(&rewrite.changes, (struct section_change){".symtab", buffer_bytes(&symbols->entries),
                                                       (uint32_t)symbols->local_count});
    vec_push(&rewrite.changes, (struct section_change){".strtab", buffer_bytes(&symbols->names)});
    table_add_sections(&job->table, &rewrite);
    if (job->links.sections.links.size) /* otherwise what was injected stays */
        source_sections_add(&job->links.sections, &rewrite);
    vec_push(&rewrite.changes, (struct section_change){AWAITS_SECTION, buffer_bytes(&job->awaits)});
    vec_push(&rewrite.changes, (struct section_change){STAMP_SECTION, buffer_bytes(&stamp_text)});
    vec_each (change, &rewrite.changes)
        fits &= change->contents.size <= SECTION_SIZE_LIMIT;

    bool ok = fits ? rewrite_save(&rewrite, path, err)
                   : fail(err, ERR_UNSUPPORTED,
                          "%s: a repaired section would pass the limit of 4 GiB", source->path);
    vec_deinit(&rewrite.changes);
    buffer_deinit(&stamp_text);
    return ok;
}

static void write_part(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct job *job = context;
    if (index == 0)
        managed_write(&job->model, &job->sections, &job->managed);
    else if (index == 1)
        table_write(&job->model, job->catalog, &job->table);
    else if (index == 2)
        symbols_write(&job->model, &job->symbols);
    else
        source_links_write(&job->model, &job->links);
}

bool repair_image(const struct image *image, struct catalog *catalog, const struct stamp *stamp,
                  const char *path, struct report *out, struct error *err)
{
    struct job job = {.image = image, .catalog = catalog, .build = {catalog}};
    *out = (struct report){0};
    bool ok = check_supported(image, err) && read_everything(&job, err);
    if (ok) {
        passes_run(&job.model, &job.build, stamp->keep_unproven, out);
        build_sources_link_runtime(&job.build, &job.native_files, &job.links.runtime);
        awaits_write(&job.model, catalog, &job.awaits);
    }
    ok = ok && catalog_status(catalog, err);
    if (ok) {
        catalog_evict(catalog);
        parallel_for(4, write_part, &job);
        report_rest(&job, out);
    }
    model_deinit(&job.model);
    ok = ok && save(&job, stamp, path, err);
    sections_deinit(&job.sections);
    symbols_deinit(&job.symbols);
    table_deinit(&job.table);
    source_links_deinit(&job.links);
    sources_deinit(&job.native_files);
    build_sources_deinit(&job.build);
    buffer_deinit(&job.awaits);
    return ok;
}
