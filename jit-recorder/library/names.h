/* names.h: turns the compiler's handles into indexes in the record's tables, by asking about them.
 *
 * Only for use after the JIT has finished a method, so that no question can disturb it. If the
 * thread's `is_unanswered` is set afterwards, the index means nothing. */
#pragma once

#include "jit-recorder/library/thread.h"

uint32_t names_definition(struct recorder_thread *thread, jit_handle method);
uint32_t names_method(struct recorder_thread *thread, jit_handle method);
uint32_t names_il(struct recorder_thread *thread, const struct jit_method_info *info);
