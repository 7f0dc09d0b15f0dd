#include "inspect/modules.h"

#include <link.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "stacks/elf_notes.h"

enum {
    SEGMENT_COUNT_LIMIT = 64,
    NOTES_SIZE_LIMIT = 4096,
    COPIED_SEGMENT_LIMIT = 1 << 30,
    LIBRARY_COUNT_LIMIT = 4096,
    SMALLEST_PAGE = 4096,
};

/* The link-time address of the ELF header. */
static uint64_t header_vaddr(const struct module_file *file)
{
    vec_each (segment, &file->segments)
        if (segment->p_type == PT_LOAD)
            return segment->p_vaddr - segment->p_offset;
    return 0;
}

static void take_segments(struct module_file *file, struct cursor c, size_t count)
{
    file->segments.count = 0;
    for (size_t i = 0; i < count && cursor_left(&c) >= sizeof(Elf64_Phdr); i++) {
        Elf64_Phdr segment;
        memcpy(&segment, cursor_take(&c, sizeof segment), sizeof segment);
        vec_push(&file->segments, segment);
    }
}

static void segments_from_file(struct module_file *file)
{
    const struct elf_file *elf = &file->elf;
    take_segments(file, cursor_at(elf->mapping.bytes, elf->header.e_phoff), elf->header.e_phnum);
}

/* False if the memory is there, and holds something else than a module. */
static bool segments_from_memory(struct target *target, struct module_file *file)
{
    Elf64_Ehdr elf;
    uint8_t table[SEGMENT_COUNT_LIMIT * sizeof(Elf64_Phdr)];
    if (!target_read(target, file->header, &elf, sizeof elf))
        return true;
    if (memcmp(elf.e_ident, ELFMAG, SELFMAG) != 0 || elf.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    size_t size = elf.e_phnum * sizeof(Elf64_Phdr);
    if (size <= sizeof table && target_read(target, file->header + elf.e_phoff, table, size))
        take_segments(file, cursor_at((struct bytes){table, size}, 0), elf.e_phnum);
    return true;
}

static struct bytes build_id_in_memory(struct target *target, const struct module_file *file)
{
    uint64_t bias = file->header - header_vaddr(file);
    uint8_t notes[NOTES_SIZE_LIMIT];
    vec_each (segment, &file->segments) {
        if (segment->p_type != PT_NOTE || segment->p_filesz > sizeof notes ||
            !target_read(target, bias + segment->p_vaddr, notes, segment->p_filesz))
            continue;
        struct bytes id =
            elf_notes_build_id((struct bytes){notes, segment->p_filesz}, segment->p_align);
        if (id.size)
            return (struct bytes){arena_copy(&target->arena, id.data, id.size, 1), id.size};
    }
    return (struct bytes){0};
}

static bool has_code(const struct elf_file *elf)
{
    vec_each (section, &elf->sections)
        if ((section->header.sh_flags & SHF_EXECINSTR) && section->stored.size)
            return true;
    return false;
}

enum candidate { CANDIDATE_ABSENT, CANDIDATE_OTHER_BUILD, CANDIDATE_TAKEN };

static enum candidate try_file(struct target_module *module, const char *path)
{
    struct elf_file *elf = &module->file->elf;
    struct stat status;
    struct error err;
    enum candidate result = CANDIDATE_ABSENT;
    /* A device is never opened, whatever a core names. */
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && elf_file_open(elf, path, &err) &&
        has_code(elf))
        result = !module->build_id.size || bytes_equal(module->build_id, elf->build_id)
                     ? CANDIDATE_TAKEN
                     : CANDIDATE_OTHER_BUILD;
    if (result != CANDIDATE_TAKEN)
        elf_file_close(elf);
    return result;
}

const char *modules_local_path(struct target *target, const char *path)
{
    if (!target->sysroot)
        return path;
    const char *rooted =
        arena_printf(&target->arena, "%s/%s", target->sysroot, path + (*path == '/'));
    return file_is_same(rooted, path) ? path : rooted;
}

/* The program that the user named comes first, then the process's own path, then the program's
 * folder. Where there is no build id to go by, a file must have the right name and place. */
static enum candidate find_file(struct target *target, struct target_module *module)
{
    const char *hint = target->binary_hint, *name = path_file_name(module->path);
    bool can_check = module->build_id.size;
    const char *places[] = {
        hint && (can_check || text_equal(path_file_name(hint), name)) ? hint : NULL,
        modules_local_path(target, module->path),
        can_check ? module->path : NULL,
        can_check && hint ? path_beside(&target->arena, hint, name) : NULL,
    };
    enum candidate best = CANDIDATE_ABSENT;
    for (size_t i = 0; i < COUNT_OF(places) && best != CANDIDATE_TAKEN; i++) {
        enum candidate result = places[i] ? try_file(module, places[i]) : CANDIDATE_ABSENT;
        if (result == CANDIDATE_TAKEN || (i > 0 && result > best))
            best = result;
    }
    return best;
}

