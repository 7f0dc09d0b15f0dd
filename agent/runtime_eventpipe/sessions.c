#include "agent/runtime_eventpipe/sessions.h"

#include <stdlib.h>

#include "agent/clock.h"
#include "agent/images.h"
#include "agent/recorder.h"
#include "agent/runtime_eventpipe/writer.h"
#include "agent/runtime_eventpipe/writes.h"
#include "agent/thread_name.h"

/* This came in .NET 9, with allocation ticks and contention events that really fire. .NET 11 has it
 * under the second name. */
void enable_with_options(void) FROM_RUNTIME(CLR_LINK_EP_ENABLE_WITH_OPTIONS);
void init_with_options(void) FROM_RUNTIME(CLR_LINK_EP_INIT_WITH_OPTIONS);

NEEDS("safety when a trace ends", WRAPPED(CLR_LINK_EP_STORE_MASK));

struct runtime_session {
    struct recorder recorder;
    unsigned index, generation;
};

_Atomic uint64_t sessions_with_stacks;

/* Held while sessions come and go. Their table changes only under the agent's lock as well. */
static pthread_mutex_t changing = PTHREAD_MUTEX_INITIALIZER;
static struct runtime_session *table[PIPE_SESSION_LIMIT];
/* How many sessions have ended in each place. The next may begin before we are told of that. */
static atomic_uint generations[PIPE_SESSION_LIMIT];

/* Every session enables this provider, so its bits say which exist. */
static struct pipe_provider *universal;

/* Events that are never written, in which the runtime marks who would take each kind of record. An
 * event keeps the bit of a session that has ended if others go on, but its provider does not. */
static struct probe {
    struct pipe_provider *provider;
    struct pipe_event *event;
} probes[OPTIONAL_RECORD_COUNT];
static bool has_started;
static struct request startup_arguments;

static __thread bool was_walked;

void sessions_note_walk(void)
{
    was_walked = true;
}

static bool exists(unsigned index)
{
    return universal->sessions >> index & 1;
}

/* The runtime clears a session's bit well before it frees the session, and tells us only after. */
static bool is_alive(const struct runtime_session *session)
{
    return exists(session->index) && session->generation == generations[session->index];
}

uint64_t sessions_alive(void)
{
    uint64_t alive = 0;
    for (unsigned index = 0; index < PIPE_SESSION_LIMIT; index++)
        if (table[index] && is_alive(table[index]))
            alive |= UINT64_C(1) << index;
    return alive;
}

static bool write_record(struct recorder *recorder, const struct event_record *record)
{
    const struct runtime_session *session = (struct runtime_session *)recorder;
    return is_alive(session) && writer_write(session->index, record);
}

/* The runtime stores its mask of writable sessions with this, and nothing else. Before it goes on
 * to free one, this waits for the writes that are under way: its own, and ours under the lock. */
WRAPPER(CLR_LINK_EP_STORE_MASK, void, store_mask, volatile uint64_t *mask, uint64_t value)
{
    uint64_t ended = *mask & ~value;
    real_store_mask(mask, value);
    if (!ended)
        return;
    writes_await();
    pthread_mutex_lock(&agent_lock);
    for (; ended; ended &= ended - 1)
        generations[__builtin_ctzll(ended)]++;
    pthread_mutex_unlock(&agent_lock);
}

static uint32_t records_of(unsigned index)
{
    uint32_t records = 0;
    for (unsigned kind = 0; kind < OPTIONAL_RECORD_COUNT; kind++) {
        const struct probe *probe = &probes[kind];
        if (probe->event && (probe->provider->sessions & probe->event->sessions) >> index & 1)
            records |= 1U << kind;
    }
    return records;
}

static void open_session(unsigned index, const struct request *arguments)
{
    struct runtime_session *session = calloc(1, sizeof *session);
    if (!session)
        return;
    struct recorder *recorder = &session->recorder;
    session->index = index;
    session->generation = generations[index];
    recorder->request = *arguments;
    recorder->request.records = records_of(index);
    recorder->write = write_record;
    recorder->frame_limit = RUNTIME_FRAME_LIMIT;
    recorder->is_runtimes = true;
    recorder_init(recorder);

    images_refresh(); /* not under the lock, where naming the program would otherwise do it */
    pthread_mutex_lock(&agent_lock);
    was_walked = false;
    metadata_emit_session(recorder);
    recorder->request.omits_stacks = !was_walked;
    table[index] = session;
    sessions_with_stacks |= (uint64_t)was_walked << index;
    pthread_mutex_unlock(&agent_lock);
    aotsym_subscribe(&recorder->subscriber);
}

