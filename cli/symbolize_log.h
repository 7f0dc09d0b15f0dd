/* symbolize_log.h: what `aotsym symbolize` prints for the addresses and lines that it is given.
 *
 * Some lines are held back until what follows tells what they are: those of a trace, which is
 * judged as a whole, and numbers at the start, which may be a list of addresses or begin a log. */
#pragma once

#include "symbolize/trace.h"

/* Zeroed but for the options, then opened with symbolizer_open. */
struct symbolize_log {
    struct symbolizer symbolizer;
    uint64_t base; /* zero if none was given */
    bool is_exact, is_json;

    struct buffer output; /* for the caller to print and empty */
    size_t asked, found, frames_found;
    size_t line_number;
    struct log_scanner scanner;
    struct trace trace;

    /* Private. */
    enum { INPUT_UNDECIDED, INPUT_ADDRESSES, INPUT_TEXT } input;
    bool has_plain_address; /* one of the held numbers can hardly be anything else */
    struct buffer held;
};

/* Up to 16 hexadecimal digits, with or without "0x". */
bool symbolize_parse_address(const char *text, uint64_t *out);

void symbolize_log_argument(struct symbolize_log *log, const char *address);
/* The line has its line end, unless it is the last. */
bool symbolize_log_line(struct symbolize_log *log, struct bytes line, struct error *err);
/* Answers what is held back. Numbers that may well be text stay held unless `is_final`. */
void symbolize_log_release(struct symbolize_log *log, bool is_final);
void symbolize_log_deinit(struct symbolize_log *log);
