#include "cli/trace/options.h"

#include <getopt.h>
#include <limits.h>
#include <math.h>

#include "base/text.h"
#include "eventpipe/runtime/events.h"

enum { WRITERS = VERB_COLLECT | VERB_CONVERT, ALL_VERBS = WRITERS | VERB_REPORT };

static const struct format formats[] = {
    {FORMAT_NETTRACE, WRITERS, "nettrace", ".nettrace", true},
    {FORMAT_SPEEDSCOPE, WRITERS, "speedscope", ".speedscope.json", false, speedscope_write},
    {FORMAT_FOLDED, WRITERS, "folded", ".folded", false, folded_write},
    {FORMAT_PPROF, WRITERS, "pprof", ".pb.gz", true, pprof_write_gzipped},
    {FORMAT_SENTRY, WRITERS, "sentry", ".envelope"},
    {FORMAT_HTML, WRITERS, "html", ".html", false, flame_graph_write},
    {FORMAT_REPORT_TEXT, VERB_REPORT, "text"},
    {FORMAT_REPORT_JSON, VERB_REPORT, "json"},
};

enum {
    FORMAT = 256,
    PROGRAM,
    PROFILE,
    PLUMBING,
    DURATION,
    RATE,
    PROVIDER,
    BUFFER,
    TOP,
    EVENTS,
    DSN, /* from here on, Sentry's */
    TRANSACTION,
    RELEASE,
    ENVIRONMENT,
    IN_APP,
    NOT_IN_APP,
    CHUNK,
};

static const struct {
    struct option option;
    unsigned verbs;
} known_options[] = {
    {{"help", no_argument, NULL, 'h'}, ALL_VERBS},
    {{"output", required_argument, NULL, 'o'}, ALL_VERBS},
    {{"format", required_argument, NULL, FORMAT}, ALL_VERBS},
    {{"program", required_argument, NULL, PROGRAM}, ALL_VERBS},
    {{"profile", required_argument, NULL, PROFILE}, ALL_VERBS},
    {{"plumbing", no_argument, NULL, PLUMBING}, ALL_VERBS},
    {{"pid", required_argument, NULL, 'p'}, VERB_COLLECT},
    {{"duration", required_argument, NULL, DURATION}, VERB_COLLECT},
    {{"rate", required_argument, NULL, RATE}, VERB_COLLECT},
    {{"provider", required_argument, NULL, PROVIDER}, VERB_COLLECT},
    {{"buffer", required_argument, NULL, BUFFER}, VERB_COLLECT},
    {{"top", required_argument, NULL, TOP}, VERB_REPORT},
    {{"events", no_argument, NULL, EVENTS}, VERB_REPORT},
    {{"dsn", required_argument, NULL, DSN}, WRITERS},
    {{"transaction", required_argument, NULL, TRANSACTION}, WRITERS},
    {{"release", required_argument, NULL, RELEASE}, WRITERS},
    {{"environment", required_argument, NULL, ENVIRONMENT}, WRITERS},
    {{"in-app", required_argument, NULL, IN_APP}, WRITERS},
    {{"not-in-app", required_argument, NULL, NOT_IN_APP}, WRITERS},
    {{"chunk", required_argument, NULL, CHUNK}, WRITERS},
};

/* Each reader of a value returns NULL, or what the value must be. */

static const char *read_format(struct trace_options *o, const char *name)
{
    for (o->format = formats; o->format < formats + COUNT_OF(formats); o->format++)
        if (o->format->verbs & o->verb && text_equal(o->format->name, name))
            return NULL;
    return o->verb == VERB_REPORT ? "text or json"
                                  : "nettrace, speedscope, folded, pprof, sentry or html";
}

static const char *read_views(struct trace_options *o, const char *list)
{
    char *rest = arena_strdup(&o->arena, list);
    for (const char *name; (name = strsep(&rest, ","));) {
        enum view view = 0;
        name += strspn(name, " ");
        while (view < VIEW_COUNT && !text_equal(view_infos[view].name, name))
            view++;
        if (view == VIEW_COUNT)
            return "cpu, wall, alloc, exceptions or contention, or several with commas";
        o->views |= VIEW_BIT(view);
    }
    return NULL;
}

/* NaN unless it lies in the range. */
static double number_in(const char *text, double least, double most)
{
    char *end;
    double value = strtod(text, &end);
    return !*end && value >= least && value <= most ? value : NAN;
}

/* Zero unless it lies between 1 and `most`. */
static int count_up_to(const char *text, int most)
{
    double value = number_in(text, 1, most);
    return value == floor(value) ? (int)value : 0;
}

static const char *read_provider(struct trace_options *o, const char *text)
{
    char *rest = arena_strdup(&o->arena, text), *end = "";
    struct provider provider = {strsep(&rest, ":"), UINT64_MAX, LEVEL_VERBOSE};
    const char *keywords = strsep(&rest, ":"), *level = strsep(&rest, ":");
    provider.arguments = rest ? rest : "";
    if (keywords && *keywords)
        provider.keywords = strtoull(keywords, &end, 16);
    if (level && *level)
        provider.level = level[1] ? UINT32_MAX : (uint32_t)(*level - '0');
    if (!*provider.name || strchr(provider.name, ',') || *end || provider.level > LEVEL_VERBOSE)
        return "one NAME[:KEYWORDS[:LEVEL[:KEY=VALUE;...]]], with keywords in hex and a level up "
               "to 5";
    vec_push(&o->session.providers, provider);
    return NULL;
}

