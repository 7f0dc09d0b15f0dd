#include "cli/terminal.h"

#include <stdarg.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/printable.h"

void terminal_line(FILE *stream, const char *format, ...)
{
    char *line;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&line, format, args);
    va_end(args);
    if (length < 0)
        memory_exhausted();

    struct buffer shown = {0};
    printable_add(&shown, line);
    fprintf(stream, "%s\n", buffer_cstring(&shown));
    buffer_deinit(&shown);
    free(line);
}
