/* formats.h: a named profile, written for other tools. Each writer takes a set of views that is not
 * empty. */
#pragma once

#include "profile/shared/view.h"

struct format_request {
    const struct profile *profile;
    unsigned views;
    const char *title; /* printable */
};

/* The first view, as one line for each stack: its frames from the oldest, then its value. */
void folded_write(const struct format_request *request, struct sink *out);
/* Time as one profile for each thread, in order if the profile kept it, and each other view as
 * one for all threads. */
void speedscope_write(const struct format_request *request, struct sink *out);
/* A flame graph as an HTML page that needs no other file. */
void flame_graph_write(const struct format_request *request, struct sink *out);
void pprof_write_gzipped(const struct format_request *request, struct sink *out);
