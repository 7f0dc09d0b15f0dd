#include "symbolize/log_frame.h"

#include <ctype.h>

#include "base/text.h"

#define BASE_ADDRESS "!<BaseAddress>"
enum { ESCAPE_DEPTH_LIMIT = 4, OFFSET_DIGIT_LIMIT = 16 };

static void add_plain(struct log_scanner *s, uint32_t byte, size_t end)
{
    buffer_u8(&s->plain, byte ? byte : ' ');
    vec_push(&s->ends, (uint32_t)end);
}

/* Metadata names lie in the basic plane, so a surrogate can stand as it is. */
static void add_character(struct log_scanner *s, uint32_t code, size_t end)
{
    if (code >= 0x800)
        add_plain(s, 0xe0 | code >> 12, end);
    if (code >= 0x80)
        add_plain(s, code >= 0x800 ? 0x80 | (code >> 6 & 0x3f) : 0xc0 | code >> 6, end);
    add_plain(s, code >= 0x80 ? 0x80 | (code & 0x3f) : code, end);
}

static bool read_code(struct cursor *c, uint32_t *out)
{
    char digits[5] = {0}, *end;
    const uint8_t *start = cursor_take(c, 4);
    if (!start)
        return false;
    memcpy(digits, start, 4);
    *out = (uint32_t)strtoul(digits, &end, 16);
    return !*end;
}

/* Undoes the escapes that can stand in or between frames, however many times they were applied.
 * The line need not be JSON, so this cannot be left to a parser. Returns the deepest nesting. */
static unsigned unescape(struct log_scanner *s, struct bytes line)
{
    unsigned depth = 0;
    for (struct cursor c = cursor_at(line, 0); cursor_left(&c);) {
        size_t start = c.pos;
        uint32_t code = cursor_u8(&c);
        while (code == '\\' && cursor_left(&c))
            code = cursor_u8(&c);
        size_t slashes = c.pos - start - 1;
        struct cursor rest = c;
        if (slashes && (code == 'n' || code == 'r' || (code == 'u' && read_code(&rest, &code)))) {
            add_character(s, rest.pos == c.pos ? '\n' : code, rest.pos);
            while (depth < ESCAPE_DEPTH_LIMIT && slashes >= 1U << depth)
                depth++;
            c = rest;
        } else {
            add_plain(s, line.data[c.pos - 1], c.pos);
        }
    }
    return depth;
}

/* The type that was named last is that of the trace which follows. */
static void note_exception_types(struct log_scanner *s, const char *from, const char *to)
{
    static const char *const hardware[] = {"System.NullReference", "System.DivideByZero",
                                           "System.AccessViolation"};
    static const char suffix[] = "Exception";
    for (const char *p = from; (p = memmem(p, (size_t)(to - p), suffix, strlen(suffix))); p++) {
        if (p == from || !isalnum((unsigned char)p[-1]) ||
            isalnum((unsigned char)p[strlen(suffix)]))
            continue;
        s->awaits_fault = false;
        for (size_t i = 0; i < COUNT_OF(hardware); i++)
            s->awaits_fault |= (size_t)(p - from) >= strlen(hardware[i]) &&
                               text_after(p - strlen(hardware[i]), hardware[i]);
    }
}

/* What follows the last word "at" between `from` and `to`, or NULL. */
static const char *after_at(const char *from, const char *to)
{
    for (const char *p = to; p - from >= 3 && p[-1] != '\n'; p--)
        if (memcmp(p - 3, "at ", 3) == 0 && (p - from == 3 || !isalnum((unsigned char)p[-4])))
            return p;
    return NULL;
}

static const char *opening_parenthesis(const char *from, const char *closing)
{
    size_t depth = 0;
    for (const char *p = closing; p >= from; p--) {
        depth += (size_t)((*p == ')') - (*p == '('));
        if (!depth)
            return p < closing ? p : NULL;
    }
    return NULL;
}

/* Reads the frame whose offset's "0x" stands at `prefix`, looking back no further than `from`.
 * Returns where the frame starts, or NULL. */
static const char *read_frame(struct arena *arena, const char *from, const char *prefix,
                              struct log_frame *out)
{
    size_t room = (size_t)(prefix - from), marker = strlen(BASE_ADDRESS "+");
    if (room > marker && text_after(prefix - marker, BASE_ADDRESS "+")) {
        const char *start = after_at(from, prefix - marker);
        if (start)
            out->module = arena_strndup(arena, start, (size_t)(prefix - marker - start));
        return start;
    }
    const char *open =
        room > 4 && text_after(prefix - 4, ") + ") ? opening_parenthesis(from, prefix - 4) : NULL;
    const char *start = open ? after_at(from, open) : NULL;
    if (start) {
        out->name = arena_strndup(arena, start, (size_t)(open - start));
        out->parameters = arena_strndup(arena, open + 1, (size_t)(prefix - 5 - open));
    }
    return start;
}

static size_t count_quotes(const char *from, const char *to)
{
    size_t count = 0;
    for (; from < to; from++)
        count += *from == '"';
    return count;
}

void log_scan_line(struct log_scanner *s, struct bytes line)
{
    s->frames.count = s->ends.count = s->plain.size = 0;
    arena_reset(&s->arena);
    unsigned depth = unescape(s, line);
    const char *plain = buffer_cstring(&s->plain), *from = plain;
    size_t quotes = 0;
    for (const char *prefix; (prefix = strstr(from, "0x"));) {
        size_t digits = strspn(prefix + 2, "0123456789abcdefABCDEF");
        const char *end = prefix + 2 + digits;
        struct log_frame frame = {.offset = strtoull(prefix, NULL, 16),
                                  .end = s->ends.items[end - plain - 1]};
        const char *start = digits && digits <= OFFSET_DIGIT_LIMIT
                                ? read_frame(&s->arena, from, prefix, &frame)
                                : NULL;
        note_exception_types(s, from, start ? start : end);
        quotes += count_quotes(from, end);
        from = end;
        if (!start)
            continue;
        frame.text = arena_strndup(&s->arena, start, (size_t)(end - start));
        frame.is_fault = s->awaits_fault;
        frame.escape_depth = depth ? depth : quotes % 2;
        s->awaits_fault = false;
        if (!text_after(end, " in ")) /* as it is after an earlier run */
            vec_push(&s->frames, frame);
    }
    if (!s->frames.count) /* else the line is a record, whose type may follow its trace */
        note_exception_types(s, from, from + strlen(from));
}

void log_scanner_deinit(struct log_scanner *scanner)
{
    vec_deinit(&scanner->frames);
    vec_deinit(&scanner->ends);
    buffer_deinit(&scanner->plain);
    arena_deinit(&scanner->arena);
}

void log_escape(struct buffer *out, const char *text, unsigned depth)
{
    for (; *text; text++) {
        if (*text == '\\' || *text == '"')
            memset(buffer_extend(out, (1U << depth) - 1), '\\', (1U << depth) - 1);
        buffer_u8(out, (uint8_t)*text);
    }
}
