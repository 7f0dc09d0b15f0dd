/* elf_bytes.h: finds things in the bytes of a whole ELF file, without libelf.
 *
 * Results borrow from the file. A damaged file gives nothing, and is never read out of bounds. */
#pragma once

#include "base/cursor.h"

/* The section's bytes as they are stored; empty if there is none, or it is SHT_NOBITS. */
struct bytes elf_bytes_section(struct bytes file, const char *name);
/* The GNU build id; empty if there is none. */
struct bytes elf_bytes_build_id(struct bytes file);
