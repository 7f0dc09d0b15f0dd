#include "agent/profiler/recording.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "agent/clock.h"
#include "agent/subscriber.h"
#include "base/text.h"
#include "profile/shared/naming.h"
#include "profile/shared/pprof.h"
#include "profile/shared/sentry.h"
#include "profile/shared/timeline.h"

enum { RUNNING_LIMIT = 1024, SPAN_LIMIT = 1 << 16 };
/* In bytes: for one recording, and for all that have not been freed. */
enum { MEMORY_LIMIT = 32 << 20, SHARED_MEMORY_LIMIT = 128 << 20 };
/* The timeline grows with time and threads, and ends here so that pprof's totals can go on. */
enum { TIMELINE_LIMIT = 15 << 20 };

struct sampler {
    struct subscriber subscriber;
};

struct recording {
    struct recording *next; /* in its list of running ones */
    const struct sampler *sampler;
    int64_t start, end; /* on CLOCK_MONOTONIC */
    struct label narrowed_to;
    struct rowset spans; /* empty unless it is narrowed */
    uint64_t first_thread;
    struct profile profile;
    size_t counted_memory; /* its part of `memory_of_all` */
    struct loaded_image image;
    bool is_named;
};

/* Taken inside the agent's lock, and so never held while the agent is called. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t running_count, memory_of_all;
/* Those that run. With one for each request, a sample or a span concerns few of them. */
static struct recording *unnarrowed, *by_trace_id[RUNNING_LIMIT];

static struct recording **list_of_trace(const void *trace_id)
{
    uint64_t halves[2];
    memcpy(halves, trace_id, sizeof halves);
    uint64_t hash = (halves[0] ^ halves[1]) * UINT64_C(0x9e3779b97f4a7c15);
    return &by_trace_id[(hash >> 54) % RUNNING_LIMIT];
}

static struct recording **list_of(const struct recording *r)
{
    return r->spans.count ? list_of_trace(r->narrowed_to.trace_id) : &unnarrowed;
}

static bool wants(const struct recording *r, const struct event *event)
{
    const struct thread_label *label = &event->label;
    return (int64_t)event->time_ns >= r->start && (int64_t)event->time_ns <= r->end &&
           (!r->spans.count || event->kind == EVENT_LOST ||
            rowset_find(&r->spans, label->span_id, sizeof label->span_id));
}

static void add_sample(struct recording *r, const struct event *event)
{
    struct profile *profile = &r->profile;
    if (r->counted_memory >= MEMORY_LIMIT || memory_of_all >= SHARED_MEMORY_LIMIT) {
        profile->lost++;
        return;
    }
    struct label label;
    memcpy(label.trace_id, event->label.trace_id, sizeof label.trace_id);
    memcpy(label.span_id, event->label.span_id, sizeof label.span_id);
    struct sample sample = {
        event->kind == EVENT_CPU_SAMPLE ? KIND_CPU : KIND_WALL,
        profile_thread(profile, event->thread_id),
        profile_stack(profile, 0, event->frames, event->frame_count),
        profile_label(profile, &label),
        (int64_t)event->time_ns - r->start,
        {1, (double)event->sample.weight_ns},
    };
    if (sample.kind == KIND_WALL && !event->sample.is_waiting)
        sample.kind = KIND_RUNNING;
    uint32_t name = profile_string(profile, event->thread_name);
    if (profile_lost_parts(profile))
        return;
    ((struct profile_thread *)rowset_row(&profile->threads, sample.thread))->name = name;
    profile_add(profile, &sample);
    if (profile->ticks.size < TIMELINE_LIMIT)
        timeline_add(profile, &sample, sample.kind == KIND_CPU || r->spans.count);
}

static void offer(struct recording *list, const struct subscriber *subscriber,
                  const struct event *event)
{
    for (struct recording *r = list; r; r = r->next) {
        if (&r->sampler->subscriber != subscriber || !wants(r, event))
            continue;
        if (event->kind == EVENT_LOST)
            r->profile.lost += event->lost_count;
        else
            add_sample(r, event);
        memory_of_all -= r->counted_memory;
        memory_of_all += r->counted_memory = profile_memory(&r->profile);
    }
}

