/* reading.h: one trace on its way to one output, whether it comes from a file or from a process.
 *
 * Must not be moved. */
#pragma once

#include "cli/trace/output.h"
#include "eventpipe/annotate.h"
#include "image/symbol_file.h"
#include "profile/sentry_sender.h"

struct reading {
    const struct trace_options *options;
    const char *name; /* of the source, for messages */

    /* For a live process. */
    const char *root; /* of its files, or NULL */
    bool (*ask_for_names)(void *context);
    void *context;

    struct nettrace trace;
    struct trace_names names;
    struct profile profile;
    struct decoder decoder;
    struct annotator annotator;
    struct output output;

    struct symbol_file symbols;
    bool has_looked_for_symbols;
    struct error symbols_error;         /* why there are none */
    uint64_t code_count, unnamed_count; /* of addresses */

    struct sentry_options sentry;
    struct sentry_sender *sender;
    size_t chunk_count;
    int64_t held_until;     /* the time before which this chunk does not end, or zero */
    double transaction_end; /* in seconds, if its profile leaves later samples out; else zero */
    size_t failures_told;
};

/* Opens the output first, so that a mistake there shows before anything is recorded. */
bool reading_open(struct reading *reading, const struct trace_options *options, const char *name,
                  struct error *err);
/* Looks for the program's symbols, once the trace has told its build id. Fails only if those of
 * --program do not serve. */
bool reading_find_symbols(struct reading *reading, struct error *err);
/* Reads the source to its end. */
bool reading_run(struct reading *reading, struct byte_source source, struct error *err);
/* Names the profile as it stands. */
void reading_name_profile(struct reading *reading);
/* Writes the output, says what there is to say, and returns the exit code. */
int reading_finish(struct reading *reading);
void reading_close(struct reading *reading);

uint64_t reading_lost(const struct reading *reading);
/* Why a view's figures may be off by more than chance, as a clause for the user; or NULL. */
const char *reading_bias(const struct reading *reading, enum view view);
