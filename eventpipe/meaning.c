#include "eventpipe/meaning.h"

#include "base/text.h"

#define ANY_ID UINT32_MAX /* known by its name */

static const struct known_event {
    const char *provider;
    const char *name;
    uint32_t id;
    enum meaning meaning;
} known_events[] = {
    {SAMPLE_PROVIDER, "ThreadSample", 0, MEANS_SAMPLE},
    {RUNTIME_PROVIDER, "GCStart", RUNTIME_GC_START, MEANS_GC_START},
    {RUNTIME_PROVIDER, "GCEnd", RUNTIME_GC_END},
    {RUNTIME_PROVIDER, "GCRestartEEBegin", RUNTIME_RESTART_BEGIN},
    {RUNTIME_PROVIDER, "GCRestartEEEnd", RUNTIME_RESTART_END, MEANS_RESTART},
    {RUNTIME_PROVIDER, "GCSuspendEEBegin", RUNTIME_SUSPEND_BEGIN, MEANS_SUSPENSION},
    {RUNTIME_PROVIDER, "GCSuspendEEEnd", RUNTIME_SUSPEND_END},
    {RUNTIME_PROVIDER, "GCAllocationTick", RUNTIME_ALLOCATION_TICK, MEANS_ALLOCATION_TICK},
    {RUNTIME_PROVIDER, "AllocationSampled", RUNTIME_ALLOCATION_SAMPLED, MEANS_ALLOCATION_SAMPLE},
    {RUNTIME_PROVIDER, "ExceptionThrown", RUNTIME_EXCEPTION_THROWN, MEANS_EXCEPTION},
    {RUNTIME_PROVIDER, "ContentionStart", RUNTIME_CONTENTION_START, MEANS_CONTENTION_START},
    {RUNTIME_PROVIDER, "ContentionStop", RUNTIME_CONTENTION_STOP, MEANS_CONTENTION_STOP},
    {RUNTIME_PROVIDER, "MethodLoadVerbose", RUNTIME_METHOD_LOAD, MEANS_METHOD},
    {RUNTIME_PROVIDER, "MethodUnloadVerbose", 144, MEANS_METHOD}, /* which no rundown will name */
    {RUNTIME_PROVIDER, "ModuleLoad", RUNTIME_MODULE_LOAD, MEANS_MODULE},
    {RUNDOWN_PROVIDER, "MethodDCStartVerbose", 143, MEANS_METHOD},
    {RUNDOWN_PROVIDER, "MethodDCEndVerbose", RUNDOWN_METHOD, MEANS_METHOD_AT_END},
    {RUNDOWN_PROVIDER, "ModuleDCStart", 153, MEANS_MODULE},
    {RUNDOWN_PROVIDER, "ModuleDCEnd", RUNDOWN_MODULE, MEANS_MODULE},
    {EVENTPIPE_PROVIDER, "ProcessInfo", 1, MEANS_PROCESS},
    {AGENT_PROVIDER, "Session", AGENT_SESSION, MEANS_SESSION},
    {AGENT_PROVIDER, "Image", AGENT_IMAGE, MEANS_IMAGE},
    {AGENT_PROVIDER, "ThreadName", AGENT_THREAD_NAME, MEANS_THREAD_NAME},
    {AGENT_PROVIDER, "SamplesLost", AGENT_SAMPLES_LOST, MEANS_SAMPLES_LOST},
    {AGENT_PROVIDER, "CutOff", AGENT_CUT_OFF, MEANS_CUT_OFF},
    {"Universal.Events", "cpu", ANY_ID, MEANS_PERF_SAMPLE},
    {"Universal.System", "ProcessMapping", 3, MEANS_PERF_MAPPING},
    {"Universal.System", "ProcessSymbol", 4, MEANS_PERF_SYMBOL},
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

enum meaning event_meaning(const struct trace_event *event)
{
    if (!event->type->memo)
        event->type->memo = look_up(event->type);
    return ((const struct known_event *)event->type->memo)->meaning;
}

const char *event_type_name(const struct event_type *type)
{
    return *type->name ? type->name : look_up(type)->name;
}
