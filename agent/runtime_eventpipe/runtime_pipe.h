/* runtime_pipe.h: the parts of the runtime's EventPipe (src/native/eventpipe) that the agent uses.
 */
#pragma once

#include "agent/hook_point.h"
#include "agent/records.h"

enum { PIPE_SESSION_LIMIT = 64 };

/* These structs are only the first fields of the runtime's, which are the same in every soaked
 * release. */
struct pipe_event {
    uint64_t keywords;
    volatile uint64_t sessions; /* a bit for each session that has enabled the event */
};

struct pipe_provider {
    uint64_t keywords;
    volatile uint64_t sessions;
    char *name;         /* by which sessions enable it */
    void *written_name; /* in UTF-16, as their streams get it */
};

/* The runtime's record of a thread. */
struct pipe_thread {
    void *session_states[PIPE_SESSION_LIMIT];
    uint8_t activity_id[16];
    void *rundown_session; /* if set, the only session that the thread writes to */
};

extern void *volatile pipe_sessions[PIPE_SESSION_LIMIT] FROM_RUNTIME(CLR_LINK_EP_SESSIONS);

struct pipe_stack {
    uint32_t count;
    uint64_t frames[RUNTIME_FRAME_LIMIT];
};

/* A provider's arguments, each key and value ending in a zero. */
struct pipe_filter {
    const uint8_t *data;
    uint32_t size;
};

typedef void pipe_callback(const uint8_t *source, unsigned long is_enabled, uint8_t level,
                           uint64_t any_keywords, uint64_t all_keywords,
                           const struct pipe_filter *filter, void *context);

struct pipe_provider *pipe_create_provider(const char *name, pipe_callback *callback, void *context)
    FROM_RUNTIME(CLR_LINK_EP_CREATE_PROVIDER);
/* Adds an event to the provider. The runtime keeps that event's `sessions` up to date. */
struct pipe_event *pipe_add_event(struct pipe_provider *provider, uint32_t id, uint64_t keywords,
                                  uint32_t version, uint32_t level, bool needs_stack,
                                  const uint8_t *metadata, uint32_t size)
    FROM_RUNTIME(CLR_LINK_EP_ADD_EVENT);
/* Makes an event that its provider does not list, so the runtime leaves its `sessions` to us. */
struct pipe_event *pipe_allocate_event(struct pipe_provider *provider, uint64_t keywords,
                                       uint32_t id, uint32_t version, uint32_t level,
                                       bool needs_stack, const uint8_t *metadata, uint32_t size)
    FROM_RUNTIME(CLR_LINK_EP_ALLOCATE_EVENT);
void pipe_write_for_thread(void *writer, struct pipe_event *event, const void *thread,
                           struct pipe_stack *stack, const uint8_t *payload, uint32_t size)
    FROM_RUNTIME(CLR_LINK_EP_WRITE_FOR_THREAD);
