/* roots.h: what keeps objects alive from outside the heap. Safe to release while zeroed. */
#pragma once

#include "inspect/heap/graph.h"
#include "inspect/thread_statics.h"

/* The kinds of root, in the order in which they explain an object best. Those of a stack are
 * guesses: any word that points into an object is taken for a reference to it. */
enum root_kind {
    ROOT_STATIC,
    ROOT_THREAD_STATICS, /* a block of them */
    ROOT_STRONG_HANDLE,
    ROOT_PINNED_HANDLE,
    ROOT_COUNTED_HANDLE,
    ROOT_FINALIZER_QUEUE,
    ROOT_FROZEN,
    ROOT_THREAD_TABLE, /* the array of a thread's blocks of statics */
    ROOT_STACK,        /* or a register */
};

struct root {
    uint64_t address; /* of the object, or for a guess within it */
    /* The address of the static or handle, the number of the block of thread statics, or the code
     * of the frame. Zero if unknown. */
    uint64_t place;
    uint32_t thread_id;
    enum root_kind kind : 8;
    unsigned depth : 24; /* of a managed frame, from 1 */
};

/* A dependent handle, as in a ConditionalWeakTable: the value lives as long as the key. */
struct dependent {
    uint64_t key, value;
};

struct roots {
    VEC(struct root) all;
    VEC(struct dependent) dependents; /* by key */
    bool lacks_handles, lacks_finalizer_queue, lacks_threads;
    uint32_t lacking_stacks;
    struct starts starts; /* the nodes of `all`, from roots_finish on */
};

/* Reads all but ROOT_STATIC and ROOT_FROZEN, which are met in the heap and added by the caller. */
void roots_read(struct target *target, const struct gc *gc, struct roots *out);
/* Puts the roots in order, and finds their nodes. Guesses that point at no object are dropped. */
void roots_finish(struct roots *roots, const struct graph *graph);
void roots_deinit(struct roots *roots);

/* The parts of roots_read. */
void roots_read_handles(struct target *target, struct roots *out);
void roots_read_threads(struct target *target, const struct gc *gc, struct roots *out);
