/* meaning.h: which of a trace's events aotsym understands. */
#pragma once

#include "eventpipe/format/events.h"
#include "eventpipe/nettrace.h"

#define RUNDOWN_PROVIDER "Microsoft-Windows-DotNETRuntimeRundown"

enum { RUNDOWN_METHOD = 144, RUNDOWN_MODULE = 154 };

enum meaning {
    MEANS_NOTHING,
    MEANS_SAMPLE,
    MEANS_ALLOCATION_SAMPLE,
    MEANS_ALLOCATION_TICK,
    MEANS_EXCEPTION,
    MEANS_CONTENTION_START,
    MEANS_CONTENTION_STOP,
    MEANS_GC_START,
    MEANS_SUSPENSION,
    MEANS_RESTART,
    MEANS_METHOD,
    MEANS_METHOD_AT_END, /* after all samples */
    MEANS_MODULE,
    MEANS_PROCESS,
    /* From aotsym's tracing agent. */
    MEANS_SESSION,
    MEANS_IMAGE,
    MEANS_THREAD_NAME,
    MEANS_SAMPLES_LOST,
    MEANS_CUT_OFF,
    /* From `dotnet-trace collect-linux`. */
    MEANS_PERF_SAMPLE,
    MEANS_PERF_MAPPING,
    MEANS_PERF_SYMBOL,
};

/* Uses the type's memo. */
enum meaning event_meaning(const struct trace_event *event);
/* The type's own name, or that of a known one which has none, or "". */
const char *event_type_name(const struct event_type *type);
