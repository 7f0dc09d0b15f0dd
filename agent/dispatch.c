#include "agent/dispatch.h"

#include "agent/clock.h"
#include "agent/thread_name.h"

atomic_uint dispatch_wanted;
static struct outlet *outlets[OUTLET_LIMIT];
static size_t outlet_count;

static void add_up_wants(void)
{
    unsigned wanted = 0;
    for (size_t i = 0; i < outlet_count; i++)
        wanted |= outlets[i]->wants;
    dispatch_wanted = wanted;
}

bool dispatch_add(struct outlet *outlet)
{
    if (outlet_count == OUTLET_LIMIT)
        return false;
    outlet->attached_ns = clock_now();
    outlets[outlet_count++] = outlet;
    add_up_wants();
    return true;
}

void dispatch_remove(struct outlet *outlet)
{
    for (size_t i = 0; i < outlet_count; i++)
        if (outlets[i] == outlet)
            outlets[i] = outlets[--outlet_count];
    add_up_wants();
}

void dispatch_forget_outlets(void)
{
    outlet_count = 0;
    add_up_wants();
}

bool dispatch_has_outlets(void)
{
    return outlet_count;
}

static uint64_t interval_of(const struct outlet *outlet, enum event_kind samples)
{
    uint64_t interval =
        samples == EVENT_CPU_SAMPLE ? outlet->cpu_interval_ns : outlet->wall_interval_ns;
    return interval && interval < SHORTEST_INTERVAL_NS ? SHORTEST_INTERVAL_NS : interval;
}

uint64_t dispatch_interval(enum event_kind samples)
{
    uint64_t shortest = 0;
    for (size_t i = 0; i < outlet_count; i++) {
        uint64_t interval = interval_of(outlets[i], samples);
        if (interval && (!shortest || interval < shortest))
            shortest = interval;
    }
    return shortest;
}

void event_set_thread(struct event *event, struct thread *thread)
{
    event->thread_id = thread->id;
    memcpy(event->thread_name, thread_name(thread, event->time_ns), THREAD_NAME_SIZE);
}

void event_set_stack(struct event *event, const struct stack *stack, size_t first)
{
    event->frames = stack->frames + first;
    event->frame_count = stack->count - first;
}

void dispatch_from_hook(struct thread *thread, unsigned want, struct event *event)
{
    event->label = *thread_label(thread);
    /* The sampler signals under this lock. A thread that waited for it has been woken by the time
     * that it takes the signal, and would seem to be running. */
    if (pthread_mutex_trylock(&core_lock) != 0) {
        thread->awaits_core_lock = true;
        pthread_mutex_lock(&core_lock);
        thread->awaits_core_lock = false;
    }
    event->time_ns = clock_now();
    event_set_thread(event, thread);
    for (size_t i = 0; i < outlet_count; i++)
        if (outlets[i]->wants & want)
            outlets[i]->receive(outlets[i], event);
    pthread_mutex_unlock(&core_lock);
}

void dispatch_sample(struct event *event, uint64_t from_ns, uint64_t to_ns)
{
    for (size_t i = 0; i < outlet_count; i++) {
        struct outlet *outlet = outlets[i];
        uint64_t interval = interval_of(outlet, event->kind), from = from_ns;
        if (!interval || event->time_ns < outlet->attached_ns)
            continue;
        if (event->kind == EVENT_WALL_SAMPLE && from < outlet->attached_ns)
            from = outlet->attached_ns;
        event->sample.weight_ns = (to_ns / interval - from / interval) * interval;
        if (event->sample.weight_ns)
            outlet->receive(outlet, event);
    }
}

void dispatch_cpu_note(const struct event *event)
{
    for (size_t i = 0; i < outlet_count; i++)
        if (outlets[i]->cpu_interval_ns)
            outlets[i]->receive(outlets[i], event);
}
