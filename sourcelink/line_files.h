/* line_files.h: the source files that an ELF file's line tables give to some code. */
#pragma once

#include "sourcelink/sources.h"

/* Adds their paths. libdw does not give checksums. */
bool line_files_read(const char *path, struct sources *out, struct error *err);
