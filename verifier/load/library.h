/* library.h: libdwarf, with the same names before and after its change of interface in 0.1.
 *
 * Code elsewhere is written for the current interface; what differs in the dated releases, such as
 * Debian 12's 20210528, is made up for here and nowhere else. */
#pragma once

#include <dwarf.h>
#include <libdwarf.h>

#include "base/buffer.h"
#include "image/elf_file.h"

#ifdef DW_LIBDWARF_VERSION_MAJOR
typedef Dwarf_Obj_Access_Interface_a library_access;
#define library_rule_offset(rule) ((int64_t)(rule)->dw_offset)
#else
typedef Dwarf_Obj_Access_Interface library_access;
#define library_rule_offset(rule) ((int64_t)(rule)->dw_offset_or_block_len)
#define dwarf_dealloc_fde_cie_list dwarf_fde_cie_list_dealloc
#define dwarf_dealloc_loc_head_c dwarf_loc_head_c_dealloc
#define dwarf_dealloc_ranges dwarf_ranges_dealloc
#endif

/* libdwarf, reading the sections that `file` has already inflated. It must not be moved once
 * opened, and is safe to close while zeroed. */
struct dwarf_library {
    Dwarf_Debug debug;
    Dwarf_Error error; /* pass its address to each call */
    library_access access;
    const struct elf_file *file;
    struct buffer abbreviations; /* the copy of .debug_abbrev that libdwarf reads */
    char message[200];
};

bool library_open(struct dwarf_library *library, const struct elf_file *file, struct error *err);
void library_close(struct dwarf_library *library);

/* Releases the pending error and says what it was. The text lasts until the next call. */
const char *library_problem(struct dwarf_library *library);
