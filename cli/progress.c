#include "cli/progress.h"

#include <poll.h>
#include <stdarg.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/terminal.h"

#define QUIET_SECONDS 0.3
#define REDRAW_SECONDS 0.1

struct progress progress_start(void)
{
    return (struct progress){terminal_is_capable(stderr), false, clock_seconds() + QUIET_SECONDS};
}

void progress_draw(struct progress *progress, const char *format, ...)
{
    if (!progress->is_wanted || clock_seconds() < progress->next_draw ||
        poll(&(struct pollfd){STDERR_FILENO, POLLOUT}, 1, 0) != 1)
        return;
    char text[160];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    fprintf(stderr, "\raotsym: %s\033[K", text);
    *progress = (struct progress){true, true, clock_seconds() + REDRAW_SECONDS};
}

void progress_erase(struct progress *progress)
{
    if (progress->is_drawn)
        fputs("\r\033[K", stderr);
    progress->is_drawn = false;
}
