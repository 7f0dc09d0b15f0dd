#include "cli/terminal.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/printable.h"
#include "base/text.h"

void terminal_line(FILE *stream, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *line = memory_vformat(format, args);
    va_end(args);

    struct buffer shown = {0};
    printable_add(&shown, line);
    fprintf(stream, "%s\n", buffer_cstring(&shown));
    buffer_deinit(&shown);
    free(line);
}

bool terminal_is_capable(FILE *stream)
{
    const char *kind = getenv("TERM");
    return isatty(fileno(stream)) && !(kind && text_equal(kind, "dumb"));
}

void terminal_styled(FILE *stream, enum style style, const char *format, ...)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "1",       [STYLE_FAINT] = "2",  [STYLE_GOOD] = "1;32",
        [STYLE_WARNING] = "1;33", [STYLE_BAD] = "1;31",
    };
    const char *refusal = getenv("NO_COLOR");
    bool is_styled = codes[style] && !(refusal && *refusal) && terminal_is_capable(stream);
    if (is_styled)
        fprintf(stream, "\033[%sm", codes[style]);
    va_list args;
    va_start(args, format);
    vfprintf(stream, format, args);
    va_end(args);
    if (is_styled)
        fputs("\033[m", stream);
}
