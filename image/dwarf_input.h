/* dwarf_input.h: libdw's view of an image whose debug sections are already inflated.
 *
 * A handle belongs to one thread. The image must outlive it. Safe to close while zeroed. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "image/image.h"

struct input {
    const struct image *image;
    Elf *elf;
    Dwarf *dwarf;
};

bool input_open(struct input *input, const struct image *image, struct error *err);
void input_close(struct input *input);

/* Whether this is the root of the unit that the NativeAOT compiler wrote. */
bool input_is_managed_unit(Dwarf_Die *root);

/* Always false. Names the symbol file, the place and the problem. */
bool input_damaged(const struct input *input, const char *section, uint64_t offset,
                   const char *problem, struct error *err);
