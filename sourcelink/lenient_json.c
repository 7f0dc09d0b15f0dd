#include "sourcelink/lenient_json.h"

#include <ctype.h>
#include <iconv.h>

static bool starts_with(struct bytes text, const char *prefix)
{
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static bool decode_utf16(struct bytes text, struct buffer *out, struct error *err)
{
    size_t left = text.size, room = 2 * text.size;
    char *from = (char *)text.data, *to = (char *)buffer_extend(out, room);
    iconv_t decoder = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)decoder == -1)
        return fail(err, ERR_UNSUPPORTED, "is UTF-16; save it as UTF-8");
    iconv(decoder, &from, &left, &to, &room);
    iconv_close(decoder);
    out->size -= room;
    return !left || fail(err, ERR_MALFORMED, "starts as UTF-16, but does not go on so");
}

/* No path or URL holds a control character, so "C:\temp\new" is taken as it reads. */
static bool is_escape(const char *backslash)
{
    int digits = 0;
    while (backslash[1] == 'u' && digits < 4 && isxdigit((unsigned char)backslash[2 + digits]))
        digits++;
    return digits == 4 || (backslash[1] && strchr("\\\"/", backslash[1]));
}

/* Each of these takes the start of what it reads, and returns the end. */

static const char *copy_string(const char *start, struct buffer *out)
{
    const char *end = start + 1;
    bool is_path = false;
    for (; *end && *end != '"'; end += *end == '\\' && end[1] ? 2 : 1)
        is_path |= *end == '\\' && !is_escape(end);
    end += *end == '"';
    for (const char *c = start; c < end; c++) {
        if (is_path && *c == '\\')
            buffer_u8(out, '\\');
        buffer_u8(out, (uint8_t)*c);
    }
    return end;
}

static const char *skip_comment(const char *start, struct buffer *out)
{
    if (start[1] == '/')
        return start + strcspn(start, "\n");
    const char *c = start + 2;
    for (; *c && !(c[0] == '*' && c[1] == '/'); c++)
        if (*c == '\n')
            buffer_u8(out, '\n');
    return *c ? c + 2 : c;
}

static const char *copy_tidily(const char *c, struct buffer *out)
{
    size_t comma = 0; /* the position after one that only blanks have followed */
    while (*c) {
        if (c[0] == '/' && (c[1] == '/' || c[1] == '*')) {
            c = skip_comment(c, out);
            continue;
        }
        if (comma && (*c == '}' || *c == ']'))
            out->data[comma - 1] = ' ';
        if (!isspace((unsigned char)*c))
            comma = *c == ',' ? out->size + 1 : 0;
        if (*c == '"')
            c = copy_string(c, out);
        else
            buffer_u8(out, (uint8_t)*c++);
    }
    return c;
}

bool lenient_json_tidy(struct bytes text, struct buffer *out, struct error *err)
{
    struct buffer decoded = {0};
    bool ok = true;
    size_t mark = starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
    if (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff"))
        ok = decode_utf16(text, &decoded, err);
    else if (text.size)
        buffer_add(&decoded, text.data + mark, text.size - mark);

    const char *start = buffer_cstring(&decoded);
    if (ok && copy_tidily(start, out) != start + decoded.size)
        ok = fail(err, ERR_MALFORMED, "holds zero bytes; save it as UTF-8");
    buffer_deinit(&decoded);
    return ok;
}
