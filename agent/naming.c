/* The functions of subscriber.h that name frames and types. */
#include <inttypes.h>
#include <stdio.h>

#include "agent/images.h"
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

static void describe_code(const struct image_record *record, uint64_t vaddr, uint32_t depth,
                          struct frame_description *out)
{
    const struct module *module = &record->module;
    struct code_names names = {module->names, &record->functions, module};
    struct code_frames frames;
    enum address_kind kind = depth == PHYSICAL_FRAME ? ADDRESS_ANYWHERE : ADDRESS_EXACT;
    if (frames_at(&names, vaddr, kind, &frames)) {
        out->frame = frames_get(&frames, depth);
        out->start = record->image.bias + out->frame.code.start;
        out->end = record->image.bias + out->frame.code.end;
    }
    if (!frame_name(&out->frame, out->name))
        snprintf(out->name, sizeof out->name, "0x%" PRIx64, out->start - record->image.bias);
    out->frame.symbol = NULL; /* it lies in the library's file */

    /* What the program's own table leaves out is mostly the runtime's static functions. */
    if (module->names && out->frame.origin != FRAME_FROM_TABLE)
        out->frame.code.is_plumbing = true;
}

bool aotsym_describe_frame(uint64_t address, uint32_t depth, struct frame_description *out)
{
    out->frame = (struct code_frame){FRAME_UNNAMED, {.kind = CODE_FUNCTION}, .assembly = ""};
    out->start = address;
    out->end = address + 1;
    out->image = (struct loaded_image){0};
    if (describe_marker(address, out))
        return true;

    struct images *images = borrow_images();
    struct address_space space = images_space(images, NULL);
    const struct module *module = address_space_module(&space, address);
    if (module) {
        const struct image_record *record = images->records[module - images->modules];
        out->image = record->image;
        describe_code(record, address - module->bias, depth, out);
    }
    images_return(images);
    return module;
}

bool aotsym_find_tail_calls(uint64_t callee, uint64_t caller, struct tail_calls *out)
{
    struct images *images = borrow_images();
    const struct module *program = images->program ? &images->program->module : NULL;
    bool is_found = program && tail_calls_find(program->names, callee - program->bias,
                                               caller - program->bias, STACK_IS_WHOLE, out);
    if (is_found)
        tail_calls_relocate(out, program->bias);
    images_return(images);
    return is_found;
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
