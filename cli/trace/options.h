/* options.h: the command line of `aotsym trace`, whose three verbs share most of it. */
#pragma once

#include "base/arena.h"
#include "cli/command.h"
#include "eventpipe/ipc.h"
#include "profile/pipeline.h"

enum verb { VERB_COLLECT = 1, VERB_CONVERT = 2, VERB_REPORT = 4 };

struct format {
    const char *name;
    const char *suffix; /* of a file's name */
    enum profile_format id;
    bool is_binary;
};

struct trace_options {
    enum verb verb;
    const struct format *format;
    const char *input;   /* "-" is standard input */
    const char *output;  /* likewise; NULL only with a DSN */
    const char *program; /* or NULL */
    struct pipeline_options pipeline;

    pid_t pid;
    char **command;
    double seconds, rate; /* zero if not given */
    struct session_request session;

    VEC(const char *) in_app, not_in_app;
    struct arena arena;
};

extern const struct option_spec *const trace_collect_options[], *const trace_convert_options[],
                                                                    *const trace_report_options[];

/* Reads the arguments, and returns NULL or the user's mistake. Release the options either way. */
const char *trace_options_read(struct trace_options *options, enum verb verb,
                               const struct arguments *arguments);
void trace_options_deinit(struct trace_options *options);
