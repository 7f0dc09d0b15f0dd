#include "agent/images.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "agent/hook_point.h"
#include "agent/image_file.h"
#include "stacks/elf_bytes.h"
#include "stacks/elf_notes.h"

/* /proc/self/exe leads nowhere once the first thread has ended. */
#define OWN_EXECUTABLE "/proc/thread-self/exe"

/* The one that is not current is rebuilt, once nobody borrows it. */
static struct images snapshots[2];
static struct images *_Atomic current = &snapshots[0];
static pthread_mutex_t refreshing = PTHREAD_MUTEX_INITIALIZER;
static uint64_t known_changes; /* loads and unloads */
static struct name_table program_names;

struct images *images_borrow(void)
{
    for (;;) {
        struct images *images = current;
        images->borrowers++;
        if (images == current)
            return images;
        images->borrowers--;
    }
}

void images_return(struct images *images)
{
    images->borrowers--;
}

struct address_space images_space(const struct images *images, struct own_memory *memory)
{
#ifdef __aarch64__
    enum arch arch = ARCH_ARM64;
#else
    enum arch arch = ARCH_X64;
#endif
    return (struct address_space){arch, images->modules, images->count, own_memory_read, memory};
}

void build_id_text(const struct loaded_image *image, char out[BUILD_ID_TEXT_SIZE])
{
    memset(out, 0, BUILD_ID_TEXT_SIZE);
    for (size_t i = 0; i < image->build_id_size; i++)
        snprintf(out + 2 * i, 3, "%02x", image->build_id[i]);
}

static bool holds(const struct module *module, uint64_t address)
{
    return module->start <= address && address < module->end;
}

static void describe(const struct dl_phdr_info *info, struct image_record *record)
{
    struct loaded_image *image = &record->image;
    module_from_memory(&record->module, info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum);
    image->bias = record->module.bias;
    image->start = record->module.start;
    image->end = record->module.end;
    image->is_program = holds(&record->module, (uint64_t)snapshots);
    snprintf(image->path, sizeof image->path, "%s", info->dlpi_name ? info->dlpi_name : "");
    for (size_t i = 0; i < info->dlpi_phnum && !image->build_id_size; i++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[i];
        if (segment->p_type != PT_NOTE)
            continue;
        struct bytes notes = {pointer_to(image->bias + segment->p_vaddr), segment->p_filesz};
        struct bytes id = elf_notes_build_id(notes, segment->p_align);
        if (id.size && id.size <= sizeof image->build_id)
            memcpy(image->build_id, id.data, image->build_id_size = id.size);
    }
}

/* Maps the file at `path`, if it is the one that was loaded. */
static bool adopt_file(struct image_record *record, const char *path)
{
    const struct loaded_image *image = &record->image;
    struct bytes file = image_file_map(path), id = elf_bytes_build_id(file);
    struct module module;
    record->owns_file = module_from_file(&module, image->bias, file) && module.end == image->end &&
                        module.eh_frame_hdr == record->module.eh_frame_hdr &&
                        id.size == image->build_id_size &&
                        (!id.size || memcmp(id.data, image->build_id, id.size) == 0);
    if (record->owns_file)
        record->file = file;
    else
        image_file_unmap(file);
    return record->owns_file;
}

static void open_executable(struct image_record *record)
{
    char *path = record->image.path;
    ssize_t length = readlink(OWN_EXECUTABLE, path, sizeof record->image.path - 1);
    path[length > 0 ? length : 0] = 0;
    if (!adopt_file(record,
                    OWN_EXECUTABLE)) { /* there is no /proc, or the loader was the command */
        snprintf(path, sizeof record->image.path, "%s", (char *)pointer_to(getauxval(AT_EXECFN)));
        adopt_file(record, path);
    }
}

