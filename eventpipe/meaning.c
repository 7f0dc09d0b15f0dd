#include "eventpipe/meaning.h"

#include "base/text.h"

#define ANY_ID UINT32_MAX /* known by its name */

static const struct known_event {
    const char *provider;
    uint32_t id;
    const char *name;
    enum meaning meaning;
} known_events[] = {
    {SAMPLE_PROVIDER, 0, "ThreadSample", MEANS_SAMPLE},
    {RUNTIME_PROVIDER, RUNTIME_GC_START, "GCStart", MEANS_GC_START},
    {RUNTIME_PROVIDER, RUNTIME_GC_END, "GCEnd"},
    {RUNTIME_PROVIDER, RUNTIME_RESTART_BEGIN, "GCRestartEEBegin"},
    {RUNTIME_PROVIDER, RUNTIME_RESTART_END, "GCRestartEEEnd", MEANS_RESTART},
    {RUNTIME_PROVIDER, RUNTIME_SUSPEND_BEGIN, "GCSuspendEEBegin", MEANS_SUSPENSION},
    {RUNTIME_PROVIDER, RUNTIME_SUSPEND_END, "GCSuspendEEEnd"},
    {RUNTIME_PROVIDER, RUNTIME_ALLOCATION_TICK, "GCAllocationTick", MEANS_ALLOCATION_TICK},
    {RUNTIME_PROVIDER, RUNTIME_ALLOCATION_SAMPLED, "AllocationSampled", MEANS_ALLOCATION_SAMPLE},
    {RUNTIME_PROVIDER, RUNTIME_EXCEPTION_THROWN, "ExceptionThrown", MEANS_EXCEPTION},
    {RUNTIME_PROVIDER, RUNTIME_CONTENTION_START, "ContentionStart", MEANS_CONTENTION_START},
    {RUNTIME_PROVIDER, RUNTIME_CONTENTION_STOP, "ContentionStop", MEANS_CONTENTION_STOP},
    {RUNTIME_PROVIDER, RUNTIME_METHOD_LOAD, "MethodLoadVerbose", MEANS_METHOD},
    {RUNTIME_PROVIDER, 144, "MethodUnloadVerbose", MEANS_METHOD}, /* which no rundown will name */
    {RUNTIME_PROVIDER, RUNTIME_MODULE_LOAD, "ModuleLoad", MEANS_MODULE},
    {RUNDOWN_PROVIDER, 143, "MethodDCStartVerbose", MEANS_METHOD},
    {RUNDOWN_PROVIDER, RUNDOWN_METHOD, "MethodDCEndVerbose", MEANS_METHOD_AT_END},
    {RUNDOWN_PROVIDER, 153, "ModuleDCStart", MEANS_MODULE},
    {RUNDOWN_PROVIDER, RUNDOWN_MODULE, "ModuleDCEnd", MEANS_MODULE},
    {EVENTPIPE_PROVIDER, 1, "ProcessInfo", MEANS_PROCESS},
    {CORE_PROVIDER, CORE_SESSION, "Session", MEANS_SESSION},
    {CORE_PROVIDER, CORE_IMAGE, "Image", MEANS_IMAGE},
    {CORE_PROVIDER, CORE_THREAD_NAME, "ThreadName", MEANS_THREAD_NAME},
    {CORE_PROVIDER, CORE_SAMPLES_LOST, "SamplesLost", MEANS_SAMPLES_LOST},
    {"Universal.Events", ANY_ID, "cpu", MEANS_PERF_SAMPLE},
    {"Universal.System", 3, "ProcessMapping", MEANS_PERF_MAPPING},
    {"Universal.System", 4, "ProcessSymbol", MEANS_PERF_SYMBOL},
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
