/* isolated.h: runs a report in a child process, so that a lack of memory ends only that.
 *
 * The graph of a large heap can take more memory than there is. An allocation may then fail, but in
 * a container it is more usual that the kernel kills a process, which must not be the debugger. The
 * child reads the target through its parent, because only that may call into the debugger. */
#pragma once

#include "inspect/target.h"

/* Adds its answer to `out`, or else why it failed, and returns whether it succeeded. */
typedef bool isolated_report(struct target *target, void *context, struct buffer *out);

enum isolated_end { ISOLATED_ANSWERED, ISOLATED_FAILED, ISOLATED_OUT_OF_MEMORY };

/* Unless memory ran out, `out` gets the answer or the reason. The report's warnings are added to
 * the target, and all else that it changes is lost. */
enum isolated_end isolated_run(struct target *target, isolated_report *report, void *context,
                               struct buffer *out);
