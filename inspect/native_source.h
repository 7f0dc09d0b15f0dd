/* native_source.h: the name and line of C or C++ code, from its DWARF. For inspect/ only.
 *
 * The name table has no native lines, and that of 0.1.0 lacks the static functions of the
 * program's own C, whose symbols the link discards.
 * Texts live as long as the file is open, or in the caller's arena. */
#pragma once

#include "image/dwarf_input.h"
#include "stacks/name_table.h"

/* One file's DWARF. It must not be moved, and is safe to close while zeroed. */
struct native_source {
    struct image image;
    struct input input;
    VEC(Dwarf_Die) units;
    bool is_open;
};

struct native_place {
    const char *name;          /* or NULL */
    struct source_line source; /* `file` is NULL without a line */
};

/* Inflates the file's debug sections. If it has none, or they are damaged, nothing is found. */
void native_source_open(struct native_source *source, struct elf_file *file);
void native_source_close(struct native_source *source);

/* Finds the function and line of `vaddr`. In inlined code the line is that of the function's own
 * call, so that it goes with the name. */
struct native_place native_source_find(struct native_source *source, uint64_t vaddr,
                                       struct arena *arena);
