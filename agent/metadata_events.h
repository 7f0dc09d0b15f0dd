/* metadata_events.h: the records that tell a trace's reader what its addresses and threads are.
 *
 * Each record is written before the first event that needs it. A record counts as known only once
 * it has reached the trace, so one that was dropped is sent again. A zeroed state knows nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct recorder;

enum { RECENT_FRAME_BITS = 12, KNOWN_THREAD_COUNT = 2048 };

struct emitted_metadata {
    bool has_session;
    uint64_t unload_count;
    /* A hash set of the methods and modules that are known. */
    uint64_t *keys;
    size_t key_count, key_capacity;
    /* Two caches. A miss costs a look-up in the name table, or a repeated record. */
    uint64_t recent_frames[1 << RECENT_FRAME_BITS];
    uint64_t thread_hashes[KNOWN_THREAD_COUNT];
};

/* Writes the Session record and the program's Image record, unless the trace has them already.
 * False if one was dropped. */
bool metadata_emit_session(struct recorder *recorder);
/* Writes the records that a reader needs for an event with this thread and these frames, as far as
 * the trace lacks them. `thread_name` may be empty. */
void metadata_emit_for_event(struct recorder *recorder, uint32_t thread_id, const char *thread_name,
                             const uint64_t *frames, size_t frame_count);
void emitted_metadata_deinit(struct emitted_metadata *emitted);
