/* sentry_chunks.h: cuts a profile's timeline into Sentry's chunks, and sends or writes each one.
 *
 * This is the part of a pipeline that serves FORMAT_SENTRY. Times are those of the profile. A
 * `struct sentry_chunks` is safe to close while zeroed. */
#pragma once

#include "profile/sentry_sender.h"
#include "profile/shared/sentry.h"
#include "profile/warnings.h"

/* The caller sets the first group of fields, and zeroes the rest. */
struct sentry_chunks {
    struct sentry_options options;
    double seconds;   /* the length of a chunk */
    bool is_live;     /* the samples come from a running process, so nothing may wait for Sentry */
    struct sink *out; /* or NULL, if the chunks are only sent */
    const char *source_name;
    warning_list *warnings;

    size_t count; /* of the envelopes made so far */
    struct sentry_sender *sender;
    int64_t held_until;     /* the time before which the current chunk does not end, or zero */
    double transaction_end; /* in seconds, if its profile leaves later samples out; else zero */
    size_t failures_told;
};

/* With a `dsn` that is not NULL, each chunk is also sent there. */
bool sentry_chunks_open(struct sentry_chunks *chunks, const char *dsn, struct error *err);
/* False if a sample at `time` is too late for the transaction. */
bool sentry_chunks_admit(struct sentry_chunks *chunks, int64_t time);
/* Whether the samples in `profile` make a whole chunk, now that `time` has come. */
bool sentry_chunks_are_due(const struct sentry_chunks *chunks, const struct profile *profile,
                           int64_t time);
/* Lets a chunk that is due wait a little for its names. False if it is full, or has waited. */
bool sentry_chunks_postpone(struct sentry_chunks *chunks, const struct profile *profile,
                            int64_t time);
/* Writes and queues the timeline of a named profile, which the caller then clears. */
void sentry_chunks_deliver(struct sentry_chunks *chunks, struct profile *profile);
/* Waits until the queue has been sent, and returns how that went; all zero without a DSN. */
struct sentry_tally sentry_chunks_finish(struct sentry_chunks *chunks,
                                         const struct profile *profile);
void sentry_chunks_close(struct sentry_chunks *chunks);
