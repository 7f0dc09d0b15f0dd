/* trace.h: one stack trace of a log, which is judged as a whole.
 *
 * A log does not say which build wrote it. In another build most of a trace's addresses follow no
 * call, but some do by chance, and a method that has only moved in its file keeps its code. So one
 * impossible frame takes the lines from all the others. A zeroed trace is ready. */
#pragma once

#include "symbolize/symbolizer.h"

struct trace_frame {
    struct log_frame logged;
    size_t line_number;
    struct frame_answer answer;
    struct tail_calls tail_calls; /* between it and the frame before */
    bool has_other_name;          /* of a module, which may still be this program, renamed */
};

enum trace_build {
    BUILD_FITS,
    BUILD_UNCHECKED, /* there is no binary to check it against, or it has no offsets */
    BUILD_DOUBTFUL,  /* it fits, but an earlier trace of the log did not */
    BUILD_OTHER,
};

struct trace {
    VEC(struct trace_frame) frames; /* that have not been forgotten */
    enum trace_build build;         /* once it is judged */
    bool is_html;

    /* Of the whole log. */
    size_t other_build_count, first_other_build_line;
    size_t frames_without_offset; /* in a program that writes none */
    const char *strange_module;   /* the first that could not be taken for this program, or NULL */

    /* Private. */
    enum arrival first_arrival;
    uint64_t first_offset;
    bool may_follow_fault, last_has_other_name;
    site_vec last_sites; /* of the frame before, which may be forgotten */
    struct arena arena, lasting;
    struct strmap other_names; /* that have proved to be this program's */
};

/* Looks a frame up and adds it. Before a frame that starts a trace, the caller must judge and
 * forget the earlier ones. */
bool trace_add(struct trace *trace, struct symbolizer *s, const struct log_frame *frame,
               size_t line_number, struct error *err);
/* Sets `build`, and takes their places from the frames that are not this build's. */
void trace_judge(struct trace *trace, const struct symbolizer *s);
/* Empties `frames`. More frames of the same trace may still be added. */
void trace_forget_frames(struct trace *trace);
void trace_deinit(struct trace *trace);
