/* annotate.h: writes a trace again, with the names that a stock NativeAOT runtime leaves out.
 *
 * Allocation events get their types' names, where the name table is at hand by then, and a rundown
 * at the end names each method that was seen. Any other trace is copied. One that was cut off
 * gets an event that says so, and its end. Set the first fields and zero the rest. */
#pragma once

#include "eventpipe/decoder.h"
#include "eventpipe/format/writer.h"

struct annotator {
    const struct decoder *decoder;
    struct sink *out;

    struct block_writer blocks;
    struct row_writer rows;
    struct sink payload; /* of the event that is being written */
    struct rowset sites; /* the addresses seen */
    size_t stacks_noted;
    uint64_t last_ticks;
    bool has_methods;
};

/* Call this for each event of the current block, and then the next for the block itself. */
void annotator_take_event(struct annotator *annotator, const struct trace_event *event);
void annotator_take_block(struct annotator *annotator);
/* For BLOCK_END. */
void annotator_finish(struct annotator *annotator);
void annotator_deinit(struct annotator *annotator);
