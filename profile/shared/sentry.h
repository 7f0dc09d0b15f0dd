/* sentry.h: a named profile's timeline, as the items of a Sentry envelope.
 *
 * An envelope is a header and any number of items. Each function fails the sink if memory runs
 * out. */
#pragma once

#include "profile/shared/profile.h"

/* Relay takes 66 s for a chunk, and 30 s for a transaction's profile. */
enum { SENTRY_CHUNK_SECONDS = 60, SENTRY_TRANSACTION_SECONDS = 30, SENTRY_ID_SIZE = 16 };

/* Strings are borrowed, and NULL where they are not known. */
struct sentry_options {
    uint8_t event_id[SENTRY_ID_SIZE]; /* of the transaction, or the profiler id of all chunks */
    const char *release, *environment;
    /* Prefixes of methods or assemblies, each list ending with NULL. The longest match decides. */
    const char *const *in_app_include, *const *in_app_exclude;

    /* With a name, the output is a transaction with a profile in version 1, and not chunks. */
    const char *transaction;
    struct label trace;     /* that it belongs to; zero for a new one */
    uint64_t active_thread; /* zero for the one with the first sample */
    const char *architecture, *os_name, *os_version;
};

/* A random version 4 UUID. */
void sentry_new_id(uint8_t out[SENTRY_ID_SIZE]);
/* A GNU build id as a UUID in text. */
void sentry_write_debug_id(struct bytes build_id, struct sink *out);

void sentry_write_header(const struct sentry_options *options, struct sink *out);
/* Writes the next chunk, from the sorted timeline's tick `*next` on, or the transaction with its
 * profile, and moves `*next` past the ticks that it took. False once nothing is left that Sentry
 * would take. A transaction has only one profile, which may not hold them all. */
bool sentry_write_next(const struct profile *profile, const struct sentry_options *options,
                       size_t *next, struct sink *out);
