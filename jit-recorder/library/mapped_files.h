/* mapped_files.h: which assembly an address lies in.
 *
 * .NET 8 has no callback for a type's assembly. But it maps the assemblies, finds them by their
 * files' names, and answers for a type's name with a pointer into the mapping. */
#pragma once

#include "jit-recorder/library/thread.h"

/* The name of the file that is mapped at `address`, without folder and extension, or "". */
const char *mapped_file_stem(struct recorder_thread *thread, uintptr_t address);
