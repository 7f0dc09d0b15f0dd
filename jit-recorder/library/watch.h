/* watch.h: listens to the JIT's calls to the compiler, and passes each on unchanged. */
#pragma once

#include "jit-recorder/library/thread.h"

/* Until `watch_end`, what goes through `wrapper` is noted in the thread's `compilation`. If an
 * exception ends the compilation, nothing needs undoing: the wrapper is gone with it. */
void watch_begin(struct recorder_thread *thread, const struct jit_version *version,
                 struct jit_wrapper *wrapper, const struct jit_method_info *root);
void watch_end(const struct recorder_thread *thread, struct jit_wrapper *wrapper);
