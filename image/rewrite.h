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
    bool is_streamed; /* its contents are what `rewrite_stream` was given */
};

struct rewrite {
    const struct elf_file *source;
    VEC(struct section_change) changes;
    /* Whether to end the file with the four bytes that give it this CRC, so that a binary's
     * `.gnu_debuglink` goes on accepting it. */
    bool keeps_crc;
    uint32_t crc;

    struct staged_file file;
    uint64_t size;
    uint32_t body_crc; /* of what follows the ELF header */
};

bool rewrite_open(struct rewrite *rewrite, const char *path, struct error *err);
/* Adds to the one section that is written as it is made. */
bool rewrite_stream(struct rewrite *rewrite, struct bytes bytes, struct error *err);
/* Makes the changes, and puts the file in place. */
bool rewrite_commit(struct rewrite *rewrite, struct error *err);
/* Releases the changes too. Safe while not open. */
void rewrite_close(struct rewrite *rewrite);

/* Opens, commits and closes. */
bool rewrite_save(struct rewrite *rewrite, const char *path, struct error *err);

/* The four bytes, as a little-endian number, that take a CRC-32 from `current` to `wanted`. */
uint32_t crc_steering_bytes(uint32_t current, uint32_t wanted);
