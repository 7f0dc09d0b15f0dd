/* image.h: a binary together with its symbol file.
 *
 * The binary has the code, the data and `.eh_frame`; the symbol file has the DWARF and the symbol
 * table. An unstripped binary is both. The program need not be a NativeAOT one. Everything is
 * owned by the image, which must not be moved once opened and is safe to close while zeroed. */
#pragma once

#include "base/arch.h"
#include "base/arena.h"
#include "image/elf_file.h"

struct image {
    struct elf_file *binary, *debug; /* equal when the binary is unstripped */
    enum arch arch;
    symbol_list symbols; /* the symbol file's `.symtab`, in its order */

    struct arena arena;
    struct elf_file files[2];
};

/* Opens the binary or symbol file at `path`, finds the other beside it, and inflates the debug
 * sections. Fails with ERR_MISMATCH when the two come from different builds. */
bool image_open(struct image *image, const char *path, struct error *err);
/* Opens a binary and its symbol file by their paths, which may be the same. */
bool image_open_pair(struct image *image, const char *binary_path, const char *debug_path,
                     struct error *err);
void image_close(struct image *image);

/* The symbol file where gdb would look beside the binary, or under its own name; or NULL. */
const char *image_find_debug(struct arena *arena, const struct elf_file *binary);
/* Whether the NativeAOT compiler made code in this file. */
bool image_is_managed(const struct elf_file *file);
/* Whether the symbol file has the CRC that the binary's `.gnu_debuglink` asks for, if it asks.
 * This reads the whole file. */
bool image_crc_matches(const struct image *image);