static void receive(struct subscriber *subscriber, const struct event *event)
{
    bool is_sample = event->kind == EVENT_CPU_SAMPLE || event->kind == EVENT_WALL_SAMPLE;
    if (is_sample ? !event->sample.weight_ns : event->kind != EVENT_LOST)
        return;
    pthread_mutex_lock(&lock);
    offer(unnarrowed, subscriber, event);
    if (is_sample)
        offer(*list_of_trace(event->label.trace_id), subscriber, event);
    for (size_t i = 0; !is_sample && i < RUNNING_LIMIT; i++) /* a loss may have been anyone's */
        offer(by_trace_id[i], subscriber, event);
    pthread_mutex_unlock(&lock);
}

struct sampler *aotsym_sampler_open(int32_t uses_cpu_clock, int64_t interval_ns)
{
    struct sampler *sampler = calloc(1, sizeof *sampler);
    if (!sampler)
        return NULL;
    struct subscriber *subscriber = &sampler->subscriber;
    *(uses_cpu_clock ? &subscriber->cpu_interval_ns : &subscriber->wall_interval_ns) =
        (uint64_t)interval_ns;
    subscriber->receive = receive;
    if (aotsym_subscribe(subscriber))
        return sampler;
    free(sampler);
    return NULL;
}

void aotsym_sampler_close(struct sampler *sampler)
{
    aotsym_unsubscribe(&sampler->subscriber);
    free(sampler);
}

static struct label label_of(uint64_t trace_0, uint64_t trace_1, uint64_t span)
{
    struct label label;
    memcpy(&label, (uint64_t[]){trace_0, trace_1, span}, sizeof label);
    return label;
}

struct recording *aotsym_recording_start(struct sampler *sampler, int64_t time_limit_ns,
                                         uint64_t trace_0, uint64_t trace_1, uint64_t span)
{
    struct recording *r = calloc(1, sizeof *r);
    if (!r)
        return NULL;
    r->sampler = sampler;
    r->narrowed_to = label_of(trace_0, trace_1, span);
    r->first_thread = (uint64_t)aotsym_thread_id();
    r->profile.period =
        (int64_t)(sampler->subscriber.cpu_interval_ns + sampler->subscriber.wall_interval_ns);
    r->profile.start = (int64_t)clock_read(CLOCK_REALTIME);
    r->start = (int64_t)clock_now();
    r->end = r->start + time_limit_ns;
    bool ok = !span || rowset_add(&r->spans, &span, sizeof span, sizeof span);

    pthread_mutex_lock(&lock);
    ok = ok && running_count < RUNNING_LIMIT;
    if (ok) {
        r->next = *list_of(r);
        *list_of(r) = r;
        running_count++;
    }
    pthread_mutex_unlock(&lock);
    if (ok)
        return r;
    aotsym_recording_free(r);
    return NULL;
}

void aotsym_recording_stop(struct recording *recording)
{
    int64_t now = (int64_t)clock_now();
    aotsym_subscribers_flush();
    pthread_mutex_lock(&lock);
    struct recording **link = list_of(recording);
    while (*link != recording)
        link = &(*link)->next;
    *link = recording->next;
    running_count--;
    pthread_mutex_unlock(&lock);
    recording->profile.duration = (now < recording->end ? now : recording->end) - recording->start;
}

int64_t aotsym_recording_sample_count(const struct recording *recording)
{
    return (int64_t)profile_time_samples(&recording->profile);
}

int64_t aotsym_recording_lost_count(const struct recording *recording)
{
    return (int64_t)recording->profile.lost;
}

void aotsym_recording_free(struct recording *recording)
{
    pthread_mutex_lock(&lock);
    memory_of_all -= recording->counted_memory;
    pthread_mutex_unlock(&lock);
    rowset_deinit(&recording->spans);
    profile_deinit(&recording->profile);
    free(recording);
}

static void describe(void *context, struct profile_place place, struct place_description *out)
{
    struct loaded_image *image = context;
    struct frame_description found;
    uint32_t depth = place.depth == DEPTH_WHOLE_METHOD ? PHYSICAL_FRAME : place.depth;
    if (!aotsym_describe_frame(place.address, depth, &found))
        return;
    const struct code_frame *frame = &found.frame;
    out->name = strcpy(out->room, found.name); /* NOLINT: both have NAME_SIZE_LIMIT */
    *image = found.image;                      /* which the answer borrows from */
    out->is_inlined = frame->is_inlined;
    out->traits.is_managed = frame->code.kind != CODE_FUNCTION;
    out->module = out->traits.is_managed ? frame->assembly : path_file_name(image->path);
    out->is_plumbing = frame->code.is_plumbing;
    out->traits.owner = frame->is_own ? OWNER_USER : OWNER_OTHER;
}

