#include "agent/records.h"

const char *const provider_names[PROVIDER_COUNT] = {SAMPLE_PROVIDER, RUNTIME_PROVIDER,
                                                    AGENT_PROVIDER, EVENTPIPE_PROVIDER};

enum { KEYWORD_JIT = 0x10 };

/* clang-format off */
#define GC_EVENT(id, version) {PROVIDER_RUNTIME, {id, version, LEVEL_INFORMATIONAL, KEYWORD_GC}}
/* clang-format on */

const struct event_record_type record_types[RECORD_KIND_COUNT] = {
    [RECORD_SAMPLE] = {PROVIDER_SAMPLE, {0, 0, LEVEL_INFORMATIONAL}},
    [RECORD_GC_START] = GC_EVENT(RUNTIME_GC_START, 2),
    [RECORD_GC_END] = GC_EVENT(RUNTIME_GC_END, 1),
    [RECORD_SUSPEND_BEGIN] = GC_EVENT(RUNTIME_SUSPEND_BEGIN, 1),
    [RECORD_SUSPEND_END] = GC_EVENT(RUNTIME_SUSPEND_END, 1),
    [RECORD_RESTART_BEGIN] = GC_EVENT(RUNTIME_RESTART_BEGIN, 1),
    [RECORD_RESTART_END] = GC_EVENT(RUNTIME_RESTART_END, 1),
    [RECORD_ALLOCATION_TICK] = {PROVIDER_RUNTIME,
                                {RUNTIME_ALLOCATION_TICK, 4, LEVEL_VERBOSE, KEYWORD_GC}},
    [RECORD_ALLOCATION_SAMPLED] = {PROVIDER_RUNTIME,
                                   {RUNTIME_ALLOCATION_SAMPLED, 0, LEVEL_INFORMATIONAL,
                                    KEYWORD_ALLOCATION_SAMPLING}},
    [RECORD_EXCEPTION] = {PROVIDER_RUNTIME,
                          {RUNTIME_EXCEPTION_THROWN, 1, LEVEL_ERROR, KEYWORD_EXCEPTION}},
    [RECORD_CONTENTION_START] = {PROVIDER_RUNTIME,
                                 {RUNTIME_CONTENTION_START, 1, LEVEL_INFORMATIONAL,
                                  KEYWORD_CONTENTION}},
    [RECORD_CONTENTION_STOP] = {PROVIDER_RUNTIME,
                                {RUNTIME_CONTENTION_STOP, 1, LEVEL_INFORMATIONAL,
                                 KEYWORD_CONTENTION}},
    [RECORD_METHOD] = {PROVIDER_RUNTIME,
                       {RUNTIME_METHOD_LOAD, 1, LEVEL_INFORMATIONAL, KEYWORD_JIT}},
    [RECORD_MODULE] = {PROVIDER_RUNTIME,
                       {RUNTIME_MODULE_LOAD, 1, LEVEL_INFORMATIONAL, KEYWORD_LOADER}},
    [RECORD_SESSION] = {PROVIDER_AGENT,
                        {AGENT_SESSION, .name = "Session",
                         .fields = "IVersion LCpuIntervalNs LWallIntervalNs IFlags "}},
    [RECORD_IMAGE] = {PROVIDER_AGENT,
                      {AGENT_IMAGE, .name = "Image",
                       .fields = "LModuleID LLoadBias LStart LEnd IFlags SPath SBuildId "}},
    [RECORD_THREAD_NAME] = {PROVIDER_AGENT,
                            {AGENT_THREAD_NAME, .name = "ThreadName",
                             .fields = "LThreadID SName "}},
    [RECORD_SAMPLES_LOST] = {PROVIDER_AGENT,
                             {AGENT_SAMPLES_LOST, .name = "SamplesLost", .fields = "LCount "}},
    [RECORD_PROCESS_INFO] = {PROVIDER_EVENTPIPE,
                             {1, 1, .name = "ProcessInfo",
                              .fields = "SCommandLine SOSInformation SArchInformation "}},
};