static struct bytes map_debug_file(const struct loaded_image *image)
{
    char id[BUILD_ID_TEXT_SIZE], path[BUILD_ID_TEXT_SIZE + 64];
    build_id_text(image, id);
    snprintf(path, sizeof path, "/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
    return image->build_id_size > 1 ? image_file_map(path) : (struct bytes){0};
}

static void open_record(struct image_record *record, bool is_executable)
{
    const struct loaded_image *image = &record->image;
    if (image->start == getauxval(AT_SYSINFO_EHDR)) {
        size_t page = getauxval(AT_PAGESZ); /* the vDSO's section headers follow its segment */
        record->file = (struct bytes){pointer_to(image->start),
                                      (image->end - image->start + page - 1) / page * page};
    } else if (is_executable) {
        open_executable(record);
    } else if (adopt_file(record, image->path)) {
        module_from_file(&record->module, image->bias, record->file);
    } else if (!image->is_program && !dlopen(image->path, RTLD_LAZY | RTLD_NOLOAD)) {
        /* An upgrade replaced its file, so it would be read in place, but it cannot be held. */
        record->module.segment_count = 0;
    }

    struct bytes names = elf_bytes_section(record->file, NAMES_SECTION);
    if (image->is_program && names.size &&
        !name_table_open(&program_names, names, (struct bytes){0}))
        record->module.names = &program_names;
    else
        record->debug_file = map_debug_file(image);
    function_index_init(&record->functions, record->file, record->debug_file);
}

static struct image_record *find_record(const struct images *images,
                                        const struct loaded_image *image)
{
    for (size_t i = 0; i < images->count; i++) {
        const struct loaded_image *known = &images->records[i]->image;
        if (known->start == image->start && known->end == image->end &&
            memcmp(known->build_id, image->build_id, sizeof image->build_id) == 0)
            return images->records[i];
    }
    return NULL;
}

struct rescan {
    struct images *images;
    uint64_t changes;
    bool is_complete;
};

static int add_image(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct rescan *rescan = context;
    struct images *images = rescan->images;
    rescan->changes = info->dlpi_adds + info->dlpi_subs + 1;
    if (rescan->changes == known_changes)
        return true;

    struct image_record **records = realloc(images->records, (images->count + 1) * sizeof *records);
    if (records)
        images->records = records;
    struct image_record *record = records ? calloc(1, sizeof *record) : NULL;
    rescan->is_complete = record;
    if (!record)
        return true;
    describe(info, record);
    struct image_record *known = find_record(current, &record->image);
    if (known) {
        free(record);
        record = known;
    }
    record->snapshot_count++;
    records[images->count++] = record;
    images->unload_count = info->dlpi_subs;
    return false;
}

static void clear(struct images *images)
{
    for (size_t i = 0; i < images->count; i++) {
        struct image_record *record = images->records[i];
        if (--record->snapshot_count)
            continue;
        function_index_deinit(&record->functions);
        if (record->owns_file)
            image_file_unmap(record->file);
        image_file_unmap(record->debug_file);
        free(record);
    }
    free(images->modules);
    images->modules = NULL;
    images->count = 0;
}

static int compare_records(const void *a, const void *b)
{
    const struct image_record *const *first = a, *const *second = b;
    return (*first)->image.start < (*second)->image.start ? -1 : 1;
}

static void rebuild(struct images *images)
{
    struct rescan rescan = {images};
    clear(images);
    dl_iterate_phdr(add_image, &rescan);
    if (!rescan.is_complete || !(images->modules = calloc(images->count, sizeof(struct module))))
        return;

    for (size_t i = 0; i < images->count; i++) /* the loader lists the executable first */
        if (images->records[i]->snapshot_count == 1)
            open_record(images->records[i], i == 0);
    qsort(images->records, images->count, sizeof *images->records, compare_records);
    for (size_t i = 0; i < images->count; i++) {
        images->modules[i] = images->records[i]->module;
        if (images->records[i]->image.is_program)
            images->program = images->records[i];
    }
    known_changes = rescan.changes;
    current = images;
}

bool images_refresh(void)
{
    pthread_mutex_lock(&refreshing);
    struct images *spare = &snapshots[current == &snapshots[0]];
    if (!spare->borrowers)
        rebuild(spare);
    bool is_new = current == spare;
    pthread_mutex_unlock(&refreshing);
    return is_new;
}
