/* nettrace_source.h: a nettrace stream, from a file or a process, as the source of a pipeline.
 *
 * It decodes the events into the pipeline's profile, and finds the symbols of the traced program.
 * For FORMAT_OF_SOURCE it copies the stream to the pipeline's output, with names added. It must not
 * be moved once initialised, and is safe to close while zeroed. */
#pragma once

#include "eventpipe/annotate.h"
#include "image/symbol_file.h"
#include "profile/pipeline.h"

struct nettrace_source {
    struct pipeline *pipeline;
    const char *program; /* the binary or symbol file that the user gave, or NULL */

    /* live_session.h sets these for a running process. */
    const char *root; /* of its files, or NULL */
    bool (*ask_for_names)(void *context);
    void *context;

    struct nettrace trace;
    bool has_begun, has_ended;
    struct trace_names names;
    struct decoder decoder;
    struct annotator annotator;
    VEC(struct event_tally) tallies;

    struct symbol_file symbols;
    bool has_looked_for_symbols;
    struct error symbols_error; /* why there are none */
};

/* Returns the source with which the caller must then open `pipeline`. */
struct profile_source nettrace_source_init(struct nettrace_source *source,
                                           struct pipeline *pipeline, const char *program);
/* Whether the pipeline writes while the stream is read, so that it needs the names beforehand. */
bool nettrace_source_needs_names_first(const struct nettrace_source *source);
/* Looks for the program's symbols, once the trace has told its build id. Fails only if those of
 * `program` do not serve. */
bool nettrace_source_find_symbols(struct nettrace_source *source, struct error *err);
/* Passes the stream's next block to the pipeline. Call this until `has_ended` is set. */
bool nettrace_source_read(struct nettrace_source *source, struct byte_source stream,
                          struct error *err);
/* Whether the trace may be of a NativeAOT 8 or 9 runtime, which has no sampler. */
bool nettrace_source_may_lack_sampler(const struct nettrace_source *source);
void nettrace_source_close(struct nettrace_source *source);
