/* Runs the in-process profiler over a stand-in for the tracing agent, and lets each of its
 * allocations fail in turn: that one alone, and then all from that one on. The sanitizers watch.
 * With the argument `shared`, it instead uses up the memory that all recordings share. */
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "agent/profiler/recording.h"
#include "agent/subscriber.h"

enum { SAMPLE_COUNT = 40, INTERVAL_NS = 10000000, SPAN = 5 };

static long allocations, first_failure, last_failure;
static struct subscriber *attached;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *block, size_t size);

static bool fails(void)
{
    allocations++;
    return allocations >= first_failure && allocations <= last_failure;
}

void *__wrap_calloc(size_t count, size_t size)
{
    return fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size)
{
    return fails() ? NULL : __real_realloc(block, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

bool aotsym_subscribe(struct subscriber *subscriber)
{
    attached = subscriber;
    return true;
}

void aotsym_unsubscribe(struct subscriber *subscriber)
{
    assert(subscriber == attached);
}

void aotsym_subscribers_flush(void)
{
}

void aotsym_run_on_side_stack(void (*work)(void *), void *context)
{
    work(context);
}

void aotsym_thread_set_label(const struct thread_label *label)
{
    (void)label;
}

bool aotsym_describe_frame(uint64_t address, uint32_t depth, struct frame_description *out)
{
    (void)depth;
    *out = (struct frame_description){.frame.assembly = "App"};
    snprintf(out->name, sizeof out->name, "Method%" PRIu64, address);
    return address % 7;
}

bool aotsym_find_tail_calls(uint64_t callee, uint64_t caller, struct tail_calls *out)
{
    *out = (struct tail_calls){2, {{0}, {caller + 500, ADDRESS_ANYWHERE}}};
    return callee % 3 == 0;
}

void aotsym_describe_program(struct loaded_image *out)
{
    *out = (struct loaded_image){.end = 1000, .build_id = {1}, .build_id_size = 20, .path = "/app"};
}

static void send_samples(uint64_t count, uint64_t interval)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t frames[] = {100 + i, 10 + i % 5, 1};
        struct event event = {
            .kind = EVENT_WALL_SAMPLE,
            .time_ns = (uint64_t)(now.tv_sec * 1000000000 + now.tv_nsec) + i * interval,
            .thread_id = 1 + i % 3,
            .thread_name = "worker",
            .label = {.trace_id = {[0] = 1, [8] = 2}, .span_id = {SPAN}},
            .frames = frames,
            .frame_count = 3,
            .sample = {INTERVAL_NS, i % 2},
        };
        attached->receive(attached, &event);
    }
}

/* Zero for none. */
static int64_t size_of(struct written *written)
{
    int64_t size = written ? written->size : 0;
    aotsym_written_free(written);
    return size;
}

struct outcome {
    int64_t kept, lost, sizes[3];
};

static struct outcome run(uint64_t count, uint64_t interval)
{
    struct outcome outcome = {0};
    allocations = 0;
    struct sampler *sampler = aotsym_sampler_open(false, INTERVAL_NS);
    struct recording *r =
        sampler ? aotsym_recording_start(sampler, INT64_MAX / 4, 1, 2, SPAN) : NULL;
    if (r) {
        aotsym_span_adopt(1, 2, SPAN, SPAN + 1);
        send_samples(count, interval);
        aotsym_recording_stop(r);
        outcome =
            (struct outcome){aotsym_recording_sample_count(r), aotsym_recording_lost_count(r)};
        assert(outcome.kept + outcome.lost >= (int64_t)count);
    }
    if (r && count == SAMPLE_COUNT) {
        outcome.sizes[0] = size_of(aotsym_recording_write_pprof(r));
        outcome.sizes[1] =
            size_of(aotsym_recording_write_sentry(r, 1, 2, (const char *[5]){"1.0"}));
        outcome.sizes[2] =
            size_of(aotsym_recording_write_sentry(r, 1, 2, (const char *[5]){[2] = "GET /"}));
    }
    if (r)
        aotsym_recording_free(r);
    if (sampler)
        aotsym_sampler_close(sampler);
    return outcome;
}

/* Recordings that are stopped and kept count too, until they are freed. */
static void exhaust_shared_memory(void)
{
    struct sampler *sampler = aotsym_sampler_open(false, INTERVAL_NS);
    struct recording *kept[1000];
    size_t count = 0;
    do {
        kept[count] = aotsym_recording_start(sampler, INT64_MAX / 4, 0, 0, 0);
        send_samples(40000, 1000);
        aotsym_recording_stop(kept[count]);
    } while (!aotsym_recording_lost_count(kept[count++]) && count < 1000);
    assert(count > 4 && count < 1000);
    while (count)
        aotsym_recording_free(kept[--count]);
    aotsym_sampler_close(sampler);
    assert(!run(SAMPLE_COUNT, INTERVAL_NS).lost);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "shared") == 0) {
        exhaust_shared_memory();
        return 0;
    }
    struct outcome whole = run(SAMPLE_COUNT, INTERVAL_NS);
    long needed = allocations;
    assert(whole.kept == SAMPLE_COUNT && !whole.lost && whole.sizes[0] && whole.sizes[1]);
    for (long turn = 0; turn < 2 * needed; turn++) {
        first_failure = turn / 2 + 1;
        last_failure = turn % 2 ? 10 * needed : first_failure;
        struct outcome starved = run(SAMPLE_COUNT, INTERVAL_NS);
        /* An output is whole or absent. That of pprof has times, whose size may vary. */
        for (int i = 1; i < 3 && !starved.lost; i++)
            assert(!starved.sizes[i] || llabs(starved.sizes[i] - whole.sizes[i]) < 10);
    }

    last_failure = 0;
    struct outcome flooded = run(400000, 1000);
    printf("%ld allocations; %" PRId64 " of 400000 different samples kept\n", needed, flooded.kept);
    return !(flooded.lost > 0 && flooded.kept + flooded.lost == 400000);
}
