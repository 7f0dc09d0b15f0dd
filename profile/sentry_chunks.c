#include "profile/sentry_chunks.h"

#include <inttypes.h>
#include <time.h>

#include "profile/shared/timeline.h"

enum { CHUNK_MEMORY_LIMIT = 16 << 20, HOLD_SECONDS = 10 };
/* These fill one envelope. A burst of several would overflow the sender's queue. */
enum { CHUNK_TICK_LIMIT = 80000 };
/* Relay discards a transaction that is older. */
enum { OLDEST_TRANSACTION_DAYS = 5, SECONDS_PER_DAY = 86400 };

bool sentry_chunks_open(struct sentry_chunks *chunks, const char *dsn, struct error *err)
{
    sentry_new_id(chunks->options.event_id);
    if (chunks->out)
        sentry_write_header(&chunks->options, chunks->out);
    return !dsn || sentry_sender_open(&chunks->sender, dsn, chunks->options.transaction,
                                      !chunks->is_live, err);
}

bool sentry_chunks_admit(struct sentry_chunks *chunks, int64_t time)
{
    bool is_late =
        chunks->options.transaction && time > SENTRY_TRANSACTION_SECONDS * NANOSECONDS_PER_SECOND;
    if (is_late && !chunks->is_live) /* a live recording is stopped then, so it loses nothing */
        chunks->transaction_end = SENTRY_TRANSACTION_SECONDS;
    return !is_late;
}

static bool is_full(const struct profile *profile)
{
    return profile_memory(profile) > CHUNK_MEMORY_LIMIT ||
           timeline_count(profile) > CHUNK_TICK_LIMIT;
}

bool sentry_chunks_are_due(const struct sentry_chunks *chunks, const struct profile *profile,
                           int64_t time)
{
    if (chunks->options.transaction || !timeline_count(profile))
        return false;
    double seconds = (double)(time - timeline_ticks(profile)->time) / NANOSECONDS_PER_SECOND;
    return is_full(profile) || (seconds >= chunks->seconds && time >= chunks->held_until);
}

bool sentry_chunks_postpone(struct sentry_chunks *chunks, const struct profile *profile,
                            int64_t time)
{
    if (is_full(profile) || chunks->held_until)
        return false;
    chunks->held_until = time + HOLD_SECONDS * NANOSECONDS_PER_SECOND;
    return true;
}

static void warn_of_new_failure(struct sentry_chunks *chunks, const struct sentry_tally *tally)
{
    if (tally->failed > chunks->failures_told)
        warnings_add(chunks->warnings, "Sentry: %s", tally->last_failure.text);
    chunks->failures_told = tally->failed;
}

/* False when no more envelopes are to be had from the profile. */
static bool deliver_next(struct sentry_chunks *chunks, const struct profile *profile, size_t *next)
{
    struct sink envelope = {0};
    sentry_write_header(&chunks->options, &envelope);
    size_t header_size = envelope.size;
    bool has_items = sentry_write_next(profile, &chunks->options, next, &envelope);
    if (envelope.failed)
        memory_exhausted();
    if (has_items && chunks->out) {
        sink_add(chunks->out, envelope.data + header_size, envelope.size - header_size);
        sink_flush(chunks->out);
    }
    if (has_items && chunks->sender) {
        sentry_sender_add(chunks->sender, sink_bytes(&envelope));
        struct sentry_tally tally = sentry_sender_tally(chunks->sender);
        warn_of_new_failure(chunks, &tally);
    }
    sink_deinit(&envelope);
    return has_items;
}

void sentry_chunks_deliver(struct sentry_chunks *chunks, struct profile *profile)
{
    timeline_sort(profile);
    size_t next = 0;
    while (deliver_next(chunks, profile, &next))
        chunks->count++;
    if (next < timeline_count(profile)) /* a transaction's profile has grown too large */
        chunks->transaction_end =
            (double)timeline_ticks(profile)[next].time / NANOSECONDS_PER_SECOND;
    chunks->held_until = 0;
}

static void warn_if_too_old(struct sentry_chunks *chunks, const struct profile *profile)
{
    int64_t age = time(NULL) - profile->start / NANOSECONDS_PER_SECOND;
    if (chunks->options.transaction && age > (int64_t)OLDEST_TRANSACTION_DAYS * SECONDS_PER_DAY)
        warnings_add(chunks->warnings,
                     "%s: is %" PRId64 " days old, and Sentry discards a transaction of more than "
                     "%d without an error",
                     chunks->source_name, age / SECONDS_PER_DAY, OLDEST_TRANSACTION_DAYS);
}

struct sentry_tally sentry_chunks_finish(struct sentry_chunks *chunks,
                                         const struct profile *profile)
{
    if (chunks->transaction_end)
        warnings_add(chunks->warnings,
                     "%s: a transaction's profile holds only the first %.3g seconds",
                     chunks->source_name, chunks->transaction_end);
    if (!chunks->count)
        warnings_add(chunks->warnings, "%s: no thread has the two samples that Sentry needs",
                     chunks->source_name);
    if (!chunks->count || !chunks->sender)
        return (struct sentry_tally){0};
    warn_if_too_old(chunks, profile);
    struct sentry_tally tally = sentry_sender_close(chunks->sender);
    chunks->sender = NULL;
    warn_of_new_failure(chunks, &tally);
    return tally;
}

void sentry_chunks_close(struct sentry_chunks *chunks)
{
    sentry_sender_close(chunks->sender);
    chunks->sender = NULL;
}
