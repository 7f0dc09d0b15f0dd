/* profile.h: samples, added up by stack and thread.
 *
 * Stacks hold addresses, which get their names at the end (see naming.h), because a trace may give
 * them last. Memory grows with the number of different stacks, not with the number of samples.
 *
 * Everything under profile/shared/ is also linked into users' programs. It needs only libc, and
 * when memory runs out it loses a sample, which it counts, or fails one output. A zeroed profile is
 * empty. */
#pragma once

#include "profile/shared/rowset.h"
#include "profile/shared/sink.h"

#define NANOSECONDS_PER_SECOND INT64_C(1000000000)

/* A deeper stack keeps its newest frames, and is marked as cut. */
enum { STACK_DEPTH_LIMIT = 1024, BUILD_ID_SIZE_LIMIT = 64 };

enum sample_kind {
    KIND_CPU,     /* by the thread's CPU time */
    KIND_RUNNING, /* by the wall clock, and standing in for CPU time too */
    KIND_WALL,    /* by the wall clock, and no more */
    KIND_ALLOCATION,
    KIND_EXCEPTION,
    KIND_CONTENTION,
    KIND_COUNT,
};

/* What an address means. Other values of `space` tell the processes of a trace apart. */
#define SPACE_TEXT UINT32_MAX       /* the number of a string, which is the frame's name */
#define SPACE_TYPE (UINT32_MAX - 1) /* a MethodTable */

/* As a `depth`, this stands for the whole method at an address: one frame, without a line. */
#define DEPTH_WHOLE_METHOD UINT32_MAX

struct profile_place {
    uint64_t address; /* of code: within the instruction, so before a return address */
    uint32_t space;
    uint32_t depth; /* which of the frames at the address, from the newest; zero in a stack */
};

struct profile_location {
    struct profile_place place;
    /* Set by profile_name. */
    uint32_t function, file, line;
    uint32_t inlined_into; /* the location of the next frame at the same address, or zero */
    bool is_plumbing;
    bool is_tail_call; /* its method had left by a jump */
};

/* One of the methods that left by a jump between a frame and its caller. */
struct skipped_frame {
    uint32_t location;
    uint32_t older; /* the next of them, or zero */
};

/* Stacks form a tree. A stack is the number of its newest frame, or zero if it is empty. */
struct stack_node {
    struct stack_node_key {
        uint64_t address;
        uint32_t space, caller;
    } key;
    uint32_t location, depth;
    uint32_t skipped; /* the newest skipped_frame beneath it, or zero; set by profile_name */
};

/* The distributed trace that a sample belongs to. All zero for none. */
struct label {
    uint8_t trace_id[16], span_id[8];
};

struct profile_amount {
    uint64_t samples;
    double value;   /* nanoseconds, bytes or a count, by kind; already scaled up from the sample */
    double objects; /* allocated, likewise */
    uint64_t bytes_after_sample; /* see estimate.h */
};

/* The stack of an allocation or an exception has the type as its newest frame. */
struct total {
    struct total_key {
        uint32_t kind, thread, stack, label;
        uint64_t slice; /* of time */
    } key;
    struct profile_amount amount;
};

struct profile_thread {
    uint64_t id;
    uint32_t name;
    uint32_t last_totals[2]; /* by the wall clock, and by CPU time */
    /* For timeline.c. */
    bool has_ticks;
    int64_t last_time;    /* of a tick */
    int64_t due_time;     /* of the next, for samples without a weight */
    int64_t weight_ahead; /* of its samples, over that of its ticks */
};

/* The NativeAOT executable or library, as far as it is known. */
struct profile_program {
    const char *path; /* borrowed; NULL if there is none */
    uint8_t build_id[BUILD_ID_SIZE_LIMIT];
    size_t build_id_size;
    uint64_t start, end;
};

struct profile {
    /* Times count nanoseconds from `start`, which is in Unix nanoseconds. */
    int64_t start, duration, period;
    struct profile_program program;
    bool keeps_order;  /* `totals` are in order of time for each thread; see profile_add */
    bool keeps_labels; /* the output can show them, so a source should give its samples labels */
    bool has_cpu_clock, has_wall_clock; /* the source is known to sample by these */
    /* If this set of views is not empty, profile_record fills the timeline and not the totals. */
    unsigned timeline_views;
    bool shows_plumbing; /* for profile_frames */
    bool shows_modules;  /* a frame is displayed as "module!name" */
    uint64_t lost;       /* samples, here or before they arrived */
    uint64_t kinds_seen[KIND_COUNT];

    struct rowset strings, locations, stacks, labels, threads, totals, functions, skipped;
    struct sink ticks; /* see timeline.h */
    unsigned slice_shift;
    bool failed; /* memory ran out since the last sample was added */
};

void profile_deinit(struct profile *profile);
/* Forgets all samples, with their stacks and threads, and keeps the settings. */
void profile_clear(struct profile *profile);
size_t profile_memory(const struct profile *profile);

/* Each of these gives a row's number. Zero is the empty string, stack or label, and is also given
 * when memory runs out, which makes the next addition lose its sample. */

/* The text is made printable, so every string of a profile is valid UTF-8 on one line. */
uint32_t profile_string(struct profile *profile, const char *text);
uint32_t profile_thread(struct profile *profile, uint64_t id);
uint32_t profile_label(struct profile *profile, const struct label *label);
/* The stack of these `addresses`, which come newest first. */
uint32_t profile_stack(struct profile *profile, uint32_t space, const uint64_t *addresses,
                       size_t count);
/* `stack` with one newer frame. */
uint32_t profile_push(struct profile *profile, uint32_t stack, uint32_t space, uint64_t address);
uint32_t profile_push_text(struct profile *profile, uint32_t stack, const char *text);

struct sample {
    enum sample_kind kind;
    uint32_t thread, stack, label;
    int64_t time;
    struct profile_amount amount;
};

/* Adds a sample to the totals. With `keeps_order`, equal stacks are merged only within a slice of
 * time. Slices widen as the profile grows, which bounds the memory and blurs the order, but changes
 * no sum. */
void profile_add(struct profile *profile, const struct sample *sample);
/* Counts a lost sample and returns true, if memory ran out while its parts were being added. */
bool profile_lost_parts(struct profile *profile);

void amount_add(struct profile_amount *sum, const struct profile_amount *more);

static inline const char *profile_text(const struct profile *profile, uint32_t string)
{
    return string ? rowset_row(&profile->strings, string) : "";
}

static inline uint64_t profile_time_samples(const struct profile *profile)
{
    const uint64_t *seen = profile->kinds_seen;
    return seen[KIND_CPU] + seen[KIND_RUNNING] + seen[KIND_WALL];
}

static inline bool sample_kind_has_type(enum sample_kind kind)
{
    return kind == KIND_ALLOCATION || kind == KIND_EXCEPTION;
}
