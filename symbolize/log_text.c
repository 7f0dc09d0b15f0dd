#include "symbolize/log_text.h"

#include "base/text.h"

enum { JSON_DEPTH_LIMIT = 4, SEQUENCE_LENGTH_LIMIT = 40, ESCAPE = 0x1b };

static const struct {
    const char *spelling;
    char character;
} entities[] = {{"&lt;", '<'},   {"&gt;", '>'},    {"&amp;", '&'},
                {"&quot;", '"'}, {"&apos;", '\''}, {"&nbsp;", ' '}};

static void add_byte(struct log_text *t, uint32_t byte, size_t end)
{
    buffer_u8(&t->plain, byte ? byte : ' ');
    vec_push(&t->ends, (uint32_t)end);
}

/* Metadata names lie in the basic plane, so a surrogate can stand as it is. */
static void add_character(struct log_text *t, uint16_t code, size_t end)
{
    if (code >= 0x800)
        add_byte(t, 0xe0 | code >> 12, end);
    if (code >= 0x80)
        add_byte(t, code >= 0x800 ? 0x80 | (code >> 6 & 0x3f) : 0xc0 | code >> 6, end);
    add_byte(t, code >= 0x80 ? 0x80 | (code & 0x3f) : code, end);
}

/* The text from the last `opener` on, if that is near the end; else NULL. */
static const char *tail_from(struct log_text *t, char opener)
{
    size_t length = t->plain.size < SEQUENCE_LENGTH_LIMIT ? t->plain.size : SEQUENCE_LENGTH_LIMIT;
    return memrchr(buffer_cstring(&t->plain) + t->plain.size - length, opener, length);
}

static void drop_tail(struct log_text *t, const char *tail)
{
    t->ends.count = t->plain.size -= strlen(tail);
}

/* What "&lt;", "&#60;" or "&#x3C;" stands for; zero if the text is nothing like that. */
static unsigned long entity_value(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(entities); i++)
        if (text_equal(text, entities[i].spelling))
            return (unsigned long)entities[i].character;
    if (text[1] != '#')
        return 0;
    char *end;
    bool is_hex = text[2] == 'x' || text[2] == 'X';
    unsigned long value = strtoul(text + 2 + is_hex, &end, is_hex ? 16 : 10);
    return text_equal(end, ";") && value <= UINT16_MAX ? value : 0;
}

/* These are undone once their last byte has come, so they may be escaped in turn. */
static void undo_sequence(struct log_text *t, size_t end)
{
    uint8_t last = t->plain.data[t->plain.size - 1];
    const char *tail = last == ';' ? tail_from(t, '&') : last == 'm' ? tail_from(t, ESCAPE) : NULL;
    if (!tail)
        return;
    uint16_t character = last == ';' ? (uint16_t)entity_value(tail) : 0;
    bool is_colour = last == 'm' && tail[1] == '[' &&
                     text_equal(tail + 2 + strspn(tail + 2, "0123456789;:"), "m");
    if (character || is_colour)
        drop_tail(t, tail);
    if (character) {
        add_character(t, character, end);
        t->html_end = t->plain.size;
    }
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

/* JSON's escapes are undone however many times they were applied. */
void log_text_read(struct log_text *t, struct bytes line)
{
    t->ends.count = t->plain.size = t->html_end = t->json_depth = 0;
    for (struct cursor c = cursor_at(line, 0); cursor_left(&c);) {
        size_t start = c.pos;
        uint32_t code = cursor_u8(&c);
        while (code == '\\' && cursor_left(&c))
            code = cursor_u8(&c);
        size_t slashes = c.pos - start - 1;
        struct cursor rest = c;
        if (slashes && (code == 'n' || code == 'r' || code == 't' ||
                        (code == 'u' && read_code(&rest, &code)))) {
            add_character(t,
                          rest.pos > c.pos ? (uint16_t)code
                          : code == 't'    ? '\t'
                                           : '\n',
                          rest.pos);
            while (t->json_depth < JSON_DEPTH_LIMIT && slashes >= 1U << t->json_depth)
                t->json_depth++;
            c = rest;
        } else {
            add_byte(t, line.data[c.pos - 1], c.pos);
        }
        undo_sequence(t, c.pos);
    }
}

void log_text_deinit(struct log_text *text)
{
    vec_deinit(&text->ends);
    buffer_deinit(&text->plain);
}

void log_escape(struct buffer *out, const char *plain, unsigned json_depth, bool is_html)
{
    size_t slashes = (1U << json_depth) - 1;
    for (; *plain; plain++) {
        if (is_html && strchr("<>&\"", *plain)) {
            for (size_t i = 0; i < COUNT_OF(entities); i++)
                buffer_text(out, entities[i].character == *plain ? entities[i].spelling : "");
            continue;
        }
        if (*plain == '\\' || *plain == '"')
            memset(buffer_extend(out, slashes), '\\', slashes);
        buffer_u8(out, (uint8_t)*plain);
    }
}
