#include "cli/trace/options.h"

#include "base/text.h"
#include "cli/shared_options.h"
#include "eventpipe/format/events.h"

static const struct format formats[] = {
    {"nettrace", ".nettrace", FORMAT_OF_SOURCE, true},
    {"speedscope", ".speedscope.json", FORMAT_SPEEDSCOPE},
    {"folded", ".folded", FORMAT_FOLDED},
    {"pprof", ".pb.gz", FORMAT_PPROF, true},
    {"sentry", ".envelope", FORMAT_SENTRY},
    {"html", ".html", FORMAT_HTML},
    {"text", NULL, FORMAT_REPORT_TEXT},
    {"json", NULL, FORMAT_REPORT_JSON},
};

static const struct option_spec output_option = {"output", "FILE",
                                                 "where to write; `-` is standard output", 'o'};
static const struct option_spec format_option = {
    "format", "FORMAT",
    "by default as the output ends: `.nettrace`, `.speedscope.json`, `.folded`, `.pb.gz`, "
    "`.envelope` or `.html`",
    .choices = CHOICES_OF(formats, FORMAT_REPORT_TEXT, name)};
static const struct option_spec profile_option = {
    "profile", "NAME", "one or several", .choices = CHOICES_OF(view_infos, VIEW_COUNT, name),
    .is_list = true};
static const struct option_spec program_option = {
    "program", "PROGRAM",
    "the traced binary or its `.dbg`, for names and lines; by default it is looked for where it "
    "ran, and by build id"};

static const struct option_spec duration_option = {
    "duration", "SECONDS", "how long to record",
    .number = {"a number of seconds above zero", 0.001, INT32_MAX, true}};
static const struct option_spec rate_option = {
    "rate", "HZ", "samples a second for each thread; by default 250, and for Sentry 101",
    .number = {"a number of samples a second", 0.1, 10000, true}};
static const struct option_spec provider_option = {
    "provider", "SPEC",
    "more events, as `NAME[:KEYWORDS[:LEVEL[:KEY=VALUE;...]]]` with the keywords in hex",
    .may_repeat = true};
static const struct option_spec buffer_option = {
    "buffer", "MB", "what the process may hold back before it drops events; by default 64",
    .number = {"a number of megabytes", 1, 4096}};

static const struct option_spec top_option = {"top", "N", "rows in each list; by default 10",
                                              .number = {"a number above zero", 1, INT32_MAX},
                                              .takes_all = true};
static const struct option_spec events_option = {"events", NULL, "also count each type of event"};

static const struct option_spec dsn_option = {"dsn", "DSN", "Sentry: send each chunk there"};
static const struct option_spec chunk_option = {
    "chunk", "SECONDS", "Sentry: the length of a chunk, at most and by default 60",
    .number = {"a number of seconds", 0.1, SENTRY_CHUNK_SECONDS, true}};
static const struct option_spec transaction_option = {
    "transaction", "NAME",
    "Sentry: make one transaction with a version 1 profile, of at most 30 seconds"};
static const struct option_spec release_option = {"release", "NAME",
                                                  "Sentry: by default `$SENTRY_RELEASE`"};
static const struct option_spec environment_option = {"environment", "NAME",
                                                      "Sentry: by default `$SENTRY_ENVIRONMENT`"};
static const struct option_spec in_app_option = {
    "in-app", "PREFIX", "Sentry: methods or assemblies that are the app's", .may_repeat = true};
static const struct option_spec not_in_app_option = {
    "not-in-app", "PREFIX", "Sentry: those that are not", .may_repeat = true};

#define SENTRY_OPTIONS                                                                             \
    &dsn_option, &chunk_option, &transaction_option, &release_option, &environment_option,         \
        &in_app_option, &not_in_app_option
#define WRITER_OPTIONS                                                                             \
    &output_option, &format_option, &profile_option, &program_option, &plumbing_option,            \
        SENTRY_OPTIONS

const struct option_spec *const trace_collect_options[] = {
    &pid_option,    &duration_option, &rate_option, &provider_option,
    &buffer_option, WRITER_OPTIONS,   NULL};
const struct option_spec *const trace_convert_options[] = {WRITER_OPTIONS, NULL};
const struct option_spec *const trace_report_options[] = {
    &top_option,     &events_option,  &output_option,   &text_or_json_option,
    &profile_option, &program_option, &plumbing_option, NULL};

static bool read_provider(struct trace_options *o, const char *text)
{
    char *rest = arena_strdup(&o->arena, text), *end = "";
    struct ipc_provider provider = {strsep(&rest, ":"), UINT64_MAX, LEVEL_VERBOSE};
    const char *keywords = strsep(&rest, ":"), *level = strsep(&rest, ":");
    provider.arguments = rest ? rest : "";
    if (keywords && *keywords)
        provider.keywords = strtoull(keywords, &end, 16);
    if (level && *level)
        provider.level = level[1] ? UINT32_MAX : (uint32_t)(*level - '0');
    vec_push(&o->session.providers, provider);
    return *provider.name && !strchr(provider.name, ',') && !*end &&
           provider.level <= LEVEL_VERBOSE;
}

