#include "profile/warnings.h"

#include <stdarg.h>
#include <stdio.h>

void warnings_add(warning_list *warnings, const char *format, ...)
{
    char *line;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&line, format, args);
    va_end(args);
    if (length < 0)
        memory_exhausted();
    vec_push(warnings, line);
}

void warnings_clear(warning_list *warnings)
{
    vec_each (line, warnings)
        free(*line);
    vec_deinit(warnings);
}
