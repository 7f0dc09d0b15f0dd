/* warnings.h: what a pipeline and its source have to tell the user, until the caller shows it.
 *
 * A zeroed list is empty. */
#pragma once

#include "base/vec.h"

/* Each item is one line without its end. It may quote the profiled program, so it is not yet safe
 * for a terminal. */
typedef VEC(char *) warning_list;

void warnings_add(warning_list *warnings, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Frees the lines, and leaves the list empty. */
void warnings_clear(warning_list *warnings);
