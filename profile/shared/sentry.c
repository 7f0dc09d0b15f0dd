#include "profile/shared/sentry.h"

#include <inttypes.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/printable.h"
#include "profile/shared/sentry_samples.h"
#include "profile/shared/timeline.h"

/* Sentry looks for no symbols on this platform, so frames must carry their names. */
#define PLATFORM "\"platform\":\"csharp\""
#define SDK "{\"name\":\"aotsym\",\"version\":\"" AOTSYM_VERSION "\"}"

void sentry_new_id(uint8_t out[SENTRY_ID_SIZE])
{
    if (syscall(SYS_getrandom, out, SENTRY_ID_SIZE, 0) != SENTRY_ID_SIZE) {
        struct timespec now; /* a sandbox may forbid the call, and an id need only be unique */
        clock_gettime(CLOCK_REALTIME, &now);
        uint32_t words[] = {(uint32_t)now.tv_nsec, (uint32_t)getpid(), (uint32_t)(uintptr_t)out,
                            (uint32_t)now.tv_sec};
        memcpy(out, words, sizeof words);
    }
    out[6] = (out[6] & 0x0f) | 0x40;
    out[8] = (out[8] & 0x3f) | 0x80;
}

void sentry_write_debug_id(struct bytes build_id, struct sink *out)
{
    /* The first 16 bytes, read as a little-endian GUID. */
    static const uint8_t order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    for (size_t i = 0; i < sizeof order; i++)
        sink_printf(out, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "",
                    order[i] < build_id.size ? build_id.data[order[i]] : 0);
}

/* Each writes a field with the comma after it. */
static void put_hex(struct sink *out, const char *name, const uint8_t *id, size_t size)
{
    sink_printf(out, "\"%s\":\"", name);
    sink_hex(out, (struct bytes){id, size});
    sink_text(out, "\",");
}

static void put_text(struct sink *out, const char *name, const char *text)
{
    char clean[1024];
    if (!text)
        return;
    printable_copy(clean, sizeof clean, text);
    sink_printf(out, "\"%s\":", name);
    sink_json_string(out, clean);
    sink_text(out, ",");
}

static void put_deployment(struct sink *out, const struct sentry_options *options)
{
    put_text(out, "release", options->release ? options->release : ""); /* older Relays need one */
    put_text(out, "environment", options->environment);
}

static void put_image(struct sink *out, const struct profile_program *program)
{
    if (!program->build_id_size)
        return;
    /* Profiles do not know the type "elf". */
    sink_text(out, "\"debug_meta\":{\"images\":[{\"type\":\"symbolic\",");
    put_text(out, "code_file", program->path);
    sink_printf(out, "\"image_addr\":\"0x%" PRIx64 "\",", program->start);
    if (program->end > program->start)
        sink_printf(out, "\"image_size\":%" PRIu64 ",", program->end - program->start);
    sink_text(out, "\"debug_id\":\"");
    sentry_write_debug_id((struct bytes){program->build_id, program->build_id_size}, out);
    sink_text(out, "\"}]},");
}

static void write_item(struct sink *out, const char *type, struct sink *payload)
{
    sink_printf(out, "{\"type\":\"%s\"," PLATFORM ",\"length\":%zu}\n", type, payload->size);
    sink_add(out, payload->data, payload->size);
    sink_text(out, "\n");
}

/* Ends a payload with the samples up to the time `end`. See sentry_write_samples. */
static bool put_profile(struct sink *payload, const struct profile *profile,
                        const struct sentry_options *options, size_t *next, int64_t end,
                        uint64_t active_thread)
{
    put_deployment(payload, options);
    put_image(payload, &profile->program);
    sink_text(payload, PLATFORM ",\"client_sdk\":" SDK ",\"profile\":");
    bool has_samples = sentry_write_samples(profile, options, next, end, active_thread, payload);
    sink_text(payload, "}");
    return has_samples;
}

static bool write_chunk(const struct profile *profile, const struct sentry_options *options,
                        size_t *next, struct sink *out)
{
    struct sink payload = {0};
    uint8_t id[SENTRY_ID_SIZE];
    sentry_new_id(id);
    sink_text(&payload, "{\"version\":\"2\",");
    put_hex(&payload, "profiler_id", options->event_id, SENTRY_ID_SIZE);
    put_hex(&payload, "chunk_id", id, sizeof id);
    int64_t end =
        timeline_ticks(profile)[*next].time + SENTRY_CHUNK_SECONDS * NANOSECONDS_PER_SECOND;
    bool has_samples = put_profile(&payload, profile, options, next, end, 0);
    if (has_samples)
        write_item(out, "profile_chunk", &payload);
    out->failed |= payload.failed;
    sink_deinit(&payload);
    return has_samples;
}

