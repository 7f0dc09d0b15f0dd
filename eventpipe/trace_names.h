/* trace_names.h: what a trace says about its methods, modules, threads and program.
 *
 * CoreCLR names its methods in a rundown at the end, and aotsym's agent as they are first seen. A
 * stock NativeAOT runtime gives only its address and build id, so its names need a name table. A
 * record that comes again replaces the earlier one. A zeroed trace_names is empty. */
#pragma once

#include "eventpipe/known_events.h"
#include "profile/shared/naming.h"

struct trace_names {
    bool is_from_agent, is_native_aot;
    struct profile_program program;     /* without a build id if the trace has none */
    uint64_t bias;                      /* of the program */
    const struct name_table *table;     /* for the caller to set; it adds lines, and comes first */
    const char *os_name, *architecture; /* or NULL */

    struct rowset texts, methods, modules;
    struct rowset threads, older_threads;
    VEC(uint32_t) by_address; /* rows of `methods` */
    struct buffer text, more_text;
    struct arena arena;
};

static inline int place_order(struct profile_place a, struct profile_place b)
{
    return a.space != b.space ? ORDER(a.space, b.space) : ORDER(a.address, b.address);
}

/* Takes note of an event, if it names anything. */
void trace_names_take(struct trace_names *names, const struct trace_event *event);
/* Reads a whole trace for its names alone. */
bool trace_names_read(struct trace_names *names, struct byte_source source, struct error *err);
/* The thread's name, or NULL if it has none. */
const char *trace_names_thread(struct trace_names *names, uint64_t id);
/* A namer for the profile, which is valid until the next event is taken. */
struct namer trace_names_namer(struct trace_names *names);
void trace_names_deinit(struct trace_names *names);
