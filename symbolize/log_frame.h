/* log_frame.h: finds the frames of stack traces in a line of a log.
 *
 * These are the forms, around which any text may stand. A whole trace may be one JSON string.
 *
 *   at Shop.Order.Add(Int32) + 0x95        in an exception or a StackTrace
 *   at Shop.Order.Add(Int32)               the same, for a fault in the very first instruction;
 *                                          since .NET 11, any frame with a name
 *   at app!<BaseAddress>+0x1234            the same, where the program has no name for the method
 *   Shop.Order.Add(Int32) + 0x95 at offset 149 in file:line:column <filename unknown>:0:0
 *                                          either of those, from StackFrame.ToString()
 *   /srv/app(+0x1234)[0x55d0c0a01234]      from glibc's backtrace_symbols
 *   /srv/app[0x401234]                     the same, in a program at a fixed address */
#pragma once

#include "base/arena.h"
#include "symbolize/log_text.h"
#include "symbolize/site.h"

/* What a frame has to do with the one before it in its trace. */
enum frame_link {
    LINK_NONE,  /* nothing that is known */
    LINK_CALL,  /* it follows that one at once */
    LINK_THROW, /* nothing: it threw the exception, or threw it again */
};

struct log_frame {
    const char *text;              /* the frame up to its offset, without "at" and escapes */
    const char *module;            /* NULL if the frame has a name instead */
    const char *name, *parameters; /* the latter without parentheses */
    uint64_t offset;
    bool lacks_offset;  /* true for offset zero, and for all frames of CoreCLR and of .NET 11 */
    bool is_from_glibc; /* then `offset` is an address of the file, which may be in native code */

    bool starts_trace;
    enum arrival arrival; /* if it starts a trace: what the exception's type tells */

    enum frame_link link;

    size_t start, end;     /* in the line, with "at" */
    const char *separator; /* what would stand between it and a frame that is put before it */
    unsigned json_depth;   /* how many JSON strings it is inside */
    bool is_html;          /* its line has HTML's escapes, from the frame on */
};

/* The state that is carried from line to line. A zeroed scanner is ready. */
struct log_scanner {
    /* The program writes no offsets, so frames without one are kept wherever they stand. */
    bool expects_no_offsets;

    VEC(struct log_frame) frames; /* of the last line */
    bool is_in_trace;             /* the next line may go on with a trace */
    bool has_met_line;            /* some frame of the log had its source line already */

    bool was_left_out; /* the last frame had its line already */
    bool knows_arrival;
    bool is_out_of_memory; /* which any allocation can throw */
    enum frame_link link;  /* of the next frame */
    enum arrival arrival;  /* of the next trace */
    struct arena arena;
    struct log_text text;
};

/* Puts the frames of a line, which is shorter than 4 GiB, into the scanner's `frames`. Those that
 * have their source line already are left out. */
void log_scan_line(struct log_scanner *scanner, struct bytes line);
void log_scanner_deinit(struct log_scanner *scanner);
