/* chunks.h: the part of a reading that cuts its samples into Sentry's chunks, and sends or writes
 * each as soon as it is whole. Nothing of a chunk is kept afterwards. */
#pragma once

#include "cli/trace/reading.h"

bool chunks_open(struct reading *reading, struct error *err);
/* Ends the chunk if the event lies beyond it. False if the event is not to be decoded. */
bool chunks_admit(struct reading *reading, const struct trace_event *event);
/* For when no events arrive: ends the chunk if `time` lies beyond it. */
void chunks_pass_time(struct reading *reading, int64_t time);
void chunks_end_one(struct reading *reading);
/* Waits for the sender, and returns the exit code. */
int chunks_finish(struct reading *reading);
