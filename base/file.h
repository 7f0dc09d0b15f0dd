/* file.h: questions and errands by path. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Whether both exist and are one file, under whatever names. */
bool file_is_same(const char *a, const char *b);
/* Makes the missing folders up to the last slash of `path`. */
bool file_make_folders(const char *path, mode_t mode, struct error *err);
