/* sentry_sender.h: posts envelopes to Sentry from a thread of its own, so that a slow server never
 * holds up the reading of a trace.
 *
 * As Sentry asks of its SDKs, an envelope is dropped, not sent later, while a rate limit lasts or
 * when the server refuses it. One that could not be delivered is tried once more. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

enum { SENTRY_QUEUE_LIMIT = 4 };

struct sentry_sender;

struct sentry_tally {
    size_t sent;
    size_t rate_limited, overflowed, failed;
    struct error last_failure;
};

/* Starts the sender's thread. `dsn` is like https://KEY@HOST/PROJECT. With `waits_for_room`, a full
 * queue makes the caller wait, where otherwise the oldest envelope is dropped. */
bool sentry_sender_open(struct sentry_sender **out, const char *dsn, bool is_for_transactions,
                        bool waits_for_room, struct error *err);
/* Queues a copy of the envelope. */
void sentry_sender_add(struct sentry_sender *sender, struct bytes envelope);
struct sentry_tally sentry_sender_tally(struct sentry_sender *sender);
/* Sends what is queued, giving up once the server does not answer, and frees the sender. Takes
 * NULL too. */
struct sentry_tally sentry_sender_close(struct sentry_sender *sender);

/* The seconds for which an X-Sentry-Rate-Limits header forbids any of the `categories`, which end
 * with NULL. */
double sentry_rate_limit(const char *header, const char *const *categories);
