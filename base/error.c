#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_set(struct error *err, enum error_kind kind, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    err->kind = kind;
    vsnprintf(err->text, sizeof err->text, format, args);
    va_end(args);
}

void error_name_file(struct error *err, const char *path)
{
    struct error inner = *err;
    error_set(err, inner.kind, "%s: %s", path, inner.text);
}
