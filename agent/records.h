/* records.h: the kinds of event that the agent writes into a trace. docs/tracing.md has them too.
 */
#pragma once

#include "eventpipe/format/writer.h"

enum record_provider {
    PROVIDER_SAMPLE,
    PROVIDER_RUNTIME,
    PROVIDER_AGENT,
    PROVIDER_EVENTPIPE,
    PROVIDER_COUNT
};

enum record_kind {
    /* The kinds that a client asks for. */
    RECORD_SAMPLE,
    RECORD_GC_START,
    RECORD_GC_END,
    RECORD_SUSPEND_BEGIN,
    RECORD_SUSPEND_END,
    RECORD_RESTART_BEGIN,
    RECORD_RESTART_END,
    RECORD_ALLOCATION_TICK,
    RECORD_ALLOCATION_SAMPLED,
    RECORD_EXCEPTION,
    RECORD_CONTENTION_START,
    RECORD_CONTENTION_STOP,
    /* The kinds that every trace may have. */
    RECORD_METHOD,
    RECORD_MODULE,
    RECORD_SESSION,
    RECORD_IMAGE,
    RECORD_THREAD_NAME,
    RECORD_SAMPLES_LOST,
    RECORD_PROCESS_INFO,
    RECORD_KIND_COUNT,
    OPTIONAL_RECORD_COUNT = RECORD_METHOD
};

struct event_record_type {
    enum record_provider provider;
    struct event_schema schema;
};

extern const char *const provider_names[PROVIDER_COUNT];
extern const struct event_record_type record_types[RECORD_KIND_COUNT];

#define NO_THREAD UINT64_MAX

struct event_record {
    enum record_kind kind;
    uint64_t time_ns; /* zero for the time of the record before */
    uint64_t thread_id;
    const uint64_t *frames;
    size_t frame_count;
    struct bytes payload;
};
