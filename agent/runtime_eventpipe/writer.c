#include "agent/runtime_eventpipe/writer.h"

#include "agent/recorder.h"

NEEDS("tracing", CLR_LINK_EP_CREATE_PROVIDER
      " " CLR_LINK_EP_ADD_EVENT " " CLR_LINK_EP_ALLOCATE_EVENT " " CLR_LINK_EP_WRITE_FOR_THREAD);
NEEDS("tracing", WRAPPED(CLR_LINK_EP_THREAD_ID));
NEEDS("stacks on events", WRAPPED(CLR_LINK_EP_CURRENT_THREAD));
NEEDS("tracing", CLR_LINK_EP_MAKE_OWN_THREAD "|!" CLR_LINK_EP_AWAIT_ROOM " " CLR_LINK_EP_SESSIONS
                                             "|!" CLR_LINK_EP_AWAIT_ROOM);

/* Only a runtime whose sessions can make a writer wait has the first. */
void pipe_await_room(void) FROM_RUNTIME(CLR_LINK_EP_AWAIT_ROOM);
struct pipe_thread *pipe_make_own_thread(void) FROM_RUNTIME(CLR_LINK_EP_MAKE_OWN_THREAD);

/* From an event's id: its version, the size of its metadata, its level, and then this. */
enum { NEEDS_STACK_DISTANCE = 16, FIRST_ID_OFFSET = 32, LAST_ID_OFFSET = 40 };

static struct pipe_event *events[RECORD_KIND_COUNT];
static size_t id_offset;

/* Passed in place of a runtime thread, which a native thread does not have. */
static struct {
    uint64_t thread_id;
    bool was_asked;
} subject;

/* The runtime asks as it copies the event into a buffer, and so not if it drops it. */
WRAPPER(CLR_LINK_EP_THREAD_ID, uint64_t, thread_id, const void *thread)
{
    if (thread != &subject)
        return real_thread_id(thread);
    subject.was_asked = true;
    return subject.thread_id;
}

static __thread bool is_writing;

/* The runtime takes no stack on a thread that it does not know, such as its own server's. */
WRAPPER(CLR_LINK_EP_CURRENT_THREAD, const void *, current_thread, void)
{
    return is_writing ? &subject : real_current_thread();
}

/* A session takes events only from providers that it has enabled, and the one that every session
 * has is the EventPipe's own. So each of ours is made under that name, and renamed for the stream.
 */
static struct pipe_provider *create_alias(const char *name)
{
    struct pipe_provider *provider = pipe_create_provider(EVENTPIPE_PROVIDER, NULL, NULL);
    struct sink units = {0};
    sink_utf16(&units, EVENTPIPE_PROVIDER);
    bool ok = provider && !units.failed && !strcmp(provider->name, EVENTPIPE_PROVIDER) &&
              !memcmp(provider->written_name, units.data, units.size);
    sink_clear(&units);
    sink_utf16(&units, name);
    if (!ok || units.failed) {
        sink_deinit(&units);
        return NULL;
    }
    provider->written_name = units.data;
    return provider;
}

uint32_t pipe_event_id(const struct pipe_event *event)
{
    uint32_t id;
    memcpy(&id, (const char *)event + id_offset, sizeof id);
    return id;
}

bool pipe_event_needs_stack(const struct pipe_event *event)
{
    return ((const char *)event)[id_offset + NEEDS_STACK_DISTANCE];
}

/* A patch release has moved the fields, so they are found in events whose values we know. */
static bool find_event_layout(void)
{
    for (id_offset = FIRST_ID_OFFSET; id_offset <= LAST_ID_OFFSET; id_offset += 8)
        if (pipe_event_id(events[RECORD_METHOD]) == RUNTIME_METHOD_LOAD &&
            !pipe_event_needs_stack(events[RECORD_METHOD]) &&
            pipe_event_needs_stack(events[RECORD_SESSION]))
            return events[RECORD_GC_START]->keywords == KEYWORD_GC;
    return false;
}

bool writer_start(void)
{
    if (!pipe_create_provider || !pipe_add_event || !pipe_allocate_event || !pipe_write_for_thread)
        return false;
    if (pipe_await_room && (!pipe_make_own_thread || !pipe_sessions))
        return false;
    struct pipe_provider *providers[PROVIDER_EVENTPIPE];
    for (enum record_provider provider = 0; provider < PROVIDER_EVENTPIPE; provider++)
        if (!(providers[provider] = create_alias(provider_names[provider])))
            return false;

    for (enum record_kind kind = 0; kind < RECORD_PROCESS_INFO; kind++) {
        const struct event_schema *schema = &record_types[kind].schema;
        struct sink metadata = {0};
        event_schema_write(schema, &metadata);
        if (!metadata.failed) /* the Session record asks for a stack to see if one is taken */
            events[kind] =
                pipe_allocate_event(providers[record_types[kind].provider], schema->keywords,
                                    schema->id, schema->version, schema->level,
                                    kind == RECORD_SESSION, metadata.data, (uint32_t)metadata.size);
        sink_deinit(&metadata);
        if (!events[kind])
            return false;
    }
    return find_event_layout();
}

/* Since .NET 11 a client may ask that writers wait for room in its session. We must not, since we
 * hold the agent's lock, which the threads that would make room may need. The runtime spares only
 * the thread that writes a session's rundown, so we pose as that. */
static void write_without_waiting(unsigned session, struct pipe_event *event,
                                  struct pipe_stack *stack, struct bytes payload)
{
    struct pipe_thread *thread = pipe_make_own_thread();
    if (!thread)
        return;
    void *before = thread->rundown_session;
    thread->rundown_session = pipe_sessions[session];
    pipe_write_for_thread(&subject, event, &subject, stack, payload.data, (uint32_t)payload.size);
    thread->rundown_session = before;
}

bool writer_write(unsigned session, const struct event_record *record)
{
    struct pipe_stack stack;
    stack.count = (uint32_t)frames_shorten(record->frames, record->frame_count, RUNTIME_FRAME_LIMIT,
                                           stack.frames);
    subject.thread_id = record->thread_id;
    subject.was_asked = false;
    struct pipe_event *event = events[record->kind];
    struct pipe_stack *given = record->kind == RECORD_SESSION ? NULL : &stack;
    event->sessions = UINT64_C(1) << session;
    is_writing = true;
    if (pipe_await_room)
        write_without_waiting(session, event, given, record->payload);
    else
        pipe_write_for_thread(NULL, event, &subject, given, record->payload.data,
                              (uint32_t)record->payload.size);
    is_writing = false;
    return subject.was_asked;
}
