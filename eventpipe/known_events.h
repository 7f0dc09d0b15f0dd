/* known_events.h: the kinds of event in a trace that aotsym understands. */
#pragma once

#include "eventpipe/format/events.h"
#include "eventpipe/nettrace.h"

#define RUNDOWN_PROVIDER "Microsoft-Windows-DotNETRuntimeRundown"

enum { RUNDOWN_METHOD = 144, RUNDOWN_MODULE = 154 };

enum trace_event_kind {
    TRACE_OTHER,
    TRACE_SAMPLE,
    TRACE_ALLOCATION_SAMPLE,
    TRACE_ALLOCATION_TICK,
    TRACE_EXCEPTION,
    TRACE_CONTENTION_START,
    TRACE_CONTENTION_STOP,
    TRACE_GC_START,
    TRACE_SUSPENSION,
    TRACE_RESTART,
    TRACE_METHOD,
    TRACE_METHOD_AT_END, /* after all samples */
    TRACE_MODULE,
    TRACE_PROCESS,
    /* From aotsym's tracing agent. */
    TRACE_SESSION,
    TRACE_IMAGE,
    TRACE_THREAD_NAME,
    TRACE_SAMPLES_LOST,
    TRACE_CUT_OFF,
    /* From `dotnet-trace collect-linux`. */
    TRACE_PERF_SAMPLE,
    TRACE_PERF_MAPPING,
    TRACE_PERF_SYMBOL,
};

/* The kind is looked up once for each type of event, and kept in the `memo` of that type. */
enum trace_event_kind trace_event_kind(const struct trace_event *event);
/* The name that the trace gives the type. The runtime leaves its own events unnamed, so for those
 * it is the documented name, or "" if aotsym does not know the event. */
const char *event_type_name(const struct event_type *type);
