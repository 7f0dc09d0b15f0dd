/* The functions of subscriber.h that name frames and types. */
#include <inttypes.h>
#include <stdio.h>

#include "agent/images.h"
#include "stacks/cfi_entry.h"
#include "stacks/type_name.h"

/* While there is a subscriber, the sampler's thread keeps the snapshot fresh. */
static struct images *borrow_images(void)
{
    struct images *images = images_borrow();
    if (images->count)
        return images;
    images_return(images);
    images_refresh();
    return images_borrow();
}

static bool describe_marker(uint64_t address, struct frame_description *out)
{
    const char *name = address == FRAME_CUT        ? "[stack.cut]"
                       : address == FRAME_TOO_DEEP ? "[stack.too_deep]"
                       : address == FRAME_IDLE     ? "[thread.idle]"
                                                   : NULL;
    if (name)
        snprintf(out->name, sizeof out->name, "%s", name);
    return name;
}

static bool describe_by_table(const struct module *module, uint64_t vaddr,
                              struct frame_description *out)
{
    struct named_code code;
    if (!module->names || !name_table_find_code(module->names, vaddr, &code))
        return false;
    out->start = module->bias + code.start;
    out->end = module->bias + code.end;
    name_table_code_name(module->names, code.index, out->name);
    out->assembly_number = code.assembly;
    out->assembly = name_table_assembly(module->names, code.assembly);
    out->is_own = name_table_assembly_is_own(module->names, code.assembly);
    out->is_native = code.kind == CODE_FUNCTION;
    out->is_plumbing = code.is_plumbing;
    return true;
}

static void describe_by_symbols(const struct image_record *record, uint64_t vaddr,
                                struct frame_description *out)
{
    struct function_symbol symbol = {NULL, vaddr, vaddr + 1};
    struct cfi_entry entry;
    if (!function_index_find(&record->functions, vaddr, &symbol) &&
        !function_index_find(&record->debug_functions, vaddr, &symbol) &&
        cfi_entry_find(&record->module, vaddr, &entry))
        symbol = (struct function_symbol){NULL, entry.start, entry.end};
    out->start = record->image.bias + symbol.start;
    out->end = record->image.bias + symbol.end;
    out->is_plumbing = record->module.names;
    if (symbol.name) /* without its version */
        snprintf(out->name, sizeof out->name, "%.*s", (int)strcspn(symbol.name, "@"), symbol.name);
    else
        snprintf(out->name, sizeof out->name, "0x%" PRIx64, symbol.start);
}

bool aotsym_describe_frame(uint64_t address, struct frame_description *out)
{
    out->start = address;
    out->end = address + 1;
    out->assembly = "";
    out->assembly_number = 0;
    out->is_native = true;
    out->is_plumbing = out->is_own = false;
    out->image = (struct loaded_image){0};
    if (describe_marker(address, out))
        return true;

    struct images *images = borrow_images();
    struct address_space space = images_space(images, NULL);
    const struct module *module = address_space_module(&space, address);
    if (module) {
        const struct image_record *record = images->records[module - images->modules];
        out->image = record->image;
        if (!describe_by_table(module, address - module->bias, out))
            describe_by_symbols(record, address - module->bias, out);
    }
    images_return(images);
    return module;
}

void aotsym_describe_program(struct loaded_image *out)
{
    struct images *images = borrow_images();
    *out = images->program ? images->program->image : (struct loaded_image){0};
    images_return(images);
}

size_t aotsym_type_name(uint64_t method_table, char out[NAME_SIZE_LIMIT])
{
    struct own_memory memory = {0};
    struct images *images = borrow_images();
    struct address_space space = images_space(images, &memory);
    size_t length = type_name(&space, method_table, out);
    images_return(images);
    out[length] = 0;
    return length;
}