static const char *read_value(struct trace_options *o, int option, const char *value)
{
    switch (option) {
    case 'o':
        o->output = value;
        break;
    case FORMAT:
        return read_format(o, value);
    case PROGRAM:
        o->program = value;
        break;
    case PROFILE:
        return read_views(o, value);
    case 'p':
        o->pid = count_up_to(value, INT_MAX);
        return o->pid ? NULL : "a process id";
    case DURATION:
        o->seconds = number_in(value, 0.001, 1e9);
        return isnan(o->seconds) ? "a number of seconds, such as 30 or 0.5" : NULL;
    case RATE:
        o->rate = number_in(value, 0.1, 10000);
        return isnan(o->rate) ? "a number of samples a second, from 0.1 to 10000" : NULL;
    case PROVIDER:
        return read_provider(o, value);
    case BUFFER:
        o->session.buffer_megabytes = (uint32_t)count_up_to(value, 4096);
        return o->session.buffer_megabytes ? NULL : "a number of megabytes, from 1 to 4096";
    case TOP:
        o->top = (size_t)count_up_to(value, INT_MAX);
        return o->top ? NULL : "a number of rows";
    case DSN:
        o->dsn = value;
        break;
    case TRANSACTION:
        o->sentry.transaction = value;
        break;
    case RELEASE:
        o->sentry.release = value;
        break;
    case ENVIRONMENT:
        o->sentry.environment = value;
        break;
    case IN_APP:
        vec_push(&o->in_app, value);
        break;
    case NOT_IN_APP:
        vec_push(&o->not_in_app, value);
        break;
    default:
        o->chunk_seconds = number_in(value, 0.1, SENTRY_CHUNK_SECONDS);
        return isnan(o->chunk_seconds) ? "a number of seconds, from 0.1 to 60" : NULL;
    }
    return NULL;
}

static const struct format *implied_format(const struct trace_options *o)
{
    if (o->verb == VERB_REPORT)
        return &formats[FORMAT_REPORT_TEXT];
    if (o->dsn)
        return &formats[FORMAT_SENTRY];
    for (const struct format *format = formats; o->output && format->suffix; format++)
        if (text_ends_with(o->output, format->suffix))
            return format;
    return o->verb == VERB_COLLECT && !o->output ? &formats[FORMAT_NETTRACE] : NULL;
}

/* Returns NULL, or the mistake. */
static const char *complete(struct trace_options *o, char **operands, bool has_sentry_option)
{
    if (o->verb == VERB_COLLECT && !o->pid == !operands[0])
        return "give either -p PID or -- COMMAND";
    if (o->verb != VERB_COLLECT && (!operands[0] || operands[1]))
        return "give one trace";
    o->command = o->verb == VERB_COLLECT && operands[0] ? operands : NULL;
    o->input = operands[0];

    o->format = o->format ? o->format : implied_format(o);
    if (!o->format)
        return "give --format";
    if (has_sentry_option && o->format->id != FORMAT_SENTRY)
        return "Sentry's options need --format sentry";
    bool has_several_views = o->views & (o->views - 1);
    if (o->format->id == FORMAT_SENTRY && (o->views & ~TIME_VIEWS || has_several_views))
        return "Sentry takes either --profile cpu or --profile wall";
    if (o->format->id == FORMAT_FOLDED && has_several_views)
        return "the folded format holds one profile";
    if (!o->output && !o->dsn)
        o->output =
            o->verb == VERB_COLLECT ? arena_printf(&o->arena, "trace%s", o->format->suffix) : "-";

    vec_push(&o->in_app, NULL);
    vec_push(&o->not_in_app, NULL);
    o->sentry.in_app_include = o->in_app.items;
    o->sentry.in_app_exclude = o->not_in_app.items;
    return NULL;
}

int trace_options_read(struct trace_options *options, const struct command *command, enum verb verb,
                       int argc, char **argv)
{
    struct option accepted[COUNT_OF(known_options) + 1] = {0};
    for (size_t i = 0, count = 0; i < COUNT_OF(known_options); i++)
        if (known_options[i].verbs & verb)
            accepted[count++] = known_options[i].option;
    *options = (struct trace_options){
        verb,
        .session.buffer_megabytes = 64,
        .top = 10,
        .chunk_seconds = SENTRY_CHUNK_SECONDS,
        .sentry = {.release = getenv("SENTRY_RELEASE"),
                   .environment = getenv("SENTRY_ENVIRONMENT")},
    };

    bool has_sentry_option = false;
    const char *letters = verb == VERB_COLLECT ? "+:ho:p:" : ":ho:"; /* + stops at the command */
    for (int option; (option = getopt_long(argc, argv, letters, accepted, NULL)) != -1;) {
        if (option == 'h')
            return command_help(command);
        if (option == '?' || option == ':')
            return command_bad_option(command, option, argv);
        options->shows_plumbing |= option == PLUMBING;
        options->lists_events |= option == EVENTS;
        has_sentry_option |= option >= DSN;
        const struct option *known = accepted;
        while (known->val != option)
            known++;
        const char *needed = !known->has_arg ? NULL
                             : *optarg       ? read_value(options, option, optarg)
                                             : "a value";
        if (needed)
            return command_misused(command, "--%s needs %s", known->name, needed);
    }
    const char *mistake = complete(options, argv + optind, has_sentry_option);
    return mistake ? command_misused(command, "%s", mistake) : -1;
}

void trace_options_deinit(struct trace_options *options)
{
    vec_deinit(&options->session.providers);
    vec_deinit(&options->in_app);
    vec_deinit(&options->not_in_app);
    arena_deinit(&options->arena);
}
