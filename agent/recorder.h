/* recorder.h: a subscriber that turns events into the records of one trace.
 *
 * Whoever embeds it supplies `write`. Except for init and deinit, everything needs the agent's
 * lock. */
#pragma once

#include "agent/metadata_events.h"
#include "agent/request.h"
#include "agent/subscriber.h"

struct recorder {
    struct subscriber subscriber;
    struct request request;
    /* Puts the record into the trace, and returns false if it was dropped. */
    bool (*write)(struct recorder *recorder, const struct event_record *record);
    size_t frame_limit;
    /* Whether the trace is the runtime's, which has its own events for what it knows. */
    bool is_runtimes;
    struct sink payload;
    struct emitted_metadata emitted;
};

/* Fills in `subscriber` from `request`, which the caller has set. */
void recorder_init(struct recorder *recorder);
void recorder_deinit(struct recorder *recorder);

/* Writes what is in `payload` as a record of no thread, and empties it. */
bool recorder_write_note(struct recorder *recorder, enum record_kind kind);
/* Copies at most `limit` frames, the last of which is then a marker. Returns their count. */
size_t frames_shorten(const uint64_t *frames, size_t count, size_t limit, uint64_t *out);