struct transaction {
    uint8_t profile_id[SENTRY_ID_SIZE];
    struct label trace;
    uint64_t thread;
    int64_t end;
};

static void put_transaction_event(struct sink *out, const struct profile *profile,
                                  const struct sentry_options *options, const struct transaction *t)
{
    sink_text(out, "{\"type\":\"transaction\"," PLATFORM ",\"sdk\":" SDK ",");
    put_hex(out, "event_id", options->event_id, SENTRY_ID_SIZE);
    put_text(out, "transaction", options->transaction);
    put_text(out, "release", options->release);
    put_text(out, "environment", options->environment);
    sink_text(out, "\"start_timestamp\":");
    sentry_write_time(profile, 0, out);
    sink_text(out, ",\"timestamp\":");
    sentry_write_time(profile, t->end, out);
    sink_text(out, ",\"contexts\":{\"profile\":{");
    put_hex(out, "profile_id", t->profile_id, SENTRY_ID_SIZE);
    sink_text(out, "\"type\":\"profile\"},\"trace\":{");
    put_hex(out, "trace_id", t->trace.trace_id, sizeof t->trace.trace_id);
    put_hex(out, "span_id", t->trace.span_id, sizeof t->trace.span_id);
    sink_text(out, "\"op\":\"profile\"}},\"spans\":[]}");
}

static void put_version_1_fields(struct sink *out, const struct profile *profile,
                                 const struct sentry_options *options, const struct transaction *t)
{
    struct tm utc = {0};
    time_t seconds = profile->start / NANOSECONDS_PER_SECOND;
    gmtime_r(&seconds, &utc);
    sink_printf(
        out, "{\"version\":\"1\",\"timestamp\":\"%04d-%02d-%02dT%02d:%02d:%02d.%06" PRId64 "Z\",",
        utc.tm_year + 1900, utc.tm_mon + 1, utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec,
        profile->start % NANOSECONDS_PER_SECOND / 1000);
    put_hex(out, "event_id", t->profile_id, SENTRY_ID_SIZE);
    sink_text(out, "\"device\":{");
    put_text(out, "architecture", options->architecture ? options->architecture : "unknown");
    sink_text(out, "\"model\":\"\"},\"os\":{");
    put_text(out, "name", options->os_name ? options->os_name : "unknown");
    put_text(out, "version", options->os_version ? options->os_version : "unknown");
    sink_text(out, "\"build_number\":\"\"},\"transaction\":{");
    put_hex(out, "id", options->event_id, SENTRY_ID_SIZE);
    put_hex(out, "trace_id", t->trace.trace_id, sizeof t->trace.trace_id);
    put_text(out, "name", options->transaction);
    sink_printf(out, "\"active_thread_id\":\"%" PRIu64 "\"},", t->thread);
}

static bool write_transaction(const struct profile *profile, const struct sentry_options *options,
                              size_t *next, struct sink *out)
{
    static const struct label none;
    const struct tick *ticks = timeline_ticks(profile);
    const struct profile_thread *first = rowset_row(&profile->threads, ticks[*next].thread);
    struct transaction t = {.trace = options->trace};
    t.thread = options->active_thread ? options->active_thread : first->id;
    t.end = ticks[timeline_count(profile) - 1].time;
    t.end = t.end > profile->duration ? t.end : profile->duration;
    sentry_new_id(t.profile_id);
    if (memcmp(&t.trace, &none, sizeof none) == 0) {
        sentry_new_id(t.trace.trace_id);
        memcpy(t.trace.span_id, t.profile_id + 8, sizeof t.trace.span_id);
    }

    struct sink event = {0}, payload = {0};
    put_transaction_event(&event, profile, options, &t);
    put_version_1_fields(&payload, profile, options, &t);
    bool has_samples = put_profile(&payload, profile, options, next,
                                   SENTRY_TRANSACTION_SECONDS * NANOSECONDS_PER_SECOND, t.thread);
    if (has_samples) {
        write_item(out, "transaction", &event);
        write_item(out, "profile", &payload);
    }
    out->failed |= event.failed || payload.failed;
    sink_deinit(&event);
    sink_deinit(&payload);
    return has_samples;
}

void sentry_write_header(const struct sentry_options *options, struct sink *out)
{
    uint8_t id[SENTRY_ID_SIZE];
    sentry_new_id(id);
    sink_text(out, "{");
    put_hex(out, "event_id", options->transaction ? options->event_id : id, sizeof id);
    sink_text(out, "\"sdk\":" SDK "}\n");
}

bool sentry_write_next(const struct profile *profile, const struct sentry_options *options,
                       size_t *next, struct sink *out)
{
    if (options->transaction)
        return !*next && timeline_count(profile) && write_transaction(profile, options, next, out);
    while (*next < timeline_count(profile) && !out->failed)
        if (write_chunk(profile, options, next, out))
            return true;
    return false;
}
