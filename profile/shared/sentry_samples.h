/* sentry_samples.h: the "profile" object that both versions of Sentry's sample format share. */
#pragma once

#include "profile/shared/sentry.h"

/* Writes as many ticks from `*next` on as fit before the time `end` and within the size limit, and
 * moves `*next` past them. False, with nothing written, if Relay would keep none of them.
 * A transaction gives its `active_thread`, and a chunk zero. A transaction has no next part, so if
 * it does not fit, the other threads whose stack never changes are left out first. */
bool sentry_write_samples(const struct profile *profile, const struct sentry_options *options,
                          size_t *next, int64_t end, uint64_t active_thread, struct sink *out);
/* A time of the profile, in Unix seconds. */
void sentry_write_time(const struct profile *profile, int64_t time, struct sink *out);
