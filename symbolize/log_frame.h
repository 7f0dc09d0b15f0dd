/* log_frame.h: finds the frames of stack traces in a line of a log.
 *
 * The runtime writes a frame as `at Shop.Order.Add(Int32) + 0x95`, or, where the program has no
 * name for it, as `at app!<BaseAddress>+0x1234`. Any text may stand around it, and a whole trace
 * may be one JSON string. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/vec.h"

struct log_frame {
    const char *text;              /* the whole frame, without "at" and escapes */
    const char *module;            /* or else: */
    const char *name, *parameters; /* the latter without parentheses */
    uint64_t offset;
    bool is_fault; /* the top frame of a hardware exception, so not at a return address */

    size_t end;            /* where in the line it ends */
    unsigned escape_depth; /* how many JSON strings it is inside */
};

/* What is carried from line to line. A zeroed one is ready. */
struct log_scanner {
    VEC(struct log_frame) frames; /* of the last line */
    bool awaits_fault;
    struct arena arena;
    struct buffer plain;
    VEC(uint32_t) ends; /* for each byte of `plain`, where in the line its spelling ends */
};

/* The line is shorter than 4 GiB. */
void log_scan_line(struct log_scanner *scanner, struct bytes line);
void log_scanner_deinit(struct log_scanner *scanner);

/* Appends `text` so that it can stand that deep in JSON strings. It has no control characters. */
void log_escape(struct buffer *out, const char *text, unsigned depth);
