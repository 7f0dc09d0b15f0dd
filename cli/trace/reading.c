#include "cli/trace/reading.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/printable.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "cli/trace/chunks.h"
#include "cli/trace/report.h"

/* This many are enough to tell what kind of trace it is. */
enum { LISTED_EVENT_LIMIT = 20 };

static enum format_id format_of(const struct reading *r)
{
    return r->options->format->id;
}

bool reading_open(struct reading *reading, const struct trace_options *options, const char *name,
                  struct error *err)
{
    enum format_id format = options->format->id;
    *reading = (struct reading){options, name};
    reading->profile.keeps_order = format == FORMAT_SPEEDSCOPE;
    reading->profile.shows_plumbing = options->shows_plumbing;
    reading->decoder = (struct decoder){&reading->trace, &reading->names, &reading->profile,
                                        .keeps_labels = format == FORMAT_PPROF};
    reading->annotator = (struct annotator){&reading->decoder, &reading->output.sink};
    return output_open(&reading->output, options, err) &&
           (format != FORMAT_SENTRY || chunks_open(reading, err));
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
static const char *find_where_it_ran(struct reading *r)
{
    const char *root = r->root ? r->root : "";
    char *path = arena_printf(&r->names.arena, "%s%s", root, r->names.program.path);
    size_t shortest = (size_t)(path_file_name(path) - path) + 1;
    for (size_t length = strlen(path); access(path, R_OK) != 0; path[--length] = 0)
        if (r->names.is_from_agent || length <= shortest || errno == ENAMETOOLONG)
            return NULL;
    r->names.program.path = path + strlen(root);
    return path;
}

bool reading_find_symbols(struct reading *reading, struct error *err)
{
    const struct profile_program *program = &reading->names.program;
    if (reading->has_looked_for_symbols || !program->build_id_size)
        return true;
    reading->has_looked_for_symbols = true;
    struct symbol_search search = {
        reading->options->program, {program->build_id, program->build_id_size}, reading->root};
    const char *path = find_where_it_ran(reading);
    search.program = search.program ? search.program : path;

    if (symbol_file_open(&reading->symbols, &search, &reading->symbols_error)) {
        reading->names.table = &reading->symbols.names;
        place_program(&reading->names, &reading->symbols.file);
        return true;
    }
    *err = reading->symbols_error;
    return !reading->options->program;
}

static bool take_block(struct reading *r, struct error *err)
{
    for (struct trace_event event; nettrace_next_event(&r->trace, &event);) {
        if (format_of(r) == FORMAT_SENTRY && !chunks_admit(r, &event))
            continue;
        decoder_take(&r->decoder, &event);
        if (!reading_find_symbols(r, err))
            return false;
        if (format_of(r) == FORMAT_NETTRACE)
            annotator_take_event(&r->annotator, &event);
    }
    if (format_of(r) == FORMAT_NETTRACE) {
        annotator_take_block(&r->annotator);
        if (profile_memory(&r->profile) > 1 << 20) /* only the counts matter */
            decoder_restart(&r->decoder);
    }
    return output_check(&r->output, err);
}

bool reading_run(struct reading *reading, struct byte_source source, struct error *err)
{
    if (!nettrace_open(&reading->trace, source, err))
        return fail_in(err, reading->name);
    while (reading->trace.block.kind != BLOCK_END) {
        if (!take_block(reading, err))
            return false;
        if (!nettrace_next_block(&reading->trace, err))
            return fail_in(err, reading->name);
    }
    return true;
}

uint64_t reading_lost(const struct reading *reading)
{
    return reading->trace.lost + reading->decoder.lost_samples;
}

const char *reading_bias(const struct reading *reading, enum view view)
{
    const struct decoder *decoder = &reading->decoder;
    if (view == VIEW_ALLOCATION && decoder->allocations_are_ticks)
        return "each tick goes to whichever object came last, so a type or stack can be far off";
    if (view == VIEW_ALLOCATION && !decoder_allocations_are_random(decoder))
        return "on .NET 8 and 9 only the total and objects of 8 KB or more are unbiased; in a "
               "loop that repeats, a smaller type or its stack can be far off";
    if (VIEW_BIT(view) & TIME_VIEWS && reading->names.is_native_aot &&
        !reading->names.is_from_agent)
        return "the stock sampler stops a thread only at safe points, so a method's time can go "
               "to its caller; publish with AotSymTracing=true for true stacks";
    return NULL;
}

void reading_name_profile(struct reading *reading)
{
    struct profile *profile = &reading->profile;
    struct namer namer = trace_names_namer(&reading->names);
    decoder_finish(&reading->decoder);
    if (profile->lost || !profile_name(profile, &namer))
        memory_exhausted();
    rowset_each (const struct profile_location, location, &profile->locations) {
        reading->code_count += location->place.space != SPACE_TEXT;
        reading->unnamed_count += !profile_function_at(profile, location_row)->traits.is_named;
    }
}

static void warn_about_names(const struct reading *r)
{
    if (r->options->program && !r->has_looked_for_symbols)
        terminal_line(stderr, "aotsym: %s: tells no build id, so %s was not used", r->name,
                      r->options->program);
    else if (r->symbols_error.kind && r->names.is_from_agent)
        terminal_line(
            stderr, "aotsym: no source lines: %s; give the program that was traced with --program",
            r->symbols_error.text);
    else if (r->symbols_error.kind && r->unnamed_count)
        terminal_line(stderr,
                      "aotsym: no names: %s; give the program that was traced with --program",
                      r->symbols_error.text);
    else if (r->unnamed_count > r->code_count / 2 && format_of(r) != FORMAT_NETTRACE)
        terminal_line(stderr,
                      "aotsym: %s: %" PRIu64 " of %" PRIu64 " addresses have no name; a stock "
                      "runtime names them only at the end of a whole trace",
                      r->name, r->unnamed_count, r->code_count);
}

static void warn(const struct reading *r)
{
    if (r->trace.blocks.is_cut_off)
        terminal_line(stderr, "aotsym: %s: the trace is cut off; read its first %" PRIu64 " bytes",
                      r->name, r->trace.block.stream_off);
    else if (decoder_is_cut_off(&r->decoder))
        terminal_line(stderr,
                      "aotsym: %s: the trace was cut off while it was recorded, so its last events "
                      "are missing",
                      r->name);
    if (r->decoder.session_flags & SESSION_NO_SIGNALS)
        terminal_line(stderr,
                      "aotsym: %s: the process could not be sampled, because its user was at the "
                      "limit of pending signals (ulimit -i)",
                      r->name);
    if (reading_lost(r))
        terminal_line(stderr, "aotsym: %s: %" PRIu64 " events were lost while it was recorded",
                      r->name, reading_lost(r));
    warn_about_names(r);
}

static const char *list_views(struct buffer *out, unsigned views)
{
    for (enum view view = 0; view < VIEW_COUNT; view++)
        if (views & VIEW_BIT(view))
            buffer_printf(out, "%s%s", out->size ? "," : "", view_infos[view].name);
    return buffer_cstring(out);
}

/* Says why there is nothing to show, and what the trace has instead. */
static void explain_emptiness(const struct reading *r)
{
    unsigned asked = r->options->views, held = profile_views(&r->profile);
    struct buffer wanted = {0}, others = {0};
    terminal_line(stderr, "aotsym: %s: the trace has no %s%ssamples", r->name,
                  list_views(&wanted, asked), asked ? " " : "");
    if (held && r->options->verb != VERB_COLLECT)
        terminal_line(stderr, "It can give --profile %s.", list_views(&others, held));
    bool is_coreclr = r->names.modules.count && !r->names.is_native_aot;
    if ((!asked || asked & TIME_VIEWS) && !(held & TIME_VIEWS) && !r->names.is_native_aot &&
        !is_coreclr && !decoder_is_cut_off(&r->decoder)) /* else it may be of any runtime */
        terminal_line(stderr, "NativeAOT 8 and 9 cannot be sampled unless they are published with "
                              "AotSymTracing=true.");
    report_print_events(&r->trace, LISTED_EVENT_LIMIT, stderr);
    buffer_deinit(&wanted);
    buffer_deinit(&others);
}

/* The views to show, or none. */
static unsigned choose_views(const struct reading *r)
{
    unsigned asked = r->options->views, held = profile_views(&r->profile);
    bool has_only_wall = (held & TIME_VIEWS) == VIEW_BIT(VIEW_WALL) && !r->names.is_from_agent;
    if (asked & VIEW_BIT(VIEW_CPU) && has_only_wall && r->options->verb == VERB_COLLECT) {
        terminal_line(stderr,
                      "aotsym: %s: no sample is marked as running, so this is wall-clock "
                      "time; for CPU time, publish with AotSymTracing=true",
                      r->name);
        asked = (asked & ~TIME_VIEWS) | VIEW_BIT(VIEW_WALL);
    }
    if (asked & held && asked & ~held) {
        struct buffer missing = {0};
        terminal_line(stderr, "aotsym: %s: the trace has no %s samples", r->name,
                      list_views(&missing, asked & ~held));
        buffer_deinit(&missing);
    }
    if (asked)
        return asked & held;

    /* A few exceptions do not make a profile of a trace whose sampler stayed silent. */
    bool was_not_to_sample =
        r->names.is_from_agent && !r->decoder.has_cpu_clock && !r->decoder.has_wall_clock;
    bool has_allocations = held & VIEW_BIT(VIEW_ALLOCATION) && !r->decoder.allocations_are_ticks;
    if (!(held & TIME_VIEWS) && !has_allocations && !was_not_to_sample)
        return 0;
    bool repeats_wall = held & VIEW_BIT(VIEW_WALL) && !r->decoder.has_cpu_clock;
    return format_of(r) == FORMAT_SPEEDSCOPE && repeats_wall ? held & ~VIEW_BIT(VIEW_CPU) : held;
}

/* A report says these things itself. The other formats have no place for them. */
static void warn_about_bias(const struct reading *r, unsigned views)
{
    if (r->options->format->verbs & VERB_REPORT || format_of(r) == FORMAT_NETTRACE)
        return;
    for (enum view view = 0; view < VIEW_COUNT; view++) {
        const char *bias = views & VIEW_BIT(view) ? reading_bias(r, view) : NULL;
        if (bias)
            terminal_line(stderr, "aotsym: %s: %s", r->name, bias);
        if (bias && VIEW_BIT(view) & TIME_VIEWS)
            views &= ~TIME_VIEWS; /* which have the same */
    }
}

/* Returns whether there is anything to keep. */
static bool write_output(struct reading *r, unsigned views)
{
    const struct format *format = r->options->format;
    if (format->verbs & VERB_REPORT) {
        unsigned shown = r->options->views ? views : profile_views(&r->profile);
        (format->id == FORMAT_REPORT_JSON ? report_write_json : report_write_text)(r, shown);
        return true;
    }
    if (format->id == FORMAT_NETTRACE) {
        annotator_finish(&r->annotator);
        return views || r->options->verb == VERB_COLLECT; /* which cannot be done again */
    }
    char title[256];
    printable_copy(title, sizeof title,
                   path_file_name(r->names.program.path ? r->names.program.path : r->name));
    if (views)
        format->write(&(struct format_request){&r->profile, views, title}, &r->output.sink);
    return views;
}

int reading_finish(struct reading *reading)
{
    struct error err;
    bool is_sentry = format_of(reading) == FORMAT_SENTRY;
    if (is_sentry)
        chunks_end_one(reading);
    else
        reading_name_profile(reading);
    reading->profile.lost = reading_lost(reading);
    warn(reading);

    unsigned views = choose_views(reading);
    warn_about_bias(reading, views);
    bool keeps_output = is_sentry ? reading->chunk_count > 0 : write_output(reading, views);
    if (keeps_output && !output_commit(&reading->output, &err))
        return command_fail(&err);
    if (keeps_output && reading->options->verb == VERB_COLLECT && reading->output.file.path)
        terminal_line(stderr, "aotsym: wrote %s", reading->output.name);
    if (views)
        return is_sentry ? chunks_finish(reading) : EXIT_DONE;
    explain_emptiness(reading);
    return EXIT_FINDINGS;
}

void reading_close(struct reading *reading)
{
    sentry_sender_close(reading->sender);
    output_close(&reading->output);
    annotator_deinit(&reading->annotator);
    decoder_deinit(&reading->decoder);
    profile_deinit(&reading->profile);
    trace_names_deinit(&reading->names);
    nettrace_close(&reading->trace);
    symbol_file_close(&reading->symbols);
}
