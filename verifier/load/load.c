/* load.c: loads the parts of .debug_info side by side, each with a libdwarf of its own. */
#include "verifier/load/load.h"

#include <malloc.h>

#include "base/parallel.h"
#include "verifier/load/loader.h"

/* Not the number of cores, so that every machine gives the same report. */
enum { PART_COUNT = 4 };

/* An array this large is mapped, and grows in place. One that began in the heap would move through
 * the room that libdwarf has freed, and leave copies of itself in memory. */
enum { FIRST_CAPACITY = 64 * 1024 };

struct loading {
    struct loader loaders[PART_COUNT];
    struct audit forks[PART_COUNT]; /* for all but the first */
    uint64_t info_size;
};

static bool loader_open(struct loader *l, struct audit *audit, struct error *err)
{
    const struct elf_file *file = audit->image->debug;
    *l = (struct loader){audit, &audit->info, .debug_loc = elf_file_data(file, ".debug_loc")};
    vec_reserve(&l->info->entries, FIRST_CAPACITY);
    vec_reserve(&l->info->offsets, FIRST_CAPACITY);
    vec_reserve(&l->info->places, FIRST_CAPACITY);
    vec_reserve(&l->info->operations, FIRST_CAPACITY);
    vec_reserve(&l->pending_references, FIRST_CAPACITY);
    vec_push(&l->info->entries, (struct info_entry){.end = 1});
    vec_push(&l->info->offsets, 0);
    vec_push(&l->info->line_tables, (struct info_line_table){0});
    return library_open(&l->library, file, err);
}

static void loader_close(struct loader *l)
{
    vec_deinit(&l->pending_references);
    intmap_deinit(&l->line_tables);
    intmap_deinit(&l->owned_line_tables);
    library_close(&l->library);
}

static void load_part(void *context, size_t part, unsigned worker)
{
    (void)worker;
    struct loading *loading = context;
    struct loader *l = &loading->loaders[part];
    uint64_t size = loading->info_size;
    load_units(l, 0, size, size * part / PART_COUNT, size * (part + 1) / PART_COUNT);
    if (part)
        library_close(&l->library);
}

static void load_parts(struct loading *loading)
{
    struct loader *first = loading->loaders;
    load_abbreviations(first);
    first->has_range_lists = check_list_tables(first, ".debug_rnglists", RULE_RANGE_INVALID);
    first->has_location_lists = check_list_tables(first, ".debug_loclists", RULE_LOCATION_INVALID);
    for (struct loader *l = first + 1; l < first + PART_COUNT; l++) {
        l->has_range_lists = first->has_range_lists;
        l->has_location_lists = first->has_location_lists;
        l->library.abbreviations.size = 0; /* which keeps their place */
        buffer_add(&l->library.abbreviations, first->library.abbreviations.data,
                   first->library.abbreviations.size);
    }
    parallel_for(PART_COUNT, load_part, loading);
    malloc_trim(0); /* libdwarf has freed many small blocks, and joining the parts takes room */
}

bool load_debug_info(struct audit *audit, struct error *err)
{
    const struct elf_file *file = audit->image->debug;
    uint64_t info_size = elf_file_data(file, ".debug_info").size;
    uint64_t types_size = elf_file_data(file, ".debug_types").size;
    if (info_size + types_size > UINT32_MAX)
        return fail(err, ERR_UNSUPPORTED, "%s: has more than the limit of 4 GiB of debug entries",
                    file->path);

    struct loading loading = {.info_size = info_size};
    struct loader *first = loading.loaders;
    for (size_t part = 1; part < PART_COUNT; part++)
        loading.forks[part] = audit_fork(audit);
    bool ok = true;
    for (size_t part = 0; ok && part < PART_COUNT; part++)
        ok = loader_open(first + part, part ? &loading.forks[part] : audit, err);
    if (ok)
        load_parts(&loading);
    for (size_t part = 1; part < PART_COUNT; part++) {
        audit_join(audit, &loading.forks[part]);
        if (ok)
            loader_append(first, first + part);
        loader_close(first + part);
        info_deinit(&loading.forks[part].info);
    }
    if (ok) {
        load_units(first, info_size, types_size, info_size, info_size + types_size);
        load_references(first);
        load_string_offsets(first);
        load_address_table(first);
        sort_lines(&audit->info);
    }
    loader_close(first);
    elf_file_discard(file, ".debug_loc");
    malloc_trim(0);
    return ok;
}
