#include "eventpipe/known_events.h"

#include "base/text.h"

#define ANY_ID UINT32_MAX /* known by its name */

static const struct known_event {
    const char *provider;
    const char *name;
    uint32_t id;
    enum trace_event_kind kind;
} known_events[] = {
    {SAMPLE_PROVIDER, "ThreadSample", 0, TRACE_SAMPLE},
    {RUNTIME_PROVIDER, "GCStart", RUNTIME_GC_START, TRACE_GC_START},
    {RUNTIME_PROVIDER, "GCEnd", RUNTIME_GC_END},
    {RUNTIME_PROVIDER, "GCRestartEEBegin", RUNTIME_RESTART_BEGIN},
    {RUNTIME_PROVIDER, "GCRestartEEEnd", RUNTIME_RESTART_END, TRACE_RESTART},
    {RUNTIME_PROVIDER, "GCSuspendEEBegin", RUNTIME_SUSPEND_BEGIN, TRACE_SUSPENSION},
    {RUNTIME_PROVIDER, "GCSuspendEEEnd", RUNTIME_SUSPEND_END},
    {RUNTIME_PROVIDER, "GCAllocationTick", RUNTIME_ALLOCATION_TICK, TRACE_ALLOCATION_TICK},
    {RUNTIME_PROVIDER, "AllocationSampled", RUNTIME_ALLOCATION_SAMPLED, TRACE_ALLOCATION_SAMPLE},
    {RUNTIME_PROVIDER, "ExceptionThrown", RUNTIME_EXCEPTION_THROWN, TRACE_EXCEPTION},
    {RUNTIME_PROVIDER, "ContentionStart", RUNTIME_CONTENTION_START, TRACE_CONTENTION_START},
    {RUNTIME_PROVIDER, "ContentionStop", RUNTIME_CONTENTION_STOP, TRACE_CONTENTION_STOP},
    {RUNTIME_PROVIDER, "MethodLoadVerbose", RUNTIME_METHOD_LOAD, TRACE_METHOD},
    {RUNTIME_PROVIDER, "MethodUnloadVerbose", 144, TRACE_METHOD}, /* which no rundown will name */
    {RUNTIME_PROVIDER, "ModuleLoad", RUNTIME_MODULE_LOAD, TRACE_MODULE},
    {RUNDOWN_PROVIDER, "MethodDCStartVerbose", 143, TRACE_METHOD},
    {RUNDOWN_PROVIDER, "MethodDCEndVerbose", RUNDOWN_METHOD, TRACE_METHOD_AT_END},
    {RUNDOWN_PROVIDER, "ModuleDCStart", 153, TRACE_MODULE},
    {RUNDOWN_PROVIDER, "ModuleDCEnd", RUNDOWN_MODULE, TRACE_MODULE},
    {EVENTPIPE_PROVIDER, "ProcessInfo", 1, TRACE_PROCESS},
    {AGENT_PROVIDER, "Session", AGENT_SESSION, TRACE_SESSION},
    {AGENT_PROVIDER, "Image", AGENT_IMAGE, TRACE_IMAGE},
    {AGENT_PROVIDER, "ThreadName", AGENT_THREAD_NAME, TRACE_THREAD_NAME},
    {AGENT_PROVIDER, "SamplesLost", AGENT_SAMPLES_LOST, TRACE_SAMPLES_LOST},
    {AGENT_PROVIDER, "CutOff", AGENT_CUT_OFF, TRACE_CUT_OFF},
    {"Universal.Events", "cpu", ANY_ID, TRACE_PERF_SAMPLE},
    {"Universal.System", "ProcessMapping", 3, TRACE_PERF_MAPPING},
    {"Universal.System", "ProcessSymbol", 4, TRACE_PERF_SYMBOL},
    {.name = ""},
};

static const struct known_event *look_up(const struct event_type *type)
{
    const struct known_event *known = known_events;
    for (; known->provider; known++)
        if ((known->id == ANY_ID ? text_equal(known->name, type->name) : known->id == type->id) &&
            text_equal(known->provider, type->provider))
            break;
    return known;
}

enum trace_event_kind trace_event_kind(const struct trace_event *event)
{
    if (!event->type->memo)
        event->type->memo = look_up(event->type);
    return ((const struct known_event *)event->type->memo)->kind;
}

const char *event_type_name(const struct event_type *type)
{
    return *type->name ? type->name : look_up(type)->name;
}