static void use_file(struct target *target, struct target_module *module)
{
    struct module_file *file = module->file;
    if (!module->build_id.size)
        file->problem =
            arena_printf(&target->arena,
                         "%s could not be checked against the process, whose build id "
                         "for it is missing; if it is another build, its frames are wrong",
                         file->elf.path);
    segments_from_file(file);
    module_from_file(&module->module, file->header - header_vaddr(file), file->elf.mapping.bytes);
    module->build_id = file->elf.build_id;
}

static struct bytes copy_memory(struct target *target, uint64_t address, size_t size)
{
    struct buffer scratch = {0};
    struct bytes bytes =
        target_view(target, address, size <= COPIED_SEGMENT_LIMIT ? size : 0, &scratch);
    if (scratch.data)
        bytes.data = arena_copy(&target->arena, bytes.data, bytes.size, 1);
    buffer_deinit(&scratch);
    return bytes;
}

static void use_memory(struct target *target, struct target_module *module, enum candidate found)
{
    struct module_file *file = module->file;
    struct module *m = &module->module;
    /* The segments then point into the other process, and are replaced by copies. */
    module_from_memory(m, file->header - header_vaddr(file), file->segments.items,
                       file->segments.count);
    file->lacks_unwind_data = !m->segment_count;
    for (size_t i = 0; i < m->segment_count; i++) {
        uint64_t vaddr = m->segments[i].vaddr;
        size_t size = m->segments[i].bytes.size;
        m->segments[i].bytes = copy_memory(target, m->bias + vaddr, size);
        file->lacks_unwind_data |=
            m->eh_frame_hdr - vaddr < size && m->segments[i].bytes.size < size;
    }
    if (file->lacks_unwind_data)
        file->problem = arena_printf(
            &target->arena, "%s %s, so stacks cannot pass through it%s",
            *module->path == '/' ? modules_local_path(target, module->path) : module->path,
            found == CANDIDATE_OTHER_BUILD ? "is another build than the process had"
                                           : "was not found",
            target->kind == TARGET_CORE ? "; give the root of the process's files as --sysroot"
                                        : "");
}

static void close_module(struct target_module *module)
{
    native_source_close(&module->file->source);
    intmap_deinit(&module->file->places);
    elf_file_close(&module->file->elf);
    elf_file_close(&module->file->debug);
    symbol_file_close(&module->file->symbols);
    vec_deinit(&module->file->segments);
    function_index_deinit(&module->file->functions);
}

static int by_start(const void *a, const void *b)
{
    const struct target_module *const *first = a, *const *second = b;
    return ORDER((*first)->module.start, (*second)->module.start);
}

/* A module that is in the way has been unloaded. NativeAOT code never is. */
static bool insert_module(struct target *target, struct target_module *module)
{
    const struct module *added = &module->module;
    for (size_t i = target->modules.count; i-- > 0;) {
        struct target_module *old = target->modules.items[i];
        if (old->module.end <= added->start || added->end <= old->module.start)
            continue;
        if (old->symbols)
            return false;
        close_module(old);
        target->modules.items[i] = target->modules.items[--target->modules.count];
        intmap_deinit(&target->frames_by_site);
    }
    vec_push(&target->modules, module);
    return true;
}

void modules_publish(struct target *target)
{
    vec_sort(&target->modules, by_start);
    target->sorted_modules.count = 0;
    vec_each (module, &target->modules)
        vec_push(&target->sorted_modules, (*module)->module);
    target->space.modules = target->sorted_modules.items;
    target->space.module_count = target->sorted_modules.count;
}

/* `end` is where its mappings end, for a module of which nothing else is known. */
static const struct target_module *add_module(struct target *target, const char *path,
                                              uint64_t header, uint64_t end)
{
    const struct target_module *old = target_module_at(target, header);
    if (old && old->file->header == header && text_equal(old->path, path))
        return old;
    struct target_module *module = arena_new(&target->arena, struct target_module);
    module->file = arena_new(&target->arena, struct module_file);
    module->file->header = header;
    if (!segments_from_memory(target, module->file))
        return NULL;
    module->path = arena_strdup(&target->arena, path);
    module->build_id = build_id_in_memory(target, module->file);

    enum candidate found = find_file(target, module);
    if (found == CANDIDATE_TAKEN)
        use_file(target, module);
    else
        use_memory(target, module, found);
    module->build_id_text = arena_hex(&target->arena, module->build_id);
    if (!module->module.end)
        module->module = (struct module){.bias = header, .start = header, .end = end};
    if (module->module.start >= module->module.end || !insert_module(target, module)) {
        close_module(module);
        module = NULL;
    }
    modules_publish(target);
    return module;
}

