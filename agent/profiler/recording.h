/* recording.h: profiles that a program takes of itself. AotSym.Profiling.cs calls these.
 *
 * This is linked into the user's program, so nothing here ends the process: without memory a
 * function gives NULL or a sample is lost. Parameters are only numbers and pointers, which need no
 * marshalling. Any thread may call, but only one at a time for the same recording. */
#pragma once

#include <stdint.h>

/* Recordings at the same clock and rate share one sampler, because starting one takes
 * milliseconds. */
struct sampler;
struct recording;

struct sampler *aotsym_sampler_open(int32_t uses_cpu_clock, int64_t interval_ns);
/* The sampler's recordings must have been stopped. */
void aotsym_sampler_close(struct sampler *sampler);

/* Ids are the bytes of W3C trace context, taken eight at a time. With a span, only the samples of
 * that and of its descendants are kept. */
struct recording *aotsym_recording_start(struct sampler *sampler, int64_t time_limit_ns,
                                         uint64_t trace_0, uint64_t trace_1, uint64_t span);
/* Call this once for each recording. */
void aotsym_recording_stop(struct recording *recording);
/* The functions below are for a recording that was stopped. */
int64_t aotsym_recording_sample_count(const struct recording *recording);
int64_t aotsym_recording_lost_count(const struct recording *recording);
void aotsym_recording_free(struct recording *recording);

/* A finished profile. A function that writes one gives NULL if there are no samples, or no
 * memory. */
struct written {
    int64_t size;
    uint8_t bytes[];
};

struct written *aotsym_recording_write_pprof(struct recording *recording);
/* `id` is the profiler's or the transaction's. `texts` has the release, the environment and the
 * transaction's name, each of which may be NULL, and then the prefixes that are in the app and
 * those that are not, each list ending with NULL. */
struct written *aotsym_recording_write_sentry(struct recording *recording, uint64_t id_0,
                                              uint64_t id_1, const char *const *texts);
void aotsym_written_free(struct written *written);

/* Makes `span` part of each running recording that has `parent`. */
void aotsym_span_adopt(uint64_t trace_0, uint64_t trace_1, uint64_t parent, uint64_t span);
/* Says what the calling thread is working on; all zeros for nothing. */
void aotsym_span_enter(uint64_t trace_0, uint64_t trace_1, uint64_t span);
int32_t aotsym_thread_id(void);
