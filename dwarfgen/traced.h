/* traced.h: what `aotsym fix` does for a program that has the tracing agent linked in. */
#pragma once

#include "image/image.h"
#include "stacks/name_table.h"

/* True if the binary has the agent's list of what it needs of the runtime (agent/hook_point.h). */
static inline bool image_is_traced(const struct image *image)
{
    return elf_file_section(image->binary, HOOK_POINTS_SECTION);
}

/* Gives the binary at `path` the name table of the repaired file at `symbols_path`, so that it
 * needs no symbol file where it runs. One that has that table already is left alone. */
bool traced_binary_add_names(const char *path, const char *symbols_path, struct error *err);

/* A sentence on the agent's features that are off, because the runtime lacks a symbol or is of a
 * release that the agent may not patch. NULL if all are on. */
const char *traced_missing_features(const struct image *image, struct arena *arena);
