/* options.h: the command line of `aotsym trace`, whose three verbs share most of it. */
#pragma once

#include "base/arena.h"
#include "cli/command.h"
#include "eventpipe/ipc.h"
#include "profile/formats.h"
#include "profile/shared/sentry.h"

enum verb { VERB_COLLECT = 1, VERB_CONVERT = 2, VERB_REPORT = 4 };

enum format_id {
    FORMAT_NETTRACE,
    FORMAT_SPEEDSCOPE,
    FORMAT_FOLDED,
    FORMAT_PPROF,
    FORMAT_SENTRY,
    FORMAT_HTML,
    FORMAT_REPORT_TEXT,
    FORMAT_REPORT_JSON,
};

struct format {
    enum format_id id;
    unsigned verbs;
    const char *name;
    const char *suffix; /* of a file's name */
    bool is_binary;
    void (*write)(const struct format_request *request, struct sink *out); /* or NULL */
};

struct trace_options {
    enum verb verb;
    const struct format *format;
    const char *input;   /* "-" is standard input */
    const char *output;  /* likewise; NULL only with a DSN */
    const char *program; /* or NULL */
    unsigned views;      /* zero if none was asked for */
    bool shows_plumbing;

    pid_t pid;
    char **command;
    double seconds, rate; /* zero if not given */
    struct session_request session;

    size_t top;
    bool lists_events;

    struct sentry_options sentry;
    const char *dsn;
    double chunk_seconds;
    VEC(const char *) in_app, not_in_app;
    struct arena arena;
};

extern const struct option_spec *const trace_collect_options[], *const trace_convert_options[],
                                                                    *const trace_report_options[];

/* Returns NULL, or the mistake. Release the options either way. */
const char *trace_options_read(struct trace_options *options, enum verb verb,
                               const struct arguments *arguments);
void trace_options_deinit(struct trace_options *options);
