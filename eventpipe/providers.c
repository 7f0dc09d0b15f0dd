#include "eventpipe/providers.h"

#include <strings.h>

#include "base/text.h"
#include "eventpipe/format/events.h"

/* CPU timers fire no faster than the kernel's tick, which is often 250 Hz. */
enum { DEFAULT_RATE = 250, SENTRY_RATE = 101 };

/* A runtime heeds only one mention of a provider. */
static void add(struct session_request *session, struct ipc_provider wanted)
{
    vec_each (given, &session->providers) {
        if (text_equal(given->name, wanted.name)) {
            given->keywords |= wanted.keywords;
            given->level = given->level > wanted.level ? given->level : wanted.level;
            given->arguments = *given->arguments ? given->arguments : wanted.arguments;
            return;
        }
    }
    vec_push(&session->providers, wanted);
}

void providers_choose(struct session_request *request, struct pipeline_options *options,
                      double rate, struct arena *arena)
{
    bool is_sentry = options->format == FORMAT_SENTRY;
    if (!options->views)
        options->views = VIEW_BIT(is_sentry ? VIEW_WALL : VIEW_CPU);
    unsigned views = options->views, clocks = views & TIME_VIEWS;
    if (clocks) {
        if (!rate)
            rate = is_sentry ? SENTRY_RATE : DEFAULT_RATE;
        const char *clock = clocks == TIME_VIEWS ? "both" : view_infos[view_first(clocks)].name;
        add(request,
            (struct ipc_provider){SAMPLE_PROVIDER, 0, LEVEL_INFORMATIONAL,
                                  arena_printf(arena, CLOCK_ARGUMENT "=%s;" INTERVAL_ARGUMENT "=%g",
                                               clock, 1000 / rate)});
    }

    /* The loader's events tell a starting NativeAOT program's build id. */
    struct ipc_provider runtime = {RUNTIME_PROVIDER, KEYWORD_LOADER, LEVEL_INFORMATIONAL, ""};
    runtime.keywords |= is_sentry ? 0 : KEYWORD_GC;
    runtime.keywords |= views & VIEW_BIT(VIEW_EXCEPTION) ? KEYWORD_EXCEPTION : 0;
    runtime.keywords |= views & VIEW_BIT(VIEW_CONTENTION) ? KEYWORD_CONTENTION : 0;
    if (views & VIEW_BIT(VIEW_ALLOCATION)) {
        runtime.keywords |= KEYWORD_ALLOCATION_SAMPLING;
        runtime.level = LEVEL_VERBOSE; /* for the ticks of a runtime that takes no samples */
    }
    add(request, runtime);
}

static bool gave_events(const struct nettrace *trace, const char *provider)
{
    vec_each (type, &trace->types)
        if ((*type)->count && strcasecmp((*type)->provider, provider) == 0)
            return true;
    return false;
}

void providers_warn_of_silence(const struct session_request *request,
                               const struct nettrace_source *source)
{
    bool lacks_event_source = source->decoder.session_flags & SESSION_NO_EVENT_SOURCE;
    vec_each (provider, &request->providers) {
        const char *name = provider->name;
        if (!text_equal(name, SAMPLE_PROVIDER) && !text_equal(name, RUNTIME_PROVIDER) &&
            !text_equal(name, "*") && !gave_events(&source->trace, name))
            warnings_add(&source->pipeline->warnings, "%s: the provider %s gave no events%s",
                         source->pipeline->options.source_name, name,
                         lacks_event_source
                             ? ", because the program was published without EventSourceSupport=true"
                             : "");
    }
}
