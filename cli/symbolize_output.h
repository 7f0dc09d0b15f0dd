/* symbolize_output.h: the answers of `aotsym symbolize`, each from the symbolizer's last places. */
#pragma once

#include "symbolize/symbolizer.h"

/* What is put after an address. */
void symbolize_write_address(struct symbolizer *s, struct buffer *out);
/* What is put into the log after a frame. */
void symbolize_write_frame(struct symbolizer *s, const struct log_frame *frame, struct buffer *out);
/* A line of JSON for either. `input_line` is zero for an argument. */
void symbolize_write_json(struct symbolizer *s, const char *text, size_t input_line,
                          struct buffer *out);
