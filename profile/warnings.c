#include "profile/warnings.h"

#include <stdarg.h>

void warnings_add(warning_list *warnings, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *line = memory_vformat(format, args);
    va_end(args);
    vec_push(warnings, line);
}

void warnings_clear(warning_list *warnings)
{
    vec_each (line, warnings)
        free(*line);
    vec_deinit(warnings);
}
