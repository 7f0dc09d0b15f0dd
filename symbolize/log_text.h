/* log_text.h: a line of a log without the escapes that its way there has added, and the reverse.
 *
 * Those are the escapes of JSON strings and of HTML, and a terminal's colours. A line need be
 * neither JSON nor HTML, and may be one inside the other, so this cannot be left to a parser. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

/* One line without its escapes. A zeroed log_text is ready. */
struct log_text {
    struct buffer plain; /* with no zero byte */
    VEC(uint32_t) ends;  /* for each byte of `plain`, where in the line its spelling ends */
    unsigned json_depth; /* how many strings deep its escapes show it to be */
    size_t html_end;     /* where in `plain` the last of HTML's escapes ends, or zero */
};

/* Removes the escapes from a line, which is shorter than 4 GiB. */
void log_text_read(struct log_text *text, struct bytes line);
void log_text_deinit(struct log_text *text);

/* Appends `plain`, which has no control characters, so that it can stand in such a line. */
void log_escape(struct buffer *out, const char *plain, unsigned json_depth, bool is_html);
