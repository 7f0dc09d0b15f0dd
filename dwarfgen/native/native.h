/* native.h: carries the units of C, C++ and assembly code over to the output.
 *
 * The linker drops unused functions but not their debug information, which then describes address
 * zero, or the one copy of an inline function that another unit also claims. Those entries, ranges,
 * locations, line sequences and unwind entries are left out. Everything else keeps its meaning. */
#pragma once

#include "dwarfgen/write/sections.h"
#include "image/image.h"
#include "sourcelink/sources.h"

struct native_counts {
    size_t dead_entries, dead_sequences, dead_frames;
    size_t split_strings;  /* began inside another string */
    size_t repeated_files; /* stood twice in one line table */
    size_t macro_tables;   /* are not carried over */
};

/* Strings are borrowed from the image. `.debug_addr` and `.debug_line_str` stay valid as they are.
 * `files` gets those of the line tables, with their checksums. */
bool native_carry(const struct image *image, struct sections *sections, struct sources *files,
                  struct native_counts *out, struct error *err);
