#include "profile/pipeline.h"

#include "base/printable.h"
#include "base/text.h"
#include "profile/formats.h"
#include "profile/report.h"

static bool is_report(enum profile_format format)
{
    return format == FORMAT_REPORT_TEXT || format == FORMAT_REPORT_JSON;
}

bool pipeline_open(struct pipeline *pipeline, const struct pipeline_options *options,
                   struct profile_source source, struct sink *out, struct error *err)
{
    *pipeline = (struct pipeline){*options, source, out};
    pipeline->profile.keeps_order = options->format == FORMAT_SPEEDSCOPE;
    pipeline->profile.keeps_labels = options->format == FORMAT_PPROF;
    pipeline->profile.shows_plumbing = options->shows_plumbing;
    if (options->format != FORMAT_SENTRY)
        return true;
    pipeline->profile.timeline_views = options->views ? options->views : TIME_VIEWS;
    pipeline->chunks = (struct sentry_chunks){
        .options = options->sentry,
        .seconds = options->chunk_seconds,
        .is_live = options->is_live,
        .out = out,
        .source_name = options->source_name,
        .warnings = &pipeline->warnings,
    };
    return sentry_chunks_open(&pipeline->chunks, options->dsn, err);
}

static void name_profile(struct pipeline *p)
{
    struct profile *profile = &p->profile;
    struct namer namer = p->source.settle(p->source.context, &p->summary);
    if (profile->lost || !profile_name(profile, &namer))
        memory_exhausted();
    rowset_each (const struct profile_location, location, &profile->locations) {
        p->code_count += location->place.space != SPACE_TEXT;
        p->unnamed_count += !profile_function_at(profile, location_row)->traits.is_named;
    }
}

static void end_chunk(struct pipeline *p)
{
    name_profile(p);
    p->chunks.options.os_name = p->summary.os_name;
    p->chunks.options.architecture = p->summary.architecture;
    sentry_chunks_deliver(&p->chunks, &p->profile);
    profile_clear(&p->profile);
    if (p->source.restart)
        p->source.restart(p->source.context);
}

void pipeline_pass_time(struct pipeline *pipeline, int64_t time)
{
    if (pipeline->options.format != FORMAT_SENTRY ||
        !sentry_chunks_are_due(&pipeline->chunks, &pipeline->profile, time))
        return;
    const struct profile_source *source = &pipeline->source;
    bool has_names = !source->fetch_names || source->fetch_names(source->context);
    if (has_names || !sentry_chunks_postpone(&pipeline->chunks, &pipeline->profile, time))
        end_chunk(pipeline);
}

bool pipeline_admit(struct pipeline *pipeline, int64_t time)
{
    if (pipeline->options.format != FORMAT_SENTRY)
        return true;
    pipeline_pass_time(pipeline, time);
    return sentry_chunks_admit(&pipeline->chunks, time);
}

/* Those of the views that were asked for which have samples. */
static unsigned choose_asked_views(struct pipeline *p, unsigned held)
{
    unsigned asked = p->options.views;
    bool has_only_wall = (held & TIME_VIEWS) == VIEW_BIT(VIEW_WALL) && p->summary.may_miss_running;
    if (asked & VIEW_BIT(VIEW_CPU) && has_only_wall && p->options.is_live) {
        warnings_add(&p->warnings,
                     "%s: no sample is marked as running, so this is wall-clock time; for CPU "
                     "time, publish with AotSymTracing=true",
                     p->options.source_name);
        asked = (asked & ~TIME_VIEWS) | VIEW_BIT(VIEW_WALL);
    }
    if (asked & held && asked & ~held) {
        char missing[VIEW_LIST_SIZE];
        warnings_add(&p->warnings, "%s: the trace has no %s samples", p->options.source_name,
                     view_list(asked & ~held, missing));
    }
    return asked & held;
}

static unsigned choose_default_views(const struct pipeline *p, unsigned held)
{
    /* A few exceptions do not make a profile of a recording whose sampler stayed silent. */
    bool has_allocations =
        held & VIEW_BIT(VIEW_ALLOCATION) && p->summary.allocations != ALLOCATIONS_TICKS;
    if (!(held & TIME_VIEWS) && !has_allocations && !p->summary.omits_time)
        return 0;
    bool cpu_repeats_wall = held & VIEW_BIT(VIEW_WALL) && !p->profile.has_cpu_clock;
    if (p->options.format == FORMAT_SPEEDSCOPE && cpu_repeats_wall)
        return held & ~VIEW_BIT(VIEW_CPU);
    return held;
}

/* A report says these things itself. The other formats have no place for them. */
static void warn_about_bias(struct pipeline *p, unsigned views)
{
    if (is_report(p->options.format) || p->options.format == FORMAT_OF_SOURCE)
        return;
    for (enum view view = 0; view < VIEW_COUNT; view++) {
        if (!(views & VIEW_BIT(view)) || !p->summary.biases[view])
            continue;
        warnings_add(&p->warnings, "%s: %s", p->options.source_name, p->summary.biases[view]);
        if (VIEW_BIT(view) & TIME_VIEWS)
            views &= ~TIME_VIEWS; /* which have the same bias */
    }
}

static void write_report(const struct pipeline *p, unsigned views)
{
    struct report_request request = {
        .profile = &p->profile,
        .summary = &p->summary,
        .source_name = p->options.source_name,
        .views = p->options.views ? views : profile_views(&p->profile),
        .top = p->options.top,
        .lists_events = p->options.lists_events,
    };
    if (p->options.format == FORMAT_REPORT_JSON)
        report_write_json(&request, p->out);
    else
        report_write_text(&request, p->out);
}

static void write_for_viewer(const struct pipeline *p, unsigned views)
{
    static void (*const writers[])(const struct format_request *, struct sink *) = {
        [FORMAT_SPEEDSCOPE] = speedscope_write,
        [FORMAT_FOLDED] = folded_write,
        [FORMAT_PPROF] = pprof_write_gzipped,
        [FORMAT_HTML] = flame_graph_write,
    };
    const char *program = p->profile.program.path;
    char title[256];
    printable_copy(title, sizeof title, path_file_name(program ? program : p->options.source_name));
    writers[p->options.format](&(struct format_request){&p->profile, views, title}, p->out);
}

/* Returns whether there is anything to keep. */
static bool write_output(const struct pipeline *p, unsigned views)
{
    if (p->options.format == FORMAT_SENTRY)
        return p->chunks.count > 0;
    if (p->options.format == FORMAT_OF_SOURCE)
        return views || p->options.is_live;
    if (is_report(p->options.format)) {
        write_report(p, views);
        return true;
    }
    if (views)
        write_for_viewer(p, views);
    return views;
}

struct pipeline_result pipeline_finish(struct pipeline *pipeline)
{
    if (pipeline->options.format == FORMAT_SENTRY)
        end_chunk(pipeline);
    else
        name_profile(pipeline);
    pipeline->profile.lost = pipeline->summary.lost;
    if (pipeline->source.warn)
        pipeline->source.warn(pipeline->source.context);

    unsigned held = profile_views(&pipeline->profile);
    unsigned views = pipeline->options.views ? choose_asked_views(pipeline, held)
                                             : choose_default_views(pipeline, held);
    warn_about_bias(pipeline, views);
    return (struct pipeline_result){views, write_output(pipeline, views)};
}

void pipeline_close(struct pipeline *pipeline)
{
    sentry_chunks_close(&pipeline->chunks);
    profile_deinit(&pipeline->profile);
    warnings_clear(&pipeline->warnings);
}
