#include "profile/shared/sentry_samples.h"

#include <inttypes.h>
#include <stdlib.h>

#include "profile/shared/naming.h"
#include "profile/shared/timeline.h"

/* Relay's limit has been as low as 10 MiB. The rest is room for the last stack and its frames. */
enum { PAYLOAD_SIZE_LIMIT = 6 << 20 };

struct writer {
    const struct profile *profile;
    const struct sentry_options *options;
    struct sink samples, stacks, frames, threads;
    struct rowset frame_ids, stack_ids;
    struct rowset known_stacks; /* struct known_stack */
    struct rowset seen_threads; /* struct seen_thread */
    uint64_t active_thread;     /* if set, no other is written unless its stack changes */
    bool failed;
};

struct known_stack {
    uint32_t stack, id_plus_one;
};

struct seen_thread {
    uint32_t thread, stack_count, last_stack;
    bool has_moved, is_listed;
};

static size_t longest_prefix(const char *const *prefixes, const char *name, const char *module)
{
    size_t longest = 0;
    for (; prefixes && *prefixes; prefixes++) {
        size_t length = strlen(*prefixes);
        if (length > longest &&
            (strncmp(name, *prefixes, length) == 0 || strncmp(module, *prefixes, length) == 0))
            longest = length;
    }
    return longest;
}

static enum ownership owner_of(const struct writer *w, const struct function *function)
{
    const char *name = profile_text(w->profile, function->key.name);
    const char *module = profile_text(w->profile, function->key.module);
    size_t included = longest_prefix(w->options->in_app_include, name, module);
    size_t excluded = longest_prefix(w->options->in_app_exclude, name, module);
    if (!included && !excluded)
        return function->traits.owner;
    return included >= excluded ? OWNER_USER : OWNER_OTHER;
}

static void put_field(struct sink *out, const char *name, const char *value)
{
    if (*value) {
        sink_printf(out, ",\"%s\":", name);
        sink_json_string(out, value);
    }
}

static void write_frame(struct writer *w, const struct profile_location *location)
{
    const struct function *function = rowset_row(&w->profile->functions, location->function);
    const char *file = profile_text(w->profile, location->file), *slash = strrchr(file, '/');
    struct sink *out = &w->frames;
    sink_text(out, out->size ? ",{" : "{");
    sink_text(out, function->traits.is_named ? "\"function\":" : "\"instruction_addr\":");
    sink_json_string(out, profile_text(w->profile, function->key.name));
    put_field(out, "module", profile_text(w->profile, function->key.module));
    put_field(out, "filename", slash ? slash + 1 : file);
    put_field(out, "abs_path", file);
    if (location->line)
        sink_printf(out, ",\"lineno\":%" PRIu32, location->line);
    enum ownership owner = owner_of(w, function);
    if (owner != OWNER_UNKNOWN)
        sink_text(out, owner == OWNER_USER ? ",\"in_app\":true" : ",\"in_app\":false");
    sink_text(out, "}");
}

/* The index of a key in one of the output's lists, and whether it is new there. */
static uint32_t index_in(struct writer *w, struct rowset *list, const void *key, size_t size,
                         bool *is_new)
{
    uint32_t known = list->count, row = rowset_add(list, key, size, size);
    w->failed |= !row;
    *is_new = row > known;
    return row - 1;
}

static uint32_t add_stack(struct writer *w, uint32_t stack)
{
    uint32_t frames[STACK_DEPTH_LIMIT];
    size_t count = profile_frames(w->profile, stack, frames);
    bool is_new;
    for (size_t i = 0; i < count; i++) {
        const struct profile_location *location = profile_location(w->profile, frames[i]);
        uint32_t key[] = {location->function, location->file, location->line};
        frames[i] = index_in(w, &w->frame_ids, key, sizeof key, &is_new);
        if (is_new)
            write_frame(w, location);
    }
    uint32_t id = index_in(w, &w->stack_ids, frames, count * sizeof *frames, &is_new);
    if (is_new) {
        sink_text(&w->stacks, w->stacks.size ? ",[" : "[");
        for (size_t i = 0; i < count; i++) {
            sink_text(&w->stacks, i ? "," : "");
            sink_decimal(&w->stacks, frames[i]);
        }
        sink_text(&w->stacks, "]");
    }
    return id;
}

static uint32_t stack_id_of(struct writer *w, uint32_t stack)
{
    struct known_stack *known =
        rowset_add_row(&w->known_stacks, &stack, sizeof stack, sizeof *known);
    w->failed |= !known;
    if (known && !known->id_plus_one)
        known->id_plus_one = add_stack(w, stack) + 1;
    return known ? known->id_plus_one - 1 : 0;
}

