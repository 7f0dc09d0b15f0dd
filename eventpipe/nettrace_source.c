#include "eventpipe/nettrace_source.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/text.h"

/* While a trace is copied only the counts of its samples matter, so the profile is kept small. */
enum { COPYING_MEMORY_LIMIT = 1 << 20 };

static bool is_copying(const struct nettrace_source *s)
{
    return s->pipeline->options.format == FORMAT_OF_SOURCE;
}

bool nettrace_source_needs_names_first(const struct nettrace_source *source)
{
    return is_copying(source) || source->pipeline->options.format == FORMAT_SENTRY;
}

/* A stock runtime tells only where its image begins. */
static void place_program(struct trace_names *names, const struct elf_file *file)
{
    if (names->program.end)
        return;
    if (file->header.e_type == ET_EXEC)
        names->bias = 0;
    vec_each (section, &file->sections) {
        uint64_t end = names->bias + section->header.sh_addr + section->header.sh_size;
        if (section->header.sh_flags & SHF_ALLOC && end > names->program.end)
            names->program.end = end;
    }
}

/* NULL if it is not there. Stock .NET 10 does not terminate the path, so a few stray characters may
 * follow it; the build id decides whether a shorter one is right. */
static const char *find_where_it_ran(struct nettrace_source *s)
{
    const char *root = s->root ? s->root : "";
    char *path = arena_printf(&s->names.arena, "%s%s", root, s->names.program.path);
    size_t shortest = (size_t)(path_file_name(path) - path) + 1;
    for (size_t length = strlen(path); access(path, R_OK) != 0; path[--length] = 0)
        if (s->names.is_from_agent || length <= shortest || errno == ENAMETOOLONG)
            return NULL;
    s->names.program.path = path + strlen(root);
    return path;
}

bool nettrace_source_find_symbols(struct nettrace_source *source, struct error *err)
{
    const struct profile_program *program = &source->names.program;
    if (source->has_looked_for_symbols || !program->build_id_size)
        return true;
    source->has_looked_for_symbols = true;
    struct symbol_search search = {
        source->program, {program->build_id, program->build_id_size}, source->root};
    const char *path = find_where_it_ran(source);
    search.program = search.program ? search.program : path;

    if (symbol_file_open(&source->symbols, &search, &source->symbols_error)) {
        source->names.table = &source->symbols.names;
        place_program(&source->names, &source->symbols.file);
        return true;
    }
    *err = source->symbols_error;
    return !source->program;
}

static bool is_admitted(struct nettrace_source *s, const struct trace_event *event)
{
    if (!s->pipeline->profile.timeline_views)
        return true;
    enum trace_event_kind kind = trace_event_kind(event);
    bool is_sample = kind == TRACE_SAMPLE || kind == TRACE_PERF_SAMPLE;
    return !is_sample || pipeline_admit(s->pipeline, event->time);
}

static bool take_block(struct nettrace_source *s, struct error *err)
{
    for (struct trace_event event; nettrace_next_event(&s->trace, &event);) {
        if (!is_admitted(s, &event))
            continue;
        decoder_take(&s->decoder, &event);
        if (!nettrace_source_find_symbols(s, err))
            return false;
        if (is_copying(s))
            annotator_take_event(&s->annotator, &event);
    }
    if (!is_copying(s))
        return true;
    annotator_take_block(&s->annotator);
    if (profile_memory(&s->pipeline->profile) > COPYING_MEMORY_LIMIT) {
        profile_clear(&s->pipeline->profile);
        decoder_restart(&s->decoder);
    }
    return true;
}

bool nettrace_source_read(struct nettrace_source *source, struct byte_source stream,
                          struct error *err)
{
    bool ok = source->has_begun ? nettrace_next_block(&source->trace, err)
                                : nettrace_open(&source->trace, stream, err);
    if (!ok)
        return fail_in(err, source->pipeline->options.source_name);
    source->has_begun = true;
    source->annotator.out = source->pipeline->out;
    if (source->trace.block.kind != BLOCK_END)
        return take_block(source, err);
    if (is_copying(source))
        annotator_finish(&source->annotator);
    source->has_ended = true;
    return true;
}

bool nettrace_source_may_lack_sampler(const struct nettrace_source *source)
{
    /* CoreCLR lists its modules at the end, and every other runtime with a sampler tells that it
     * is NativeAOT. A trace that was cut off may be of any. */
    return !source->names.is_native_aot && !source->names.modules.count &&
           !decoder_is_cut_off(&source->decoder);
}

