/* pprof.h: a named profile as the Profile message of pprof's profile.proto, before gzip. */
#pragma once

#include "profile/shared/view.h"

/* Writes a set of `views` that is not empty. Fails the sink if memory runs out. */
void pprof_write(const struct profile *profile, unsigned views, struct sink *out);
