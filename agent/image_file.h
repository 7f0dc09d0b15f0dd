/* image_file.h: what the agent reads from the bytes of an ELF file, without libelf.
 *
 * A damaged file gives nothing, and is never read out of bounds. */
#pragma once

#include "stacks/address_space.h"

/* Maps the whole file; empty if it cannot. */
struct bytes image_file_map(const char *path);
void image_file_unmap(struct bytes file);

struct bytes image_file_section(struct bytes file, const char *name);
/* The build id among the notes of one segment, or nothing. */
struct bytes notes_build_id(struct bytes notes, uint64_t alignment);
struct bytes image_file_build_id(struct bytes file);
