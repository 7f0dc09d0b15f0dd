/* symbolize_output.h: the text and the JSON of `aotsym symbolize`. Each appends to `out`. */
#pragma once

#include "symbolize/trace.h"

/* What follows an address on its line. */
void symbolize_write_address(struct symbolizer *s, struct places places, struct buffer *out);
/* What goes before a log's frame: the methods that are inlined in it, or that it led to and that
 * left by a jump. */
void symbolize_write_callees(struct symbolizer *s, const struct trace *trace,
                             const struct trace_frame *frame, struct buffer *out);
/* What goes after it. */
void symbolize_write_frame(struct symbolizer *s, const struct trace *trace,
                           const struct trace_frame *frame, struct buffer *out);

/* Each writes one line. `input_line` is zero for an argument. */
void symbolize_write_address_json(struct symbolizer *s, const char *text, size_t input_line,
                                  struct places places, struct buffer *out);
void symbolize_write_frame_json(struct symbolizer *s, const struct trace *trace,
                                const struct trace_frame *frame, struct buffer *out);