static void close_session(struct runtime_session *session)
{
    sessions_with_stacks &= ~(UINT64_C(1) << session->index);
    aotsym_unsubscribe(&session->recorder.subscriber);
    pthread_mutex_lock(&agent_lock);
    table[session->index] = NULL;
    pthread_mutex_unlock(&agent_lock);
    recorder_deinit(&session->recorder);
    free(session);
}

/* A session that samples is opened only by the call that brings its arguments. */
static void follow_runtime(void *request_or_null)
{
    const struct request *arguments = request_or_null;
    for (unsigned index = 0; index < PIPE_SESSION_LIMIT; index++) {
        if (table[index] && (!is_alive(table[index]) ||
                             table[index]->recorder.request.records != records_of(index)))
            close_session(table[index]);
        bool awaits_arguments = !arguments && records_of(index) & 1U << RECORD_SAMPLE;
        if (exists(index) && !table[index] && !awaits_arguments)
            open_session(index, arguments ? arguments : &(struct request){0});
    }
}

static void on_change(const uint8_t *source, unsigned long is_enabled, uint8_t level,
                      uint64_t any_keywords, uint64_t all_keywords,
                      const struct pipe_filter *filter, void *is_sample_provider)
{
    (void)source, (void)level, (void)any_keywords, (void)all_keywords;
    struct request arguments = {0};
    if (filter && is_sample_provider)
        request_read_arguments(&arguments, (struct bytes){filter->data, filter->size});
    pthread_mutex_lock(&changing);
    if (has_started)
        aotsym_run_on_side_stack(follow_runtime,
                                 is_sample_provider && is_enabled ? &arguments : NULL);
    else if (is_sample_provider)
        startup_arguments = arguments;
    pthread_mutex_unlock(&changing);
}

static struct probe probe_of(struct pipe_provider *provider, const struct event_schema *schema)
{
    return (struct probe){provider, pipe_add_event(provider, schema->id, schema->keywords,
                                                   schema->version, schema->level, false, NULL, 0)};
}

/* The runtime reports collections and exceptions itself. */
static bool is_ours(enum record_kind kind)
{
    bool is_newer = enable_with_options || init_with_options;
    return kind == RECORD_SAMPLE || kind == RECORD_ALLOCATION_SAMPLED ||
           (!is_newer && (kind == RECORD_ALLOCATION_TICK || kind == RECORD_CONTENTION_START ||
                          kind == RECORD_CONTENTION_STOP));
}

void sessions_start(void)
{
    if (!writer_start())
        return;
    struct pipe_provider *samples = pipe_create_provider(SAMPLE_PROVIDER, on_change, &has_started);
    struct pipe_provider *runtime = pipe_create_provider(RUNTIME_PROVIDER, NULL, NULL);
    universal = pipe_create_provider(EVENTPIPE_PROVIDER, on_change, NULL);
    if (!samples || !runtime || !universal)
        return;
    for (enum record_kind kind = 0; kind < OPTIONAL_RECORD_COUNT; kind++)
        if (is_ours(kind))
            probes[kind] =
                probe_of(kind == RECORD_SAMPLE ? samples : runtime, &record_types[kind].schema);

    pthread_mutex_lock(&changing);
    has_started = true;
    follow_runtime(&startup_arguments); /* DOTNET_EnableEventPipe may have opened one already */
    pthread_mutex_unlock(&changing);
}

void sessions_emit_metadata(uint64_t sessions, struct agent_thread *thread, const uint64_t *frames,
                            size_t count)
{
    pthread_mutex_lock(&agent_lock);
    const char *name = thread_name(thread, clock_now());
    for (; sessions; sessions &= sessions - 1) {
        struct runtime_session *session = table[__builtin_ctzll(sessions)];
        if (session)
            metadata_emit_for_event(&session->recorder, thread->id, name, frames, count);
    }
    pthread_mutex_unlock(&agent_lock);
}
