#include "base/paragraph.h"

/* `column` characters stand in the first line already. */
static void add_words(struct buffer *out, const char *text, size_t column, size_t indent,
                      size_t width)
{
    for (; *text; text += strspn(text, " ")) {
        size_t length = strcspn(text, " \n");
        if (!length || (column > indent && column + 1 + length > width)) {
            buffer_u8(out, '\n');
            column = 0;
        }
        if (!length) {
            text++;
            continue;
        }
        size_t gap = column > indent ? 1 : indent - column;
        buffer_printf(out, "%*s%.*s", (int)gap, "", (int)length, text);
        column += gap + length;
        text += length;
    }
    buffer_u8(out, '\n');
}

void paragraph_add(struct buffer *out, const char *text, size_t indent, size_t width)
{
    add_words(out, text, 0, indent, width);
}

void paragraph_add_row(struct buffer *out, const char *label, size_t column, const char *text)
{
    size_t end = 2 + strlen(label);
    bool fits = end + 2 <= column;
    buffer_printf(out, "  %s%s", label, fits ? "" : "\n");
    add_words(out, text, fits ? end : 0, column, PARAGRAPH_TERMINAL_WIDTH);
}
