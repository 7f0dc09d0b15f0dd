/* file.h: questions and errands by path. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

/* True if both paths exist and are one file, under whatever names. */
bool file_is_same(const char *a, const char *b);
/* Adds the contents of a file or a pipe to `out`. It stops soon after `limit` bytes, so more than
 * that in `out` means that the file is too large. */
bool file_read(const char *path, size_t limit, struct buffer *out, struct error *err);
/* Makes the missing folders up to the last slash of `path`. */
bool file_make_folders(const char *path, mode_t mode, struct error *err);
