/* symbols.c: the symbols of a target's modules: name tables, and the ELF symbols of the others. */
#include "base/file.h"
#include "base/text.h"
#include "image/image.h"
#include "inspect/layout.h"
#include "inspect/modules.h"

/* The entries and names of an ELF symbol table. */
struct symbol_reader {
    struct cursor entries;
    struct bytes names;
};

static struct symbol_reader symbols_of(const struct elf_file *elf)
{
    const struct section *table = elf_file_section(elf, ".symtab");
    table = table && table->data.size ? table : elf_file_section(elf, ".dynsym");
    if (!table || table->header.sh_link >= elf->sections.count)
        return (struct symbol_reader){0};
    struct bytes names = elf->sections.items[table->header.sh_link].data;
    bool is_terminated = names.size && !names.data[names.size - 1];
    return (struct symbol_reader){cursor_at(table->data, 0),
                                  is_terminated ? names : (struct bytes){0}};
}

static bool next_symbol(struct symbol_reader *reader, struct symbol *out)
{
    const uint8_t *entry = cursor_take(&reader->entries, sizeof out->entry);
    if (!entry)
        return false;
    memcpy(&out->entry, entry, sizeof out->entry);
    bool is_named = out->entry.st_name < reader->names.size && out->entry.st_shndx != SHN_UNDEF;
    out->name = is_named ? (const char *)reader->names.data + out->entry.st_name : "";
    return true;
}

uint64_t target_symbol(struct target *target, const char *name)
{
    if (!target->program)
        return 0;
    size_t length = strlen(name);
    uint64_t *address = strmap_get(&target->symbol_values, name, length).pointer;
    if (address)
        return *address;
    address = arena_new(&target->arena, uint64_t);
    strmap_slot(&target->symbol_values, arena_strdup(&target->arena, name), length)->pointer =
        address;
    struct symbol_reader reader = symbols_of(&target->program->symbols->file);
    for (struct symbol symbol; !*address && next_symbol(&reader, &symbol);)
        if (*symbol.name == *name && text_equal(symbol.name, name))
            *address = target->program->module.bias + symbol.entry.st_value;
    return *address;
}

/* Distributions put a library's full symbol table into a package of its own, such as libc6-dbg. */
static struct elf_file *find_symbol_table(struct target *target, const struct target_module *module)
{
    struct module_file *file = module->file;
    struct error err;
    if (file->debug.elf)
        return &file->debug;
    if (!module->build_id.size)
        return &file->elf;
    const char *id = module->build_id_text;
    const char *here =
        arena_printf(&target->arena, "/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
    const char *places[] = {modules_local_path(target, here), here};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (elf_file_open(&file->debug, places[i], &err) &&
            bytes_equal(file->debug.build_id, module->build_id))
            return &file->debug;
        elf_file_close(&file->debug);
    }
    return &file->elf;
}

struct code_frames module_frames_at(struct target *target, const struct target_module *module,
                                    uint64_t address)
{
    struct module_file *file = module->file;
    struct code_names names = {module->module.names, &file->functions};
    struct code_frames frames;
    uint64_t vaddr = address - module->module.bias;
    if (frames_at(&names, vaddr, ADDRESS_EXACT, &frames) || file->has_read_functions)
        return frames;
    function_index_init(&file->functions, file->elf.mapping.bytes,
                        find_symbol_table(target, module)->mapping.bytes);
    file->has_read_functions = true;
    frames_at(&names, vaddr, ADDRESS_EXACT, &frames);
    return frames;
}

struct native_place module_native_place(struct target *target, const struct target_module *module,
                                        uint64_t address)
{
    struct module_file *file = module->file;
    if (!file->source.is_open)
        native_source_open(&file->source, module->symbols ? &module->symbols->file
                                                          : find_symbol_table(target, module));
    union map_value *slot = intmap_slot(&file->places, address);
    if (!slot->pointer) {
        struct native_place place =
            native_source_find(&file->source, address - module->module.bias, &target->arena);
        slot->pointer = arena_copy(&target->arena, &place, 1, sizeof place);
    }
    return *(struct native_place *)slot->pointer;
}

static bool try_symbols(struct target *target, struct target_module *module, const char *program,
                        struct error *err)
{
    struct symbol_file *symbols = &module->file->symbols;
    struct symbol_search search = {program, module->build_id, target->sysroot};
    if (!symbol_file_open(symbols, &search, err)) {
        symbol_file_close(symbols);
        return false;
    }
    module->symbols = symbols;
    module->module.names = &symbols->names;
    intmap_deinit(&target->frames_by_site);
    return true;
}

