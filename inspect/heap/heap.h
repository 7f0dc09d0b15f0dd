/* heap.h: all that is read of a heap while its program stands still.
 *
 * A heap must not be moved, and is safe to release while zeroed. */
#pragma once

#include "inspect/heap/chains.h"
#include "inspect/heap/roots.h"

/* What to read beyond the counts. */
struct heap_needs {
    bool graph; /* and the roots */
    bool slots;
    bool strings;
    bool chains;
};

struct heap_amount {
    uint64_t count, size;
};

/* A preview keeps this many characters of a string. */
enum { PREVIEW_LENGTH = 24 };

struct preview {
    uint64_t address;
    uint16_t text[PREVIEW_LENGTH];
};

struct heap {
    struct target *target;
    struct heap_needs needs;
    struct heap_types types;
    struct tasks tasks;
    unsigned pause_count;

    /* The results of the last try at reading the heap. */
    struct gc gc;
    struct loss unreadable, damaged;
    uint64_t free_bytes[PART_COUNT];
    struct heap_amount parts[PART_COUNT];
    VEC(struct heap_amount) by_type; /* garbage included */
    struct graph graph;
    struct roots roots;
    VEC(struct preview) previews; /* by address */
    struct chains chains;
};

/* Pauses a process, and tries again while it is in a collection or half way through making an
 * object. In the end, and from any other target, it takes what can be read. */
bool heap_read(struct heap *heap, struct target *target, struct heap_needs needs,
               const struct heap_progress *progress, struct error *err);
/* Refuses to let `path` be written if the user interrupted the reading of the heap. */
bool heap_may_be_saved(const struct heap *heap, const char *path, struct error *err);
void heap_deinit(struct heap *heap);
