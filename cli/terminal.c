#include "cli/terminal.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/memory.h"

void terminal_line(FILE *stream, const char *format, ...)
{
    char *line;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&line, format, args);
    va_end(args);
    if (length < 0)
        memory_exhausted();

    for (const unsigned char *p = (unsigned char *)line; *p; p++) {
        bool is_c1 = p[0] == 0xc2 && p[1] >= 0x80 && p[1] <= 0x9f; /* U+0080 to U+009F in UTF-8 */
        if (is_c1 || *p < 0x20 || *p == 0x7f)
            fprintf(stream, "\\x%02x", is_c1 ? *++p : *p);
        else
            fputc(*p, stream);
    }
    fputc('\n', stream);
    free(line);
}