void sentry_write_time(const struct profile *profile, int64_t time, struct sink *out)
{
    uint64_t microseconds = (uint64_t)(profile->start + time) / 1000;
    sink_printf(out, "%" PRIu64 ".%06" PRIu64, microseconds / 1000000, microseconds % 1000000);
}

static void write_sample(struct writer *w, const struct tick *tick, struct seen_thread *seen)
{
    const struct profile_thread *thread = rowset_row(&w->profile->threads, tick->thread);
    sink_printf(&w->samples, "%s{\"stack_id\":%" PRIu32 ",\"thread_id\":\"%" PRIu64 "\",",
                w->samples.size ? "," : "", stack_id_of(w, tick->stack), thread->id);
    if (w->options->transaction) {
        sink_text(&w->samples, "\"elapsed_since_start_ns\":");
        sink_decimal(&w->samples, (uint64_t)tick->time);
    } else {
        sink_text(&w->samples, "\"timestamp\":");
        sentry_write_time(w->profile, tick->time, &w->samples);
    }
    sink_text(&w->samples, "}");

    if (!seen->is_listed) {
        seen->is_listed = true;
        sink_printf(&w->threads, "%s\"%" PRIu64 "\":{\"name\":", w->threads.size ? "," : "",
                    thread->id);
        if (thread->name)
            sink_json_string(&w->threads, profile_text(w->profile, thread->name));
        else
            sink_printf(&w->threads, "\"Thread %" PRIu64 "\"", thread->id);
        sink_text(&w->threads, "}");
    }
}

static void writer_deinit(struct writer *w)
{
    sink_deinit(&w->samples);
    sink_deinit(&w->stacks);
    sink_deinit(&w->frames);
    sink_deinit(&w->threads);
    rowset_deinit(&w->frame_ids);
    rowset_deinit(&w->stack_ids);
    rowset_deinit(&w->known_stacks);
    rowset_deinit(&w->seen_threads);
}

static bool is_wanted(const struct writer *w, const struct seen_thread *seen)
{
    if (seen->stack_count < 2) /* Relay drops such a thread, which has no duration */
        return false;
    const struct profile_thread *thread = rowset_row(&w->profile->threads, seen->thread);
    return !w->active_thread || seen->has_moved || thread->id == w->active_thread;
}

/* Returns where it stopped, which is before `end` if the size limit was reached. */
static size_t gather(struct writer *w, size_t first, size_t end)
{
    const struct tick *ticks = timeline_ticks(w->profile);
    for (size_t i = first; i < end; i++) {
        struct seen_thread *seen =
            rowset_add_row(&w->seen_threads, &ticks[i].thread, sizeof ticks->thread, sizeof *seen);
        if (!seen) {
            w->failed = true;
            return end;
        }
        seen->has_moved |= seen->stack_count && seen->last_stack != ticks[i].stack;
        seen->last_stack = ticks[i].stack;
        seen->stack_count += ticks[i].stack != 0;
    }
    for (size_t i = first; i < end; i++) {
        if (w->samples.size + w->stacks.size + w->frames.size + w->threads.size >
            PAYLOAD_SIZE_LIMIT)
            return i;
        struct seen_thread *seen =
            rowset_find_row(&w->seen_threads, &ticks[i].thread, sizeof ticks->thread);
        if (is_wanted(w, seen))
            write_sample(w, &ticks[i], seen);
    }
    return end;
}

static void put_part(struct sink *out, const char *before, const struct sink *part)
{
    sink_text(out, before);
    sink_add(out, part->data, part->size);
    out->failed |= part->failed;
}

bool sentry_write_samples(const struct profile *profile, const struct sentry_options *options,
                          size_t *next, int64_t end, uint64_t active_thread, struct sink *out)
{
    size_t first = *next, stop = first;
    while (stop < timeline_count(profile) && timeline_ticks(profile)[stop].time <= end)
        stop++;
    struct writer w = {profile, options};
    *next = gather(&w, first, stop);
    if (*next < stop && active_thread) { /* better to lose the parked threads than the end */
        writer_deinit(&w);
        w.active_thread = active_thread;
        *next = gather(&w, first, stop);
    }
    if (*next < stop) { /* again, since fewer ticks may leave a thread with one stack */
        writer_deinit(&w);
        gather(&w, first, *next);
    }

    bool has_samples = w.samples.size > 0;
    if (has_samples) {
        put_part(out, "{\"samples\":[", &w.samples);
        put_part(out, "],\"stacks\":[", &w.stacks);
        put_part(out, "],\"frames\":[", &w.frames);
        put_part(out, "],\"thread_metadata\":{", &w.threads);
        sink_text(out, "}}");
    }
    out->failed |= w.failed || w.samples.failed;
    writer_deinit(&w);
    return has_samples;
}
