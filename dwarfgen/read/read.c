#include "dwarfgen/read/read.h"

#include <malloc.h>

#include "dwarfgen/read/reader.h"

static bool open_unit(struct reader *r)
{
    if (!input_open(&r->input, r->model->image, r->err))
        return false;
    r->root.addr = NULL;
    const char *path = r->input.image->debug->path;
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    Dwarf_Half version;
    int status;
    while ((status = dwarf_get_units(r->input.dwarf, unit, &unit, &version, NULL, &root, NULL)) ==
           0) {
        if (!root.addr || !input_is_managed_unit(&root))
            continue;
        if (r->root.addr)
            return fail(r->err, ERR_UNSUPPORTED,
                        "%s: has several managed units; give the file as the linker left it, with "
                        "one NativeAOT library in it",
                        path);
        r->root = root;
        r->version = version;
    }
    if (status < 0)
        return reader_fail(r, 0, "a unit cannot be read");
    if (!r->root.addr)
        return fail(r->err, ERR_UNSUPPORTED,
                    "%s: has no debug information for its managed code; publish again without "
                    "DebugType=none or NativeDebugSymbols=false",
                    path);
    r->unit_off = dwarf_dieoffset(&r->root) - dwarf_cuoffset(&r->root);
    if (dwarf_lowpc(&r->root, &r->model->unit_base) != 0)
        r->model->unit_base = 0;
    return true;
}

struct definitions {
    VEC(Dwarf_Die) dies;
    VEC(uint64_t) targets; /* of their DW_AT_specification */
};

static bool read_types_first(struct reader *r, Dwarf_Die *die, struct entry *entry, void *context)
{
    struct definitions *later = context;
    if (entry->tag != DW_TAG_subprogram && entry->tag != DW_TAG_variable)
        return read_type_definition(r, die, entry);
    vec_push(&later->dies, *die);
    vec_push(&later->targets, entry_number(&entry->specification));
    return true;
}

/* Some compilers let the linker add the unit's offset to references that count from the unit. That
 * shows when another unit comes first, in a program that links a NativeAOT static library. */
static uint64_t reference_bias(const struct reader *r, const struct definitions *definitions)
{
    size_t as_written = 0, shifted = 0;
    vec_each (target, &definitions->targets) {
        as_written += intmap_get(&r->methods, *target).pointer != NULL;
        shifted += intmap_get(&r->methods, *target - r->unit_off).pointer != NULL;
    }
    return shifted > as_written ? r->unit_off : 0;
}

static bool read_definition(struct reader *r, Dwarf_Die *die, uint64_t bias)
{
    struct entry entry;
    if (!entry_read(r, die, &entry))
        return false;
    uint64_t target = entry_number(&entry.specification) - bias;
    r->model->misdirected_references += bias != 0;

    if (entry.tag == DW_TAG_subprogram) {
        struct method *method = intmap_get(&r->methods, target).pointer;
        return method ? read_method_definition(r, die, &entry, method)
                      : reader_fail(r, entry.unit_off, "a method has no declaration");
    }
    struct static_field *field = intmap_get(&r->statics, target).pointer;
    Dwarf_Block block;
    if (field && entry.location.code &&
        (dwarf_formblock(&entry.location, &block) != 0 ||
         !read_storage((struct bytes){block.data, block.length}, &field->storage)))
        r->model->bad_locations++;
    return true;
}

static bool read_entries(struct reader *r)
{
    struct definitions definitions = {0};
    bool ok = entry_children(r, &r->root, read_types_first, &definitions);
    uint64_t bias = reference_bias(r, &definitions);
    for (size_t i = 0; ok && i < definitions.dies.count; i++)
        ok = read_definition(r, &definitions.dies.items[i], bias);
    vec_deinit(&definitions.dies);
    vec_deinit(&definitions.targets);
    return ok;
}

/* Leaves each stretch of code to one method. The others that claim it become bare declarations. */
static void separate_methods(struct model *model)
{
    model_sort_methods(model);
    size_t count = 0;
    vec_each (method, &model->methods) {
        if (count && (*method)->code.start < model->methods.items[count - 1]->code.end) {
            (*method)->code = (struct span){0};
            (*method)->variables = NULL;
        } else {
            model->methods.items[count++] = *method;
        }
    }
    model->methods.count = count;
    model_sort_methods(model);

    count = 0;
    vec_each (method, &model->declarations)
        if (span_is_empty((*method)->code))
            model->declarations.items[count++] = *method;
    model->declarations.count = count;
}

bool model_read(struct model *model, struct error *err)
{
    const struct elf_file *file = model->image->debug;
    struct reader r = {.model = model,
                       .err = err,
                       .debug_loc = elf_file_data(file, ".debug_loc"),
                       .debug_loclists = elf_file_data(file, ".debug_loclists")};
    r.void_type = model_add_type(model, TYPE_VOID, "void");

    /* libdw holds a line table until it is closed, at several times the size of our rows. */
    bool ok = open_unit(&r) && read_lines(&r);
    input_close(&r.input);
    malloc_trim(0);
    ok = ok && open_unit(&r) && read_entries(&r);
    if (ok) {
        separate_methods(model);
        share_out_rows(&r);
    }

    input_close(&r.input);
    intmap_deinit(&r.types);
    intmap_deinit(&r.methods);
    intmap_deinit(&r.statics);
    strmap_deinit(&r.classes);
    return ok;
}
