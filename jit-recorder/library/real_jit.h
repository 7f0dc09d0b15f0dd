/* real_jit.h: loads the compiler's own JIT.
 *
 * The compiler tells its JIT neither the target nor the output. So the build writes a file
 * `settings` beside its copy of the library, with two lines: the JIT's path and the object file's.
 */
#pragma once

#include <limits.h>

#include "jit-recorder/library/interface.h"

struct real_jit {
    void *library;
    struct jit *jit;
    char guid[JIT_GUID_TEXT_SIZE];
    const struct jit_version *version; /* NULL if it is not known */
    char object_path[PATH_MAX];
};

/* Starts the JIT with this ICorJitHost. Returns NULL, or why it could not. */
const char *real_jit_start(struct real_jit *real, void *host);
