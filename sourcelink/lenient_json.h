/* lenient_json.h: turns JSON as editors and shells save it into JSON as the standard has it. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Decodes UTF-16, drops a byte order mark, comments and trailing commas, and doubles the
 * backslashes of a string in which they are plainly a path's. Lines keep their numbers, and
 * standard JSON is copied as it is. */
bool lenient_json_tidy(struct bytes text, struct buffer *out, struct error *err);