/* Those that may come more than once. Returns NULL, or the mistake. */
static const char *read_lists(struct trace_options *o, const struct arguments *arguments)
{
    vec_each (argument, &arguments->options) {
        if (argument->option == &profile_option)
            o->pipeline.views |= VIEW_BIT(argument->choice);
        else if (argument->option == &in_app_option)
            vec_push(&o->in_app, argument->text);
        else if (argument->option == &not_in_app_option)
            vec_push(&o->not_in_app, argument->text);
        else if (argument->option == &provider_option && !read_provider(o, argument->text))
            return "--provider needs one NAME[:KEYWORDS[:LEVEL[:KEY=VALUE;...]]], with keywords in "
                   "hex and a level up to 5";
    }
    vec_push(&o->in_app, NULL);
    vec_push(&o->not_in_app, NULL);
    o->pipeline.sentry.in_app_include = o->in_app.items;
    o->pipeline.sentry.in_app_exclude = o->not_in_app.items;
    return NULL;
}

static const struct format *choose_format(const struct trace_options *o,
                                          const struct arguments *arguments)
{
    if (o->verb == VERB_REPORT)
        return &formats[arguments_want_json(arguments) ? FORMAT_REPORT_JSON : FORMAT_REPORT_TEXT];
    if (arguments_have(arguments, &format_option))
        return &formats[arguments_choice(arguments, &format_option)];
    if (o->pipeline.dsn)
        return &formats[FORMAT_SENTRY];
    for (const struct format *format = formats; o->output && format->suffix; format++)
        if (text_ends_with(o->output, format->suffix))
            return format;
    return o->verb == VERB_COLLECT && !o->output ? &formats[FORMAT_OF_SOURCE] : NULL;
}

static const char *source_name(struct trace_options *o)
{
    if (!o->input)
        return arena_printf(&o->arena, "process %d", o->pid);
    return !o->command && text_equal(o->input, "-") ? "standard input" : o->input;
}

/* Returns NULL, or the mistake. */
static const char *complete(struct trace_options *o, const struct arguments *arguments)
{
    char **operands = arguments->operands;
    if (o->verb == VERB_COLLECT && !o->pid == !operands[0])
        return "give either -p PID or -- COMMAND";
    o->command = o->verb == VERB_COLLECT && operands[0] ? operands : NULL;
    o->input = operands[0];
    o->pipeline.source_name = source_name(o);

    o->format = choose_format(o, arguments);
    if (!o->format)
        return "give --format";
    o->pipeline.format = o->format->id;
    for (const struct option_spec *const *option = OPTIONS(SENTRY_OPTIONS); *option; option++)
        if (arguments_have(arguments, *option) && o->format->id != FORMAT_SENTRY)
            return "Sentry's options need --format sentry";
    bool has_several_views = o->pipeline.views & (o->pipeline.views - 1);
    if (o->format->id == FORMAT_SENTRY && (o->pipeline.views & ~TIME_VIEWS || has_several_views))
        return "Sentry takes either --profile cpu or --profile wall";
    if (o->format->id == FORMAT_FOLDED && has_several_views)
        return "the folded format holds one profile";
    if (!o->output && !o->pipeline.dsn)
        o->output =
            o->verb == VERB_COLLECT ? arena_printf(&o->arena, "trace%s", o->format->suffix) : "-";
    return NULL;
}

static const char *text_or_variable(const struct arguments *arguments,
                                    const struct option_spec *option, const char *variable)
{
    return arguments_have(arguments, option) ? arguments_text(arguments, option) : getenv(variable);
}

const char *trace_options_read(struct trace_options *options, enum verb verb,
                               const struct arguments *arguments)
{
    *options = (struct trace_options){
        .verb = verb,
        .output = arguments_text(arguments, &output_option),
        .program = arguments_text(arguments, &program_option),
        .pid = (pid_t)arguments_number(arguments, &pid_option, 0),
        .seconds = arguments_number(arguments, &duration_option, 0),
        .rate = arguments_number(arguments, &rate_option, 0),
        .session.buffer_megabytes = (uint32_t)arguments_number(arguments, &buffer_option, 64),
        .pipeline =
            {
                .is_live = verb == VERB_COLLECT,
                .shows_plumbing = arguments_have(arguments, &plumbing_option),
                .top = (size_t)arguments_number(arguments, &top_option, 10),
                .lists_events = arguments_have(arguments, &events_option),
                .sentry = {.transaction = arguments_text(arguments, &transaction_option),
                           .release =
                               text_or_variable(arguments, &release_option, "SENTRY_RELEASE"),
                           .environment = text_or_variable(arguments, &environment_option,
                                                           "SENTRY_ENVIRONMENT")},
                .dsn = arguments_text(arguments, &dsn_option),
                .chunk_seconds = arguments_number(arguments, &chunk_option, SENTRY_CHUNK_SECONDS),
            },
    };
    const char *mistake = read_lists(options, arguments);
    return mistake ? mistake : complete(options, arguments);
}

void trace_options_deinit(struct trace_options *options)
{
    vec_deinit(&options->session.providers);
    vec_deinit(&options->in_app);
    vec_deinit(&options->not_in_app);
    arena_deinit(&options->arena);
}