/* A process's executable was opened as /proc/PID/exe, which has no folder to look in. */
static bool open_symbols_of_executable(struct target *target, struct target_module *module,
                                       struct error *err)
{
    const char *path = modules_local_path(target, module->path);
    if (file_is_same(path, target->binary_hint))
        return try_symbols(target, module, path, err);
    return try_symbols(target, module, arena_printf(&target->arena, "%s.dbg", path), err) ||
           try_symbols(target, module, target->binary_hint, err) ||
           fail(err, ERR_MISMATCH,
                "%s: was replaced or deleted since process %u started, and the symbols of the "
                "build that runs were not found; give its repaired .dbg after -p %u",
                module->path, target->pid, target->pid);
}

static bool open_symbols(struct target *target, struct target_module *module, const char *program,
                         struct error *err)
{
    const char *own = module->file->elf.path;
    if (module->symbols)
        return true;
    if (!program && target->kind == TARGET_PROCESS && own == target->binary_hint)
        return open_symbols_of_executable(target, module, err);
    return try_symbols(target, module, program ? program : own, err);
}

static const char *describe(struct target *target)
{
    if (target->kind == TARGET_CORE)
        return "the core's process";
    return target->pid ? arena_printf(&target->arena, "process %u", target->pid) : "the process";
}

static void set_mismatch(struct target *target, const char *program, struct error *err)
{
    const struct target_module *executable =
        target->modules.count ? target->modules.items[0] : NULL;
    const char *wanted = executable && executable->build_id.size
                             ? arena_printf(&target->arena, " as %s, with the build id %s",
                                            executable->path, executable->build_id_text)
                             : "";
    error_set(err, ERR_MISMATCH,
              "%s: is not the build that %s ran; give the program that was deployed%s", program,
              describe(target), wanted);
}

static struct target_module *find_named(struct target *target, const char *program,
                                        struct error *err)
{
    struct elf_file elf;
    struct target_module *found = NULL;
    if (elf_file_open(&elf, program, err)) {
        vec_each (module, &target->modules)
            if (!found && bytes_equal((*module)->build_id, elf.build_id) &&
                (elf.build_id.size ||
                 text_after(path_file_name(program), path_file_name((*module)->path))))
                found = *module;
        if (!found)
            set_mismatch(target, program, err);
    }
    elf_file_close(&elf);
    return found;
}

bool module_is_managed(const struct target_module *module)
{
    return image_is_managed(&module->file->elf);
}

/* The executable is mapped below the libraries. */
static struct target_module *find_managed(struct target *target, struct error *err)
{
    vec_each (module, &target->modules)
        if (module_is_managed(*module))
            return *module;
    error_set(err, ERR_UNSUPPORTED, "%s has no NativeAOT code loaded", describe(target));
    return NULL;
}

static void open_layouts(struct target *target, struct target_module *program)
{
    struct error err;
    if (target->program == program)
        return;
    layouts_close(target->layouts);
    strmap_deinit(&target->symbol_values);
    intmap_deinit(&target->layouts_by_method_table);
    memset(target->is_fact_missing, 0, sizeof target->is_fact_missing);
    memset(target->missing_by_feature, 0, sizeof target->missing_by_feature);
    target->program = program;
    target->layouts = NULL;
    if (program->symbols->problem)
        target_warn(target, "%s; lines, thread names, exceptions and locks are missing",
                    program->symbols->problem);
    else if (!layouts_open(&program->symbols->file, &target->layouts, &err))
        target_warn(target, "%s; thread names, exceptions and locks are missing", err.text);
}

bool target_load_symbols(struct target *target, const char *program, struct error *err)
{
    struct target_module *main = program ? find_named(target, program, err) : NULL;
    if (main && main->file->elf.path && !image_is_managed(&main->file->elf))
        program = NULL; /* it names a native host */
    if (!program)
        main = find_managed(target, err);
    if (!main || !open_symbols(target, main, program, err))
        return false;
    if ((main->symbols->file.header.e_machine == EM_X86_64) != (target->space.arch == ARCH_X64))
        return fail(err, ERR_UNSUPPORTED,
                    "%s: is for another processor than %s; under an emulator, use the core file "
                    "that the emulator writes",
                    main->path, describe(target));
    vec_each (item, &target->modules) {
        struct module_file *file = (*item)->file;
        struct error other;
        if (!file->problem && image_is_managed(&file->elf) &&
            !open_symbols(target, *item, NULL, &other))
            file->problem = arena_strdup(&target->arena, other.text);
    }
    modules_publish(target);
    open_layouts(target, main);
    return true;
}
