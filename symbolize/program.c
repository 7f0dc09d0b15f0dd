#include "symbolize/program.h"

#include "base/text.h"
#include "clr/releases.h"

static bool has_code(const struct elf_file *file)
{
    const struct section *text = elf_file_section(file, ".text");
    return text && text->stored.size;
}

static bool try_binary(struct logged_program *p, const char *path, size_t length)
{
    struct error ignored;
    if (elf_file_open(&p->binary, arena_strndup(&p->symbols.arena, path, length), &ignored) &&
        has_code(&p->binary) && bytes_equal(p->binary.build_id, p->symbols.file.build_id))
        return true;
    elf_file_close(&p->binary);
    return false;
}

bool logged_program_open(struct logged_program *p, const char *path, struct error *err)
{
    *p = (struct logged_program){0};
    if (!symbol_file_open(&p->symbols, &(struct symbol_search){path}, err))
        return false;
    module_from_file(&p->module, 0, p->symbols.file.mapping.bytes);
    p->first_vaddr = p->module.start;
    p->module = (struct module){0};
    stat(p->symbols.file.path, &p->statuses[0]);

    const char *extension = strrchr(path_file_name(path), '.');
    if (try_binary(p, path, strlen(path)) ||
        (extension && try_binary(p, path, (size_t)(extension - path)))) {
        module_from_file(&p->module, 0, p->binary.mapping.bytes);
        stat(p->binary.path, &p->statuses[1]);
    }
    p->module.names = &p->symbols.names;
    return true;
}

void logged_program_close(struct logged_program *p)
{
    intmap_deinit(&p->sites);
    elf_file_close(&p->binary);
    symbol_file_close(&p->symbols);
}

/* A file that was replaced or deleted lives on while it is mapped. */
static bool check_file(const char *path, const struct stat *then, struct error *err)
{
    struct stat now;
    if (!path || stat(path, &now) != 0 || now.st_dev != then->st_dev || now.st_ino != then->st_ino)
        return true;
    return (now.st_size == then->st_size && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
            now.st_mtim.tv_nsec == then->st_mtim.tv_nsec) ||
           fail(err, ERR_IO, "%s: was written over while it was in use; start again", path);
}

bool logged_program_check(const struct logged_program *p, struct error *err)
{
    return check_file(p->symbols.file.path, &p->statuses[0], err) &&
           check_file(p->binary.path, &p->statuses[1], err);
}

bool logged_program_writes_offsets(const struct logged_program *p)
{
    return name_table_fact(&p->symbols.names, FACT_MAJOR_VERSION) < CLR_FIRST_WITHOUT_OFFSETS;
}

struct site logged_program_site(struct logged_program *p, const struct named_code *code,
                                uint64_t vaddr)
{
    if (!p->binary.path)
        return (struct site){0};
    union map_value *slot = intmap_slot(&p->sites, vaddr);
    if (!slot->pointer) {
        enum arch arch = p->binary.header.e_machine == EM_X86_64 ? ARCH_X64 : ARCH_ARM64;
        struct site site = site_read(arch, &p->module, code->start, vaddr);
        slot->pointer = arena_copy(&p->symbols.arena, &site, 1, sizeof site);
    }
    return *(struct site *)slot->pointer;
}
