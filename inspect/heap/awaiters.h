/* awaiters.h: the async methods that await what a thread is running now, for `dotnet async`.
 *
 * It does not walk the heap, so it is quick on any. All pending chains are `--async` of report.h.
 */
#pragma once

#include "inspect/target.h"

/* Adds whole lines to `out`, safe for a terminal: the async methods that are on the thread's stack,
 * innermost first, then each that awaits the one before, with the line of its await where the
 * symbols have it. For a thread that runs no async method, one line says so. `runtime_thread` is as
 * for walk_begin; threads.h has it. */
void awaiters_report(struct target *target, const struct registers *registers,
                     uint64_t runtime_thread, struct buffer *out);