static void judge_sampling(const struct nettrace_source *s, struct profile_summary *summary)
{
    const struct profile *profile = &s->pipeline->profile;
    bool is_stock = !s->names.is_from_agent;
    summary->omits_time = !is_stock && !profile->has_cpu_clock && !profile->has_wall_clock;
    summary->may_miss_running = is_stock;
    if (is_stock && s->names.is_native_aot) {
        summary->biases[VIEW_CPU] = summary->biases[VIEW_WALL] =
            "the stock sampler stops a thread only at safe points, so a method's time can go to "
            "its caller; publish with AotSymTracing=true for true stacks";
    }
    if (s->decoder.allocations_are_ticks) {
        summary->allocations = ALLOCATIONS_TICKS;
        summary->biases[VIEW_ALLOCATION] =
            "each tick goes to whichever object came last, so a type or stack can be far off";
    } else if (s->decoder.session_flags & SESSION_BIASED_ALLOCATIONS) {
        summary->allocations = ALLOCATIONS_BIASED;
        summary->biases[VIEW_ALLOCATION] =
            "on .NET 8 and 9 only the total and objects of 8 KB or more are unbiased; in a loop "
            "that repeats, a smaller type or its stack can be far off";
    }
}

static void tally_events(struct nettrace_source *s)
{
    s->tallies.count = 0;
    vec_each (item, &s->trace.types) {
        const struct event_type *type = *item;
        if (type->count)
            vec_push(&s->tallies, (struct event_tally){type->provider, event_type_name(type),
                                                       type->id, type->count});
    }
}

static struct namer settle(void *context, struct profile_summary *summary)
{
    struct nettrace_source *s = context;
    decoder_finish(&s->decoder);
    tally_events(s);
    *summary = (struct profile_summary){
        .process_id = s->trace.header.process_id,
        .os_name = s->names.os_name,
        .architecture = s->names.architecture,
        .lost = s->trace.lost + s->decoder.lost_samples,
        .is_cut_off = decoder_is_cut_off(&s->decoder),
        .gc = s->decoder.gc,
        .events = {s->tallies.items, s->tallies.count},
    };
    judge_sampling(s, summary);
    return trace_names_namer(&s->names);
}

static void restart(void *context)
{
    struct nettrace_source *s = context;
    decoder_restart(&s->decoder);
}

/* A session that is ending gives no names on request, and all of them after its last sample. */
static bool fetch_names(void *context)
{
    struct nettrace_source *s = context;
    return !s->ask_for_names || s->names.is_native_aot || s->ask_for_names(s->context);
}

static void warn_about_names(const struct nettrace_source *s)
{
    struct pipeline *p = s->pipeline;
    if (s->program && !s->has_looked_for_symbols)
        warnings_add(&p->warnings, "%s: tells no build id, so %s was not used",
                     p->options.source_name, s->program);
    else if (s->symbols_error.kind && s->names.is_from_agent)
        warnings_add(&p->warnings,
                     "no source lines: %s; give the program that was traced with --program",
                     s->symbols_error.text);
    else if (s->symbols_error.kind && p->unnamed_count)
        warnings_add(&p->warnings, "no names: %s; give the program that was traced with --program",
                     s->symbols_error.text);
    else if (p->unnamed_count > p->code_count / 2 && !is_copying(s))
        warnings_add(&p->warnings,
                     "%s: %" PRIu64 " of %" PRIu64 " addresses have no name; a stock runtime names "
                     "them only at the end of a whole trace",
                     p->options.source_name, p->unnamed_count, p->code_count);
}

static void warn(void *context)
{
    const struct nettrace_source *s = context;
    warning_list *warnings = &s->pipeline->warnings;
    const char *name = s->pipeline->options.source_name;
    uint64_t lost = s->pipeline->summary.lost;
    if (s->trace.blocks.is_cut_off)
        warnings_add(warnings, "%s: the trace is cut off; read its first %" PRIu64 " bytes", name,
                     s->trace.block.stream_off);
    else if (decoder_is_cut_off(&s->decoder))
        warnings_add(warnings,
                     "%s: the trace was cut off while it was recorded, so its last events are "
                     "missing",
                     name);
    if (s->decoder.session_flags & SESSION_NO_SIGNALS)
        warnings_add(warnings,
                     "%s: the process could not be sampled, because its user was at the limit of "
                     "pending signals (ulimit -i)",
                     name);
    if (lost)
        warnings_add(warnings, "%s: %" PRIu64 " events were lost while it was recorded", name,
                     lost);
    warn_about_names(s);
}

struct profile_source nettrace_source_init(struct nettrace_source *source,
                                           struct pipeline *pipeline, const char *program)
{
    *source = (struct nettrace_source){pipeline, program};
    source->decoder = (struct decoder){&source->trace, &source->names, &pipeline->profile};
    source->annotator = (struct annotator){&source->decoder};
    return (struct profile_source){source, settle, restart, fetch_names, warn};
}

void nettrace_source_close(struct nettrace_source *source)
{
    vec_deinit(&source->tallies);
    annotator_deinit(&source->annotator);
    decoder_deinit(&source->decoder);
    trace_names_deinit(&source->names);
    nettrace_close(&source->trace);
    symbol_file_close(&source->symbols);
}
