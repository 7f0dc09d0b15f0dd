/* pipeline.h: takes the samples of one source to one output.
 *
 * The caller opens a pipeline, lets the source add its samples, and finishes it. For each sample of
 * time the source does this:
 *
 *     if (pipeline_admit(pipeline, time))
 *         profile_record(&pipeline->profile, &sample); // with a stack that was made after the test
 *
 * A pipeline prints nothing and opens no file. It adds to `warnings`, which the caller may show and
 * clear at any time. It must not be moved once open, and is safe to close while zeroed. */
#pragma once

#include "profile/sentry_chunks.h"
#include "profile/shared/naming.h"
#include "profile/shared/timeline.h"
#include "profile/summary.h"

enum profile_format {
    FORMAT_OF_SOURCE, /* the source writes its own stream to `out`, and the samples are only counted
                       */
    FORMAT_SPEEDSCOPE,
    FORMAT_FOLDED,
    FORMAT_PPROF,
    FORMAT_SENTRY,
    FORMAT_HTML,
    FORMAT_REPORT_TEXT,
    FORMAT_REPORT_JSON,
};

/* Strings are borrowed. */
struct pipeline_options {
    enum profile_format format;
    const char *source_name; /* for warnings and titles */
    bool is_live;            /* the source is a running process, which cannot be read again */
    unsigned views;          /* zero for all that the source has and the format can hold */
    bool shows_plumbing;

    size_t top; /* as in struct report_request */
    bool lists_events;

    struct sentry_options sentry;
    const char *dsn; /* or NULL */
    double chunk_seconds;
};

/* How a pipeline asks its source for what only that knows. Only `settle` is required. */
struct profile_source {
    void *context;
    /* Called before each writing of the profile. The source adds the samples that it has held back,
     * sets the profile's times and program, fills the summary, and returns what names addresses. */
    struct namer (*settle)(void *context, struct profile_summary *summary);
    /* Called when the profile has been cleared for the next chunk: its row numbers are void. */
    void (*restart)(void *context);
    /* Called when a chunk is due. False if the source lacks names now, but may get them soon. */
    bool (*fetch_names)(void *context);
    /* Called once at the end, for the source to add warnings on what its recording lacks. */
    void (*warn)(void *context);
};

struct pipeline {
    struct pipeline_options options;
    struct profile_source source;
    struct sink *out;

    struct profile profile;
    warning_list warnings;
    struct profile_summary summary;     /* as the source last gave it */
    uint64_t code_count, unnamed_count; /* of the addresses that have been looked up */
    struct sentry_chunks chunks;
};

struct pipeline_result {
    unsigned views;  /* those that were to be shown and had samples */
    bool has_output; /* what was written to `out` is worth keeping */
};

/* The caller owns `out`, and checks it for failure. It may be NULL if there is a DSN. */
bool pipeline_open(struct pipeline *pipeline, const struct pipeline_options *options,
                   struct profile_source source, struct sink *out, struct error *err);
/* Whether the output has room for a sample at `time`. This may end a chunk and clear the profile.
 */
bool pipeline_admit(struct pipeline *pipeline, int64_t time);
/* Ends the chunk if `time` lies beyond it. A live source calls this while no samples arrive. */
void pipeline_pass_time(struct pipeline *pipeline, int64_t time);
/* Names the profile and writes it. Chunks may still be on their way to Sentry afterwards;
 * sentry_chunks_finish waits for them. */
struct pipeline_result pipeline_finish(struct pipeline *pipeline);
void pipeline_close(struct pipeline *pipeline);
