/* events.h: the numbers and names that the agent's traces share with their readers.
 *
 * docs/tracing.md gives the payloads. */
#pragma once

#include <stdint.h>

#define SAMPLE_PROVIDER "Microsoft-DotNETCore-SampleProfiler"
#define RUNTIME_PROVIDER "Microsoft-Windows-DotNETRuntime"
#define EVENTPIPE_PROVIDER "Microsoft-DotNETCore-EventPipe"
#define AGENT_PROVIDER "AotSym"

/* Arguments of SAMPLE_PROVIDER. */
#define CLOCK_ARGUMENT "Clock"                       /* wall, cpu or both */
#define INTERVAL_ARGUMENT "SampleProfilerIntervalMS" /* may have a fraction */

#define SHORTEST_INTERVAL_NS UINT64_C(100000)
#define DEFAULT_INTERVAL_NS UINT64_C(1000000)
#define LONGEST_INTERVAL_NS UINT64_C(10000000000)

/* Keywords of RUNTIME_PROVIDER. */
#define KEYWORD_GC UINT64_C(0x1)
#define KEYWORD_LOADER UINT64_C(0x8)
#define KEYWORD_CONTENTION UINT64_C(0x4000)
#define KEYWORD_EXCEPTION UINT64_C(0x8000)
#define KEYWORD_ALLOCATION_SAMPLING UINT64_C(0x80000000000)
#define KEYWORDS_HEAP_SNAPSHOT UINT64_C(0x1980001) /* TraceEvent's GCHeapSnapshot */

enum event_level { LEVEL_ALWAYS = 0, LEVEL_ERROR = 2, LEVEL_INFORMATIONAL = 4, LEVEL_VERBOSE = 5 };

/* The ClrInstanceID in the runtime's events. */
enum { CLR_INSTANCE = 0 };

enum { ALLOCATION_SAMPLING_MEAN = 102400 }; /* bytes from one sampled byte to the next */

enum runtime_event {
    RUNTIME_GC_START = 1,
    RUNTIME_GC_END = 2,
    RUNTIME_RESTART_END = 3,
    RUNTIME_RESTART_BEGIN = 7,
    RUNTIME_SUSPEND_END = 8,
    RUNTIME_SUSPEND_BEGIN = 9,
    RUNTIME_ALLOCATION_TICK = 10,
    RUNTIME_EXCEPTION_THROWN = 80,
    RUNTIME_CONTENTION_START = 81,
    RUNTIME_CONTENTION_STOP = 91,
    RUNTIME_METHOD_LOAD = 143,
    RUNTIME_MODULE_LOAD = 152,
    RUNTIME_ALLOCATION_SAMPLED = 303,
};

enum agent_event {
    AGENT_SESSION = 1,
    AGENT_IMAGE = 2,
    AGENT_THREAD_NAME = 3,
    AGENT_SAMPLES_LOST = 4,
    AGENT_CUT_OFF = 5, /* written by `aotsym trace`, when it gives such a trace its end */
};

/* What a Session event says that its trace cannot be trusted for. */
enum session_flag {
    SESSION_BIASED_ALLOCATIONS = 1,
    SESSION_NO_EVENT_SOURCE = 2,
    SESSION_NO_SIGNALS = 4, /* the kernel would queue none for the sampler */
};

enum { AGENT_FORMAT_VERSION = 1 };

/* ThreadSample's first field is the runtime's. The agent adds the clock and the weight. */
enum sample_state { SAMPLE_WAITING = 1, SAMPLE_RUNNING = 2 };
enum sample_clock { SAMPLE_CLOCK_WALL = 1, SAMPLE_CLOCK_CPU = 2 };

/* Bits that the agent adds to the flags of a method and of a module, and those of its Image. */
enum { METHOD_JITTED = 0x8, METHOD_PLUMBING = 0x10000, METHOD_NATIVE = 0x20000 };
enum { MODULE_OWN = 0x10000 };
enum { IMAGE_PROGRAM = 1, IMAGE_HAS_NAMES = 2 };

/* Addresses that stand for no code. Each has a method record, so that every tool shows it. */
enum {
    FRAME_CUT = 0x100,      /* "[stack.cut]": the walk ended before the thread's entry */
    FRAME_TOO_DEEP = 0x200, /* "[stack.too_deep]": older frames were left out */
    FRAME_IDLE = 0x300,     /* "[thread.idle]": the whole stack of a sample with no weight */
};

/* The most frames in a stack, its marker included. The runtime's own EventPipe holds fewer. */
enum { FRAME_LIMIT = 256, RUNTIME_FRAME_LIMIT = 100 };
