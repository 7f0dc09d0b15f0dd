#include "inspect/heap/print.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/printable.h"

void print_line(struct buffer *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *line = memory_vformat(format, args);
    va_end(args);

    printable_add(out, line);
    buffer_u8(out, '\n');
    free(line);
}

static struct figure grouped(const char *sign, uint64_t number)
{
    char digits[24];
    int count = snprintf(digits, sizeof digits, "%" PRIu64, number);
    struct figure figure = {0};
    char *next = stpcpy(figure.text, sign);
    for (int i = 0; i < count; i++) {
        if (i && (count - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return figure;
}

struct figure figure(uint64_t number)
{
    return grouped("", number);
}

struct figure figure_change(uint64_t before, uint64_t after)
{
    return after < before ? grouped("-", before - after)
                          : grouped(after > before ? "+" : "", after - before);
}

struct figure figure_of(uint64_t number, const char *noun)
{
    struct figure result = figure(number);
    size_t length = strlen(result.text);
    snprintf(result.text + length, sizeof result.text - length, " %s%s", noun,
             number == 1 ? "" : "s");
    return result;
}

void print_rest(struct buffer *out, size_t total, size_t top, const char *things)
{
    if (total > top)
        print_line(out, "These are %s of %s %s; --top all shows the rest.", figure(top).text,
                   figure(total).text, things);
}
