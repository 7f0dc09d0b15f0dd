#include "symbolize/log_frame.h"

#include <ctype.h>

#include "base/text.h"

#define BASE_ADDRESS "!<BaseAddress>+"
#define HEX_DIGITS "0123456789abcdefABCDEF"
enum { OFFSET_DIGIT_LIMIT = 16, FEWEST_ADDRESS_DIGITS = 5, LONGEST_PREFIX = 512 };

/* Where a frame may end: a number such as "0x95", or a parenthesis that nothing follows. `from` is
 * the start of the text before it that no other frame has taken. */
struct ending {
    const char *from, *start, *end;
};

/* The part of the line that a frame takes. `start` is NULL for none. */
struct extent {
    const char *start, *end;
};

static bool comes_after(const char *from, const char *at, const char *text)
{
    return (size_t)(at - from) >= strlen(text) && text_after(at - strlen(text), text);
}

/* The type that was named last is that of the trace which follows. A fault is taken from any
 * mention, but a throw only from the runtime's own "Shop.OrderException: ". Returns whether a type
 * was found. */
static bool note_exception_types(struct log_scanner *s, const char *from, const char *to)
{
    static const char suffix[] = "Exception";
    bool is_found = false;
    for (const char *p = from; (p = memmem(p, (size_t)(to - p), suffix, strlen(suffix))); p++) {
        const char *start = p, *end = p + strlen(suffix);
        if (isalnum((unsigned char)*end))
            continue;
        while (start > from && isalnum((unsigned char)start[-1]))
            start--;
        if (start == p)
            continue;
        s->arrival = arrival_of_exception(start, (size_t)(end - start));
        s->is_out_of_memory = text_after(start, "OutOfMemoryException");
        s->knows_arrival =
            s->arrival != ARRIVAL_CALL || (comes_after(from, start, ".") && *end == ':');
        is_found |= s->knows_arrival;
    }
    return is_found;
}

/* What follows the last word "at" between `from` and `to`, or NULL. */
static const char *after_at(const char *from, const char *to)
{
    for (const char *p = to; p - from >= 3 && p[-1] != '\n'; p--)
        if (memcmp(p - 3, "at ", 3) == 0 && (p - from == 3 || !isalnum((unsigned char)p[-4])))
            return p;
    return NULL;
}