const struct target_module *modules_add(struct target *target, const char *path, uint64_t header)
{
    return add_module(target, path, header, header);
}

void target_add_module(struct target *target, const char *path, uint64_t bias)
{
    struct module_file file = {0};
    struct error err;
    if (elf_file_open(&file.elf, path, &err))
        segments_from_file(&file);
    modules_add(target, path, bias + header_vaddr(&file));
    elf_file_close(&file.elf);
    vec_deinit(&file.segments);
}

/* The loader maps a module in several pieces. A file that is mapped in one is data. */
/* Whether `mapping` only lets the process read the file, and `next` is where that was loaded. The
 * agent maps each library so. A loaded file's next mapping can begin at offset zero too, but then
 * its program headers say so. */
static bool is_view_of_file(struct target *target, const struct mapped_file *mapping,
                            const struct mapped_file *next)
{
    struct module_file file = {.header = mapping->start};
    if (next->offset != 0 || !segments_from_memory(target, &file))
        return false;
    uint64_t bias = file.header - header_vaddr(&file);
    bool is_view = file.segments.count > 0;
    vec_each (segment, &file.segments)
        if (segment->p_type == PT_LOAD &&
            bias + segment->p_vaddr - segment->p_offset == next->start)
            is_view = false;
    vec_deinit(&file.segments);
    return is_view;
}

void modules_add_mapped(struct target *target, const struct mapped_file *files, size_t count)
{
    for (size_t i = 0, next; i < count && target->modules.count < LIBRARY_COUNT_LIMIT; i = next) {
        for (next = i + 1; next < count && text_equal(files[next].path, files[i].path);)
            next++;
        if (files[i].offset != 0 || next - i < 2 ||
            is_view_of_file(target, &files[i], &files[i + 1])) {
            next = i + 1;
            continue;
        }
        static const char deleted[] = " (deleted)";
        const char *path = files[i].path;
        if (text_ends_with(path, deleted))
            path = arena_strndup(&target->arena, path, strlen(path) - strlen(deleted));
        add_module(target, path, files[i].start, files[next - 1].end);
    }
}

static uint64_t loader_state(struct target *target, const struct target_module *executable)
{
    Elf64_Dyn entry;
    vec_each (segment, &executable->file->segments) {
        uint64_t start = executable->module.bias + segment->p_vaddr;
        for (uint64_t at = 0; segment->p_type == PT_DYNAMIC && at < SMALLEST_PAGE &&
                              target_read(target, start + at, &entry, sizeof entry) && entry.d_tag;
             at += sizeof entry)
            if (entry.d_tag == DT_DEBUG)
                return entry.d_un.d_ptr;
    }
    return 0;
}

void modules_add_linked(struct target *target, const struct target_module *executable)
{
    struct buffer scratch = {0};
    uint64_t state = loader_state(target, executable);
    uint64_t link = state ? target_uint(target, state + offsetof(struct r_debug, r_map), 8) : 0;
    for (size_t i = 0; link && i < LIBRARY_COUNT_LIMIT; i++) {
        uint64_t bias = target_uint(target, link + offsetof(struct link_map, l_addr), 8);
        uint64_t name = target_uint(target, link + offsetof(struct link_map, l_name), 8);
        struct cursor text = cursor_at(target_view(target, name, SMALLEST_PAGE, &scratch), 0);
        const char *path = cursor_string(&text);
        if (*path && !target_module_at(target, bias))
            modules_add(target, path, bias);
        link = target_uint(target, link + offsetof(struct link_map, l_next), 8);
    }
    buffer_deinit(&scratch);
}

void modules_close(struct target *target)
{
    vec_each (module, &target->modules)
        close_module(*module);
    vec_deinit(&target->modules);
    vec_deinit(&target->sorted_modules);
}

const struct target_module *target_module_at(const struct target *target, uint64_t address)
{
    const struct module *module = address_space_module(&target->space, address);
    return module ? target->modules.items[module - target->space.modules] : NULL;
}

size_t modules_read(const struct target *target, uint64_t address, void *out, size_t size)
{
    const struct target_module *module = target_module_at(target, address);
    if (!module)
        return 0;
    vec_each (segment, &module->file->segments) {
        uint64_t offset = address - module->module.bias - segment->p_vaddr;
        if (segment->p_type != PT_LOAD || (segment->p_flags & PF_W) || offset >= segment->p_filesz)
            continue;
        struct cursor c = cursor_at(module->file->elf.mapping.bytes, segment->p_offset + offset);
        uint64_t left = segment->p_filesz - offset;
        struct bytes bytes = cursor_bytes(&c, size < left ? size : left);
        if (bytes.size)
            memcpy(out, bytes.data, bytes.size);
        return bytes.size;
    }
    return 0;
}
