#include "cli/trace/chunks.h"

#include <inttypes.h>
#include <time.h>

#include "cli/terminal.h"
#include "profile/shared/timeline.h"

enum { CHUNK_MEMORY_LIMIT = 16 << 20, HOLD_SECONDS = 10 };
/* These fill one envelope. A burst of several would overflow the sender's queue. */
enum { CHUNK_TICK_LIMIT = 80000 };
/* Relay discards a transaction that is older. */
enum { OLDEST_TRANSACTION_DAYS = 5, SECONDS_PER_DAY = 86400 };

bool chunks_open(struct reading *reading, struct error *err)
{
    const struct trace_options *options = reading->options;
    reading->decoder.timeline_views = options->views ? options->views : TIME_VIEWS;
    reading->sentry = options->sentry;
    sentry_new_id(reading->sentry.event_id);
    if (options->output)
        sentry_write_header(&reading->sentry, &reading->output.sink);
    return !options->dsn ||
           sentry_sender_open(&reading->sender, options->dsn, options->sentry.transaction,
                              options->verb == VERB_CONVERT, err);
}

static void tell_failure(struct reading *r, const struct sentry_tally *tally)
{
    if (tally->failed > r->failures_told)
        terminal_line(stderr, "aotsym: Sentry: %s", tally->last_failure.text);
    r->failures_told = tally->failed;
}

/* False when no more are to be had from the profile. */
static bool deliver_next(struct reading *r, size_t *next)
{
    struct sink envelope = {0};
    sentry_write_header(&r->sentry, &envelope);
    size_t header_size = envelope.size;
    bool has_items = sentry_write_next(&r->profile, &r->sentry, next, &envelope);
    if (envelope.failed)
        memory_exhausted();
    if (has_items && r->options->output) {
        sink_add(&r->output.sink, envelope.data + header_size, envelope.size - header_size);
        sink_flush(&r->output.sink);
    }
    if (has_items && r->sender) {
        sentry_sender_add(r->sender, sink_bytes(&envelope));
        struct sentry_tally tally = sentry_sender_tally(r->sender);
        tell_failure(r, &tally);
    }
    sink_deinit(&envelope);
    return has_items;
}

void chunks_end_one(struct reading *reading)
{
    reading_name_profile(reading);
    timeline_sort(&reading->profile);
    reading->sentry.os_name = reading->names.os_name;
    reading->sentry.architecture = reading->names.architecture;
    size_t next = 0;
    while (deliver_next(reading, &next))
        reading->chunk_count++;
    if (next < timeline_count(&reading->profile)) /* a transaction's profile has grown too large */
        reading->transaction_end =
            (double)timeline_ticks(&reading->profile)[next].time / NANOSECONDS_PER_SECOND;
    reading->held_until = 0;
    decoder_restart(&reading->decoder);
}

void chunks_pass_time(struct reading *reading, int64_t time)
{
    const struct profile *profile = &reading->profile;
    if (reading->sentry.transaction || !timeline_count(profile))
        return;
    double seconds = (double)(time - timeline_ticks(profile)->time) / NANOSECONDS_PER_SECOND;
    bool is_full =
        profile_memory(profile) > CHUNK_MEMORY_LIMIT || timeline_count(profile) > CHUNK_TICK_LIMIT;
    if (!is_full && (seconds < reading->options->chunk_seconds || time < reading->held_until))
        return;
    /* A session that is ending gives no names on request, and all of them after its last sample. */
    bool has_names = !reading->ask_for_names || reading->names.is_native_aot ||
                     reading->ask_for_names(reading->context);
    if (has_names || is_full || reading->held_until)
        chunks_end_one(reading);
    else
        reading->held_until = time + HOLD_SECONDS * NANOSECONDS_PER_SECOND;
}

bool chunks_admit(struct reading *reading, const struct trace_event *event)
{
    enum trace_event_kind kind = trace_event_kind(event);
    if (kind != TRACE_SAMPLE && kind != TRACE_PERF_SAMPLE)
        return true;
    chunks_pass_time(reading, event->time);
    bool is_late = reading->sentry.transaction &&
                   event->time > SENTRY_TRANSACTION_SECONDS * NANOSECONDS_PER_SECOND;
    if (is_late && reading->options->verb == VERB_CONVERT)
        reading->transaction_end = SENTRY_TRANSACTION_SECONDS;
    return !is_late;
}

static void warn_if_too_old(const struct reading *r)
{
    int64_t age = time(NULL) - r->trace.header.start / NANOSECONDS_PER_SECOND;
    if (r->sentry.transaction && age > (int64_t)OLDEST_TRANSACTION_DAYS * SECONDS_PER_DAY)
        terminal_line(stderr,
                      "aotsym: %s: is %" PRId64 " days old, and Sentry discards a transaction of "
                      "more than %d without an error",
                      r->name, age / SECONDS_PER_DAY, OLDEST_TRANSACTION_DAYS);
}

int chunks_finish(struct reading *reading)
{
    if (reading->transaction_end)
        terminal_line(stderr,
                      "aotsym: %s: a transaction's profile holds only the first %.3g seconds",
                      reading->name, reading->transaction_end);
    if (!reading->chunk_count) {
        terminal_line(stderr, "aotsym: %s: no thread has the two samples that Sentry needs",
                      reading->name);
        return EXIT_FINDINGS;
    }
    if (!reading->sender)
        return EXIT_DONE;
    warn_if_too_old(reading);
    struct sentry_tally tally = sentry_sender_close(reading->sender);
    reading->sender = NULL;
    tell_failure(reading, &tally);
    terminal_line(
        stderr,
        "aotsym: sent %zu of %zu envelopes to Sentry (%zu rate-limited, %zu dropped from a "
        "full queue, %zu failed)",
        tally.sent, reading->chunk_count, tally.rate_limited, tally.overflowed, tally.failed);
    return tally.sent ? EXIT_DONE : EXIT_UNUSABLE;
}