/* The start of the name or path that ends at `to`, or NULL if it is empty. */
static const char *start_of_word(const char *from, const char *to)
{
    const char *p = to;
    while (p > from && !strchr(" \t\r\n\"'=", p[-1]))
        p--;
    if (p < to && text_after(p, "\uFEFF"))
        p += strlen("\uFEFF");
    return p < to ? p : NULL;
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

/* The end of what StackFrame.ToString() writes after the offset, or NULL if that is not there. */
static const char *after_stack_frame_tail(const char *p)
{
    p = text_after(p, " at offset ");
    return p ? text_after(p + strspn(p, "0123456789"),
                          " in file:line:column <filename unknown>:0:0")
             : NULL;
}

static struct extent read_runtime_frame(struct arena *arena, struct ending n, struct log_frame *out)
{
    const char *name_end, *tail_end = after_stack_frame_tail(n.end);
    bool is_nameless = comes_after(n.from, n.start, BASE_ADDRESS);
    if (is_nameless)
        name_end = n.start - strlen(BASE_ADDRESS);
    else if (comes_after(n.from, n.start, ") + "))
        name_end = opening_parenthesis(n.from, n.start - strlen(") + "));
    else
        name_end = NULL;
    const char *start = name_end ? (tail_end ? start_of_word : after_at)(n.from, name_end) : NULL;
    if (!start)
        return (struct extent){0};

    const char *name = arena_strndup(arena, start, (size_t)(name_end - start));
    if (is_nameless) {
        out->module = name;
    } else {
        out->name = name;
        out->parameters =
            arena_strndup(arena, name_end + 1, (size_t)(n.start - name_end) - strlen("() + "));
    }
    out->text = arena_strndup(arena, start, (size_t)(n.end - start));
    return (struct extent){start, tail_end ? tail_end : n.end};
}

/* The end of ")[0x55d0]" or ") [0x55d0]" at `p`, or NULL. */
static const char *after_glibc_address(const char *p)
{
    const char *digits = text_after(p, ")[0x") ? text_after(p, ")[0x") : text_after(p, ") [0x");
    return digits ? text_after(digits + strspn(digits, HEX_DIGITS), "]") : NULL;
}

/* backtrace_symbols_fd writes "app[0x401234]", and backtrace_symbols "app() [0x401234]". */
static struct extent read_glibc_frame(struct arena *arena, struct ending n, struct log_frame *out)
{
    const char *path_end = NULL, *end = NULL;
    if (comes_after(n.from, n.start, "(+")) {
        path_end = n.start - strlen("(+");
        end = after_glibc_address(n.end);
    } else if (comes_after(n.from, n.start, "[") && n.end - n.start >= 2 + FEWEST_ADDRESS_DIGITS) {
        path_end = n.start - strlen(comes_after(n.from, n.start, "() [") ? "() [" : "[");
        end = text_after(n.end, "]");
    }
    const char *start = end ? start_of_word(n.from, path_end) : NULL;
    if (!start || path_end[-1] == ')') /* as in "libc.so.6(raise+0x12)[0x7f01]" */
        return (struct extent){0};
    out->module = path_file_name(arena_strndup(arena, start, (size_t)(path_end - start)));
    out->is_from_glibc = true;
    out->text = arena_strndup(arena, start, (size_t)(end - start));
    return (struct extent){start, end};
}

static struct extent read_frame_without_offset(struct arena *arena, struct ending n,
                                               struct log_frame *out)
{
    const char *name_end = opening_parenthesis(n.from, n.start);
    const char *start = name_end ? after_at(n.from, name_end) : NULL;
    if (!start || start != start_of_word(n.from, name_end) ||
        !memchr(start, '.', (size_t)(name_end - start)))
        return (struct extent){0};
    *out = (struct log_frame){
        .text = arena_strndup(arena, start, (size_t)(n.end - start)),
        .name = arena_strndup(arena, start, (size_t)(name_end - start)),
        .parameters = arena_strndup(arena, name_end + 1, (size_t)(n.start - name_end - 1)),
        .lacks_offset = true};
    return (struct extent){start, n.end};
}

static struct extent read_frame(struct arena *arena, struct ending n, struct log_frame *out)
{
    if (*n.start == ')')
        return read_frame_without_offset(arena, n, out);
    size_t digits = (size_t)(n.end - n.start) - strlen("0x");
    *out = (struct log_frame){.offset = strtoull(n.start, NULL, 16)};
    if (!digits || digits > OFFSET_DIGIT_LIMIT)
        return (struct extent){0};
    struct extent extent = read_runtime_frame(arena, n, out);
    return extent.start ? extent : read_glibc_frame(arena, n, out);
}

static size_t count_quotes(const char *from, const char *to)
{
    size_t count = 0;
    for (; from < to; from++)
        count += *from == '"';
    return count;
}

static void place_in_trace(struct log_scanner *s, struct log_frame *frame)
{
    frame->starts_trace = !s->is_in_trace;
    frame->arrival = s->knows_arrival ? s->arrival : ARRIVAL_UNKNOWN;
    s->was_left_out &= s->is_in_trace;
    s->is_in_trace = true;
    s->knows_arrival = false;
}

/* A frame has its line after an earlier run. The frames after one that is left out are judged as a
 * trace of their own. */
static void keep_or_leave_out(struct log_scanner *s, struct log_frame frame, bool has_line)
{
    bool may_be_fault = frame.starts_trace && frame.arrival != ARRIVAL_CALL;
    if (s->was_left_out) {
        frame.starts_trace = true;
        frame.arrival = ARRIVAL_CALL_OR_FAULT;
    }
    s->has_met_line |= has_line;
    s->was_left_out = has_line || (frame.lacks_offset && !may_be_fault && !s->expects_no_offsets);
    if (frame.starts_trace)
        frame.link = frame.arrival == ARRIVAL_CALL && !s->is_out_of_memory ? LINK_THROW : LINK_NONE;
    if (!s->was_left_out)
        vec_push(&s->frames, frame);
}

static bool holds(const char *from, const char *to, const char *text)
{
    return memmem(from, (size_t)(to - from), text, strlen(text));
}

/* Takes note of the text that follows a frame. */
static void note_link(struct log_scanner *s, const char *from, const char *to)
{
    if (holds(from, to, "--- End of stack trace from previous location") ||
        holds(from, to, "--- End of inner exception stack trace"))
        s->link = LINK_THROW;
    else if (holds(from, to, "--- End of "))
        s->link = LINK_NONE;
}

/* In a JSON string that is an escaped line end, and in a trace that was folded into one line it is
 * only spaces. Otherwise the new frame gets a line of its own, with the same prefix. */
static const char *separator_before(struct log_scanner *s, const struct log_frame *frame,
                                    struct bytes line, bool has_own_line)
{
    size_t spaces = 0;
    while (spaces < frame->start && spaces < LONGEST_PREFIX &&
           line.data[frame->start - spaces - 1] == ' ')
        spaces++;
    const char *indent = arena_printf(&s->arena, "%*s", spaces ? (int)spaces : 1, "");
    if (frame->json_depth) {
        size_t slashes = (size_t)1 << (frame->json_depth - 1);
        char *escape = memset(arena_alloc(&s->arena, slashes + 1, 1), '\\', slashes);
        escape[slashes] = 0;
        return arena_printf(&s->arena, "%sn%s", escape, indent);
    }
    if (!has_own_line || frame->start > LONGEST_PREFIX)
        return indent;
    const char *prefix = arena_strndup(&s->arena, (const char *)line.data, frame->start);
    const char *after_mark = text_after(prefix, "\uFEFF");
    bool has_return = memcmp(line.data + line.size - 2, "\r\n", 2) == 0;
    return arena_printf(&s->arena, "%s%s", has_return ? "\r\n" : "\n",
                        after_mark ? after_mark : prefix);
}

static bool find_ending(const char *from, struct ending *out)
{
    for (const char *p = from; (p = strpbrk(p, "0)")); p++) {
        const char *next = *p == ')' ? p + 1 + strspn(p + 1, " ") : NULL;
        if (text_after(p, "0x"))
            *out = (struct ending){from, p, p + 2 + strspn(p + 2, HEX_DIGITS)};
        else if (next &&
                 (strchr("\r\n\"", *next) || text_after(next, "at ") || text_after(next, "in ")))
            *out = (struct ending){from, p, p + 1};
        else
            continue;
        return true;
    }
    return false;
}

/* Returns how many frames the line has, those with a line included. */
static size_t find_frames(struct log_scanner *s, const char *plain, bool *names_type)
{
    const char *from = plain;
    size_t quotes = 0, count = 0;
    for (struct ending ending; find_ending(from, &ending);) {
        struct log_frame frame;
        struct extent extent = read_frame(&s->arena, ending, &frame);
        if (note_exception_types(s, from, extent.start ? extent.start : ending.end)) {
            *names_type = true;
            s->is_in_trace = false;
        }
        const char *end = extent.start ? extent.end : ending.end;
        size_t new_quotes = count_quotes(from, end);
        note_link(s, from, end);
        if (count && new_quotes) /* so the frames are in two strings */
            s->link = LINK_NONE;
        quotes += new_quotes;
        const char *start = extent.start && comes_after(from, extent.start, "at ")
                                ? extent.start - strlen("at ")
                                : extent.start;
        from = end;
        if (!extent.start)
            continue;
        count++;
        place_in_trace(s, &frame);
        frame.link = s->link;
        s->link = LINK_CALL;
        frame.start = start > plain ? s->text.ends.items[start - plain - 1] : 0;
        frame.end = s->text.ends.items[end - plain - 1];
        frame.json_depth = s->text.json_depth ? s->text.json_depth : quotes % 2;
        frame.is_html = s->text.html_end > (size_t)(extent.start - plain);
        keep_or_leave_out(s, frame, text_after(end, " in "));
    }
    note_link(s, from, from + strlen(from));
    if (!count) /* else the line is a record, whose type may follow its trace */
        *names_type |= note_exception_types(s, from, from + strlen(from));
    return count;
}

void log_scan_line(struct log_scanner *s, struct bytes line)
{
    s->frames.count = 0;
    arena_reset(&s->arena);
    log_text_read(&s->text, line);
    const char *plain = buffer_cstring(&s->text.plain);
    bool names_type = false;
    size_t count = find_frames(s, plain, &names_type);
    vec_each (frame, &s->frames)
        frame->separator = separator_before(s, frame, line, count == 1 && !names_type);

    /* A line with several frames is a whole record. */
    s->is_in_trace &= count == 1 || (!count && !names_type && strstr(plain, "--- End of "));
    /* An exception that was only mentioned must not make a later fault look impossible. */
    s->knows_arrival &= names_type || s->arrival != ARRIVAL_CALL;
}

void log_scanner_deinit(struct log_scanner *scanner)
{
    vec_deinit(&scanner->frames);
    log_text_deinit(&scanner->text);
    arena_deinit(&scanner->arena);
}
