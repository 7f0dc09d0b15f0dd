#include "agent/dispatch.h"

#include "agent/clock.h"
#include "agent/thread_name.h"

atomic_uint dispatch_wanted;
static struct subscriber *subscribers[SUBSCRIBER_LIMIT];
static size_t subscriber_count;

static void add_up_wants(void)
{
    unsigned wanted = 0;
    for (size_t i = 0; i < subscriber_count; i++)
        wanted |= subscribers[i]->wants;
    dispatch_wanted = wanted;
}

bool dispatch_add(struct subscriber *subscriber)
{
    if (subscriber_count == SUBSCRIBER_LIMIT)
        return false;
    subscriber->attached_ns = clock_now();
    subscribers[subscriber_count++] = subscriber;
    add_up_wants();
    return true;
}

void dispatch_remove(struct subscriber *subscriber)
{
    for (size_t i = 0; i < subscriber_count; i++)
        if (subscribers[i] == subscriber)
            subscribers[i] = subscribers[--subscriber_count];
    add_up_wants();
}

void dispatch_forget_subscribers(void)
{
    subscriber_count = 0;
    add_up_wants();
}

bool dispatch_has_subscribers(void)
{
    return subscriber_count;
}

static uint64_t interval_of(const struct subscriber *subscriber, enum event_kind samples)
{
    uint64_t interval =
        samples == EVENT_CPU_SAMPLE ? subscriber->cpu_interval_ns : subscriber->wall_interval_ns;
    return interval && interval < SHORTEST_INTERVAL_NS ? SHORTEST_INTERVAL_NS : interval;
}

uint64_t dispatch_interval(enum event_kind samples)
{
    uint64_t shortest = 0;
    for (size_t i = 0; i < subscriber_count; i++) {
        uint64_t interval = interval_of(subscribers[i], samples);
        if (interval && (!shortest || interval < shortest))
            shortest = interval;
    }
    return shortest;
}

void event_set_thread(struct event *event, struct agent_thread *thread)
{
    event->thread_id = thread->id;
    memcpy(event->thread_name, thread_name(thread, event->time_ns), THREAD_NAME_SIZE);
}

void event_set_stack(struct event *event, const struct captured_stack *stack, size_t first)
{
    event->frames = stack->frames + first;
    event->frame_count = stack->count - first;
}

void dispatch_from_hook(struct agent_thread *thread, unsigned want, struct event *event)
{
    event->label = *thread_label(thread);
    /* The sampler signals under this lock. A thread that waited for it has been woken by the time
     * that it takes the signal, and would seem to be running. */
    if (pthread_mutex_trylock(&agent_lock) != 0) {
        thread->awaits_agent_lock = true;
        pthread_mutex_lock(&agent_lock);
        thread->awaits_agent_lock = false;
    }
    event->time_ns = clock_now();
    event_set_thread(event, thread);
    for (size_t i = 0; i < subscriber_count; i++)
        if (subscribers[i]->wants & want)
            subscribers[i]->receive(subscribers[i], event);
    pthread_mutex_unlock(&agent_lock);
}

void dispatch_sample(struct event *event, uint64_t from_ns, uint64_t to_ns)
{
    for (size_t i = 0; i < subscriber_count; i++) {
        struct subscriber *subscriber = subscribers[i];
        uint64_t interval = interval_of(subscriber, event->kind), from = from_ns;
        if (!interval || event->time_ns < subscriber->attached_ns)
            continue;
        if (event->kind == EVENT_WALL_SAMPLE && from < subscriber->attached_ns)
            from = subscriber->attached_ns;
        event->sample.weight_ns = (to_ns / interval - from / interval) * interval;
        if (event->sample.weight_ns)
            subscriber->receive(subscriber, event);
    }
}

void dispatch_cpu_note(const struct event *event)
{
    for (size_t i = 0; i < subscriber_count; i++)
        if (subscribers[i]->cpu_interval_ns)
            subscribers[i]->receive(subscribers[i], event);
}
