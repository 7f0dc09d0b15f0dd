#include "dwarfgen/read/labels.h"

#include "base/sort.h"
#include "base/text.h"
#include "clr/mangling.h"
#include "image/static_data.h"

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
    mapping_evict(&image->binary->mapping, image->binary->mapping.bytes);
    return ok;
}

/* The compiler's labels on tables that only the runtime reads. They are half of all symbols, and
 * reading symbols is most of a debugger's start-up. */
static bool is_bookkeeping(const struct symbol *symbol)
{
    static const char *const prefixes[] = {
        "_lsda",
        "_associatedData_",
        "__ehinfo_",
        "__readonlydata_",
        "__readwritedata_",
        "__writableData",
        "__optionalfields_",
        "__GenericDict_",
        "__GenericInstance_",
        "__GenericVariance_",
        "__DispatchCell_",
        "__InterfaceDispatchCell_",
        "__InterfaceDispatchMap_",
        "__SealedVTable_",
        "__FrozenObj_",
        "__RuntimeType_",
        "__RuntimeMethodHandle_",
        "__fatpointer_",
        "__fataddresstakenpointer_",
        "__Str_",
    };
    if (*symbol->name != '_' || ELF64_ST_BIND(symbol->entry.st_info) != STB_LOCAL)
        return false;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_after(symbol->name, prefixes[i]))
            return true;
    return false;
}

static void add_other(struct labels *labels, const struct symbol *symbol)
{
    vec_push(&labels->others,
             (struct symbol){arena_strdup(&labels->arena, symbol->name), symbol->entry});
}

/* On arm64, $x and $d only mark the kind of contents. */
static bool names_code(const struct symbol *symbol)
{
    return *symbol->name && *symbol->name != '$' && !text_after(symbol->name, "__start_");
}

/* An instance of a generic type that shares its constructor's code has a fat pointer to it. */
static void note_initializer(struct labels *labels, const char *symbol, bool is_code)
{
    static const char suffix[] = "___cctor";
    const char *method = is_code ? symbol : text_after(symbol, "__fatpointer_");
    if (method && text_ends_with(method, suffix))
        vec_push(&labels->initialized_types,
                 arena_strndup(&labels->arena, method, strlen(method) - strlen(suffix)));
}

static void add_label(struct labels *labels, const struct elf_file *file,
                      const struct symbol *symbol)
{
    const Elf64_Sym *entry = &symbol->entry;
    bool is_code = elf_file_holds_code(file, entry);
    note_initializer(labels, symbol->name, is_code);
    if (entry->st_size && text_after(symbol->name, "__readonlydata_"))
        intmap_slot(&labels->constant_ends, entry->st_value + entry->st_size)->number = true;
    if (is_code && names_code(symbol)) {
        const char *resumed = text_after(symbol->name, CLR_MANGLED_RESUME);
        if (resumed)
            intmap_slot(&labels->resumed, slice_key(slice_of(resumed), 0))->number = true;
        vec_push(&labels->code, (struct code_label){entry->st_value, symbol});
    } else if (symbol_is_method_table(file, symbol)) {
        vec_push(&labels->method_tables,
                 (struct table_label){entry->st_value, symbol, .section = entry->st_shndx});
    } else if (is_code || !is_bookkeeping(symbol)) {
        vec_push(&labels->rest, symbol);
        const char *type = text_after(symbol->name, "__NONGCSTATICS");
        if (type)
            vec_push(&labels->plain_statics,
                     (struct symbol){arena_strdup(&labels->arena, type), *entry});
        else if (!text_after(symbol->name, CLR_MANGLED_GC_STATICS))
            add_other(labels, symbol);
    }
}

static void name_method_table(struct labels *labels, struct catalog *catalog,
                              struct table_label *label)
{
    const char *mangled = method_table_type(label->symbol->name);
    const struct managed_type *type = catalog_type(catalog, mangled);
    label->name = type ? type->full_name : arena_strdup(&labels->arena, mangled);
    if (text_after(mangled, CLR_MANGLED_VECTOR) || text_after(mangled, CLR_MANGLED_ARRAY))
        label->array_name = arena_strdup(&labels->arena, mangled);
}

bool labels_read(const struct image *image, struct catalog *catalog, struct labels *out,
                 struct error *err)
{
    if (!check_inputs(image, catalog, err))
        return false;
    vec_each (symbol, &image->symbols) {
        if (vec_last(&image->symbols) - symbol > 16)
            __builtin_prefetch(symbol[16].name);
        add_label(out, image->debug, symbol);
    }
    vec_sort_by_key(&out->code);
    vec_sort_by_key(&out->method_tables);

    /* Neighbours are of one type, which makes this order the fastest to name them in. */
    vec_each (label, &out->code) {
        labels_fetch_ahead(&out->code, label);
        label->identity = catalog_method(catalog, label->symbol->name);
        if (!label->identity)
            add_other(out, label->symbol);
    }
    vec_each (label, &out->method_tables) {
        labels_fetch_ahead(&out->method_tables, label);
        name_method_table(out, catalog, label);
    }
    return true;
}

bool labels_is_resumed(const struct labels *labels, const char *symbol)
{
    return labels->resumed.count &&
           intmap_get(&labels->resumed, slice_key(slice_of(symbol), 0)).number;
}

void labels_deinit(struct labels *labels)
{
    intmap_deinit(&labels->resumed);
    intmap_deinit(&labels->constant_ends);
    vec_deinit(&labels->code);
    vec_deinit(&labels->method_tables);
    vec_deinit(&labels->rest);
    vec_deinit(&labels->others);
    vec_deinit(&labels->plain_statics);
    vec_deinit(&labels->initialized_types);
    arena_deinit(&labels->arena);
}
