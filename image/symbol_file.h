/* symbol_file.h: finds a program's repaired symbols, and opens their name table.
 *
 * Nothing is inflated, so this is quick. Safe to close while zeroed; must not be moved. */
#pragma once

#include "base/arena.h"
#include "image/elf_file.h"
#include "stacks/name_table.h"

struct symbol_search {
    const char *program;   /* the binary or its symbol file; NULL to go by the build id alone */
    struct bytes build_id; /* that the symbols must have; empty for the program's own */
    const char *sysroot;   /* whose usr/lib/debug is searched too, or NULL */
};

struct symbol_file {
    struct elf_file file;
    struct name_table names;
    const char *problem; /* why `file` is only the traced binary, which has no lines; or NULL */
    struct arena arena;
};

/* Looks beside the program, then by build id under /usr/lib/debug and on the servers in
 * $DEBUGINFOD_URLS. A traced binary's own table, which has no lines, is the last resort. Fails with
 * ERR_MISMATCH if only another build's symbols are there, and with ERR_UNSUPPORTED if they were not
 * repaired. */
bool symbol_file_open(struct symbol_file *symbols, const struct symbol_search *search,
                      struct error *err);
void symbol_file_close(struct symbol_file *symbols);
