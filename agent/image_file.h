/* image_file.h: maps the file of a loaded image, for stacks/elf_bytes.h to read. */
#pragma once

#include "base/cursor.h"

/* Maps the whole file, and gives no bytes if it cannot. */
struct bytes image_file_map(const char *path);
void image_file_unmap(struct bytes file);
