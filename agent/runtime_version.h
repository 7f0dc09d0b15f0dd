/* runtime_version.h: which runtime the agent was linked with, and whether it may patch that one.
 *
 * A patch writes to the runtime's private state, or does the runtime's work in its place. A symbol
 * can keep its name and change its meaning, so that the link succeeds and the patch harms the
 * program. Patches therefore run only on the releases that `bench/run.py soak` was run on. */
#pragma once

#include "base/cursor.h"

/* Those releases, as the choices of a NEEDS. Each feature that stands on a patch lists them, so
 * that the build names it where it is off. */
#define SOAKED_RELEASES "=8.0.|=9.0.|=10.0.|=11.0."

/* The runtime's version, such as "10.0.12", without a terminating zero. Empty if it is unknown. */
struct bytes runtime_version(void);
/* True if the runtime is one of `releases`, which are written as SOAKED_RELEASES is. It may be
 * called before the runtime starts. */
bool runtime_is_one_of(const char *releases);

static inline bool runtime_may_be_patched(void)
{
    return runtime_is_one_of(SOAKED_RELEASES);
}