static bool find_tail_calls(void *context, uint64_t callee, uint64_t caller, struct tail_calls *out)
{
    (void)context;
    return aotsym_find_tail_calls(callee, caller, out);
}

static bool prepare(struct recording *r)
{
    if (r->is_named || !profile_time_samples(&r->profile))
        return r->is_named;
    struct profile_program *program = &r->profile.program;
    aotsym_describe_program(&r->image);
    *program = (struct profile_program){r->image.path, .build_id_size = r->image.build_id_size,
                                        .start = r->image.start, .end = r->image.end};
    memcpy(program->build_id, r->image.build_id, sizeof r->image.build_id);
    timeline_sort(&r->profile);
    struct loaded_image scratch;
    struct namer namer = {describe, .context = &scratch, .find_tail_calls = find_tail_calls};
    return r->is_named = profile_name(&r->profile, &namer);
}

static struct sink begin_writing(void)
{
    struct sink out = {0};
    sink_add(&out, &(int64_t){0}, sizeof(struct written));
    return out;
}

static struct written *end_writing(struct sink *out, bool has_content)
{
    if (!has_content || out->failed) {
        sink_deinit(out);
        return NULL;
    }
    struct written *written = (struct written *)out->data;
    written->size = (int64_t)(out->size - sizeof *written);
    return written;
}

/* One call for an output. Naming and writing need more stack than the caller may have. */
struct writing {
    struct recording *recording;
    const struct sentry_options *sentry; /* NULL for pprof */
    struct written *result;
};

static void write_output(void *context)
{
    struct writing *writing = context;
    struct profile *profile = &writing->recording->profile;
    if (!prepare(writing->recording))
        return;
    struct sink out = begin_writing();
    bool has_content = !writing->sentry;
    if (writing->sentry) {
        sentry_write_header(writing->sentry, &out);
        for (size_t next = 0; sentry_write_next(profile, writing->sentry, &next, &out);)
            has_content = true;
    } else {
        pprof_write(profile, profile_views(profile), &out);
    }
    writing->result = end_writing(&out, has_content);
}

struct written *aotsym_recording_write_pprof(struct recording *recording)
{
    struct writing writing = {recording};
    aotsym_run_on_side_stack(write_output, &writing);
    return writing.result;
}

struct written *aotsym_recording_write_sentry(struct recording *recording, uint64_t id_0,
                                              uint64_t id_1, const char *const *texts)
{
    struct utsname system = {0};
    uname(&system);
    struct sentry_options options = {
        .release = texts[0],
        .environment = texts[1],
        .transaction = texts[2],
        .in_app_include = texts + 3,
        .in_app_exclude = texts + 3,
        .trace = recording->narrowed_to,
        .active_thread = recording->first_thread,
        .architecture = system.machine,
        .os_name = system.sysname,
        .os_version = system.release,
    };
    memcpy(options.event_id, (uint64_t[]){id_0, id_1}, sizeof options.event_id);
    while (*options.in_app_exclude++)
        continue;

    struct writing writing = {recording, &options};
    aotsym_run_on_side_stack(write_output, &writing);
    return writing.result;
}

void aotsym_written_free(struct written *written)
{
    free(written);
}

void aotsym_span_adopt(uint64_t trace_0, uint64_t trace_1, uint64_t parent, uint64_t span)
{
    pthread_mutex_lock(&lock);
    for (struct recording *r = *list_of_trace((uint64_t[]){trace_0, trace_1}); r; r = r->next)
        if (r->spans.count < SPAN_LIMIT && rowset_find(&r->spans, &parent, sizeof parent))
            rowset_add(&r->spans, &span, sizeof span, sizeof span);
    pthread_mutex_unlock(&lock);
}

void aotsym_span_enter(uint64_t trace_0, uint64_t trace_1, uint64_t span)
{
    struct thread_label label;
    memcpy(&label, (uint64_t[]){trace_0, trace_1, span, 0}, sizeof label);
    aotsym_thread_set_label(span ? &label : NULL);
}

int32_t aotsym_thread_id(void)
{
    return (int32_t)syscall(SYS_gettid);
}
