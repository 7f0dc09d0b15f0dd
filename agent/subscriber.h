/* subscriber.h: how code in the traced program receives the agent's samples and events.
 *
 * A nettrace stream, a session of the runtime's EventPipe and the in-process profiler are each a
 * subscriber. These are the only functions that the agent offers to other objects. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "eventpipe/format/events.h"
#include "stacks/tail_calls.h"

enum { SUBSCRIBER_LIMIT = 64, THREAD_NAME_SIZE = 64 };

/* What a thread says of its current work. The agent only copies it. All zeros at first. */
struct thread_label {
    uint8_t trace_id[16], span_id[8];
    uint64_t tag;
};

enum event_kind {
    EVENT_CPU_SAMPLE,
    EVENT_WALL_SAMPLE,
    EVENT_IDLE, /* a thread that gave CPU samples has stopped giving them; no stack, no weight */
    EVENT_LOST, /* CPU samples found the sampler's queue full; no thread */
    EVENT_ALLOCATION,
    EVENT_EXCEPTION,
    EVENT_CONTENTION_START,
    EVENT_CONTENTION_STOP, /* on the same thread; no stack */
    EVENT_GC,              /* no stack; only in a program without EventSourceSupport */
};

/* The start or end of a collection, or of the suspension around it. */
struct collection_step {
    enum runtime_event id;
    uint32_t count, generation, reason, type;
};

/* A sample or an event. Everything that it points to is borrowed for the call of `receive`. */
struct event {
    enum event_kind kind;
    uint64_t time_ns; /* CLOCK_MONOTONIC; in order for each thread and kind */
    uint32_t thread_id;
    char thread_name[THREAD_NAME_SIZE];
    struct thread_label label;
    /* Newest first, as in a trace: each lies inside its instruction, and the last is FRAME_CUT or
     * FRAME_TOO_DEEP unless the stack reaches the thread's entry. */
    const uint64_t *frames;
    size_t frame_count;
    bool is_known_to_runtime; /* the runtime's EventPipe, if linked, reports this too */
    union {
        struct {
            uint64_t weight_ns; /* the time that it stands for, at this subscriber's interval */
            bool is_waiting;
        } sample;
        uint64_t lost_count;
        struct {
            uint64_t method_table, address, size, sampled_offset;
            uint32_t heap; /* 0 small, 1 large, 2 pinned */
        } allocation;
        struct {
            const char *type_name;
            const uint16_t *message; /* UTF-16, not terminated */
            uint32_t message_length, hresult;
        } exception;
        uint64_t contention_ns; /* in the stop */
        struct collection_step gc;
    };
};

enum { WANT_ALLOCATIONS = 1, WANT_EXCEPTIONS = 2, WANT_CONTENTION = 4, WANT_GC = 8 };

/* The caller owns the subscriber, and leaves it unchanged while it is subscribed. */
struct subscriber {
    uint64_t cpu_interval_ns, wall_interval_ns; /* zero for no such samples */
    unsigned wants;
    /* The agent calls this under its lock, so never twice at once. Samples come about one interval
     * late, mostly on the sampler's thread. Other events come on the thread that caused them, which
     * may be holding up a collection. The function may use malloc and the functions below that name
     * things. It must not wait, or enter managed code. */
    void (*receive)(struct subscriber *subscriber, const struct event *event);

    uint64_t attached_ns; /* set by the agent */
};

/* Starts calling `receive`. False if there are SUBSCRIBER_LIMIT subscribers already, or no thread
 * can be started. With a wall interval, it returns once each thread has given two samples of no
 * weight, usually within a millisecond. */
bool aotsym_subscribe(struct subscriber *subscriber);
/* Hands over the samples that have been taken and not yet received. */
void aotsym_subscribers_flush(void);
/* Flushes, and removes the subscriber. Afterwards `receive` is not running, and will not be called
 * again. */
void aotsym_unsubscribe(struct subscriber *subscriber);

/* Calls `work(context)` on a stack of the agent's, since the caller's may be nearly full. The three
 * functions above do that themselves. `work` must not enter managed code. */
void aotsym_run_on_side_stack(void (*work)(void *), void *context);

/* Labels the calling thread, or clears its label if given NULL. It costs a few stores, except for
 * the first call on a thread that the runtime did not start, which takes a lock. */
void aotsym_thread_set_label(const struct thread_label *label);

/* The executable or a shared library. */
struct loaded_image {
    uint64_t bias, start, end;
    bool is_program; /* the one that the agent is linked into */
    uint8_t build_id[32];
    size_t build_id_size;
    char path[512];
};

/* A frame of stacks/frames.h, with copies of what a library would take along if it were unloaded.
 */
struct frame_description {
    struct code_frame frame; /* whose `assembly` lives as long as the program */
    uint64_t start, end;     /* of the function or funclet, in the process */
    /* Without a symbol it is the function's address in its file, as "0x1a2b0". */
    char name[NAME_SIZE_LIMIT];
    struct loaded_image image; /* zeroed for FRAME_CUT and its like */
};

/* As a `depth`, this asks for the last of the frames at an address, which is the physical one. */
#define PHYSICAL_FRAME UINT32_MAX

/* These may be called on any thread, with or without a subscriber, but not in a signal handler. */
bool aotsym_describe_frame(uint64_t address, uint32_t depth, struct frame_description *out);
/* As tail_calls_find, for two frames of an event, and with the addresses of the process. */
bool aotsym_find_tail_calls(uint64_t callee, uint64_t caller, struct tail_calls *out);
void aotsym_describe_program(struct loaded_image *out);
/* Returns the name's length, or zero. */
size_t aotsym_type_name(uint64_t method_table, char out[NAME_SIZE_LIMIT]);
