/* rewrite.h: writes a copy of an ELF file in which some sections that are not loaded differ.
 *
 * Everything that is loaded keeps its bytes and its place. */
#pragma once

#include "base/buffer.h"
#include "base/staged.h"
#include "image/elf_file.h"

/* Replaces the section of that name, or adds it. With no contents the section is left out. */
struct section_change {
    const char *name;
    struct bytes contents;
    uint32_t info; /* for sh_info, unless zero */
    bool compress;
};

struct rewrite {
    const struct elf_file *source;
    VEC(struct section_change) changes;
    /* Whether to end the file with the four bytes that give it this CRC, so that a binary's
     * `.gnu_debuglink` goes on accepting it. */
    bool keeps_crc;
    uint32_t crc;
};

bool rewrite_save(const struct rewrite *rewrite, const char *path, struct error *err);

/* The four bytes, as a little-endian number, that take a CRC-32 from `current` to `wanted`. */
uint32_t crc_steering_bytes(uint32_t current, uint32_t wanted);
