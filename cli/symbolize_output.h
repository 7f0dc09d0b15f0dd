/* symbolize_output.h: the text and JSON of one answer of `aotsym symbolize`. */
#pragma once

#include "symbolize/trace.h"

/* Each adds what follows the address or the frame on its line. */
void symbolize_write_address(struct symbolizer *s, struct places places, struct buffer *out);
void symbolize_write_frame(struct symbolizer *s, const struct trace *trace,
                           const struct trace_frame *frame, struct buffer *out);
/* A whole line. `input_line` is zero for an argument, and `trace` NULL for any address. */
void symbolize_write_json(struct symbolizer *s, const char *text, size_t input_line,
                          struct places places, const struct trace *trace, struct buffer *out);
