/* runtime_release.h: which release of .NET a program was linked with.
 *
 * The compiler and the runtime come as a pair, so this is also the compiler's version. */
#pragma once

#include "image/image.h"

/* Zeroed if the program does not say. */
struct runtime_release {
    char version[64]; /* as the runtime itself gives it, such as "10.0.12" */
    uint32_t major;
};

struct runtime_release runtime_release_of(const struct image *image);
