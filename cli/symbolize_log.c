#include "cli/symbolize_log.h"

#include <ctype.h>

#include "cli/symbolize_output.h"

enum { ADDRESS_TEXT_SIZE = 20, HELD_SIZE_LIMIT = 256 << 10 };

bool symbolize_parse_address(const char *text, uint64_t *out)
{
    const char *digits = strncasecmp(text, "0x", 2) == 0 ? text + 2 : text;
    size_t count = 0;
    for (*out = 0; isxdigit((unsigned char)digits[count]); count++)
        *out = *out << 4 | (uint64_t)((digits[count] & 0xf) + (digits[count] > '9' ? 9 : 0));
    return count && count <= 16 && !digits[count];
}

static void pass_through(struct symbolize_log *log, const void *text, size_t size)
{
    if (text && !log->is_json)
        buffer_add(&log->output, text, size);
}

static struct places find_address(struct symbolize_log *log, uint64_t address)
{
    uint64_t bias = log->base ? log->base - log->symbolizer.program.first_vaddr : 0;
    return symbolizer_find_address(&log->symbolizer, address - bias, log->is_exact);
}

/* `text` is the address as it was typed, which stands in the output already unless that is JSON. */
static void answer_address(struct symbolize_log *log, const char *text, struct places places)
{
    log->asked++;
    log->found += places.count > 0;
    if (log->is_json)
        symbolize_write_address_json(&log->symbolizer, text, log->line_number, places,
                                     &log->output);
    else
        symbolize_write_address(&log->symbolizer, places, &log->output);
}

void symbolize_log_argument(struct symbolize_log *log, const char *address)
{
    uint64_t value;
    symbolize_parse_address(address, &value);
    pass_through(log, address, strlen(address));
    answer_address(log, address, find_address(log, value));
    pass_through(log, "\n", 1);
}

/* A line, as far as it is a number between spaces. */
struct number_line {
    enum { LINE_BLANK, LINE_NUMBER, LINE_TEXT } kind;
    char text[ADDRESS_TEXT_SIZE];
    size_t end;
    uint64_t value;
    bool has_prefix;
};

static struct number_line read_number_line(struct bytes line)
{
    static const char byte_order_mark[] = "\uFEFF";
    size_t start = strlen(byte_order_mark);
    if (line.size < start || memcmp(line.data, byte_order_mark, start) != 0)
        start = 0;
    struct number_line number = {LINE_TEXT, .end = line.size};
    while (number.end > start && isspace(line.data[number.end - 1]))
        number.end--;
    while (start < number.end && isspace(line.data[start]))
        start++;
    size_t length = number.end - start;
    if (!length)
        number.kind = LINE_BLANK;
    else if (length < sizeof number.text &&
             symbolize_parse_address(memcpy(number.text, line.data + start, length), &number.value))
        number.kind = LINE_NUMBER;
    number.has_prefix = tolower(number.text[1]) == 'x';
    return number;
}

/* Among other text, a number counts only if it has "0x" and leads somewhere. */
static void answer_number_line(struct symbolize_log *log, struct bytes line)
{
    struct number_line number = read_number_line(line);
    pass_through(log, line.data, number.end);
    if (number.kind == LINE_NUMBER) {
        struct places places = find_address(log, number.value);
        if (log->input == INPUT_ADDRESSES || (number.has_prefix && places.count))
            answer_address(log, number.text, places);
    }
    pass_through(log, line.data + number.end, line.size - number.end);
}

/* The held lines are the first of the input. */
static void release_numbers(struct symbolize_log *log)
{
    size_t current_line = log->line_number;
    log->line_number = 0;
    for (struct cursor c = cursor_at(buffer_bytes(&log->held), 0); cursor_left(&c);) {
        const uint8_t *start = c.data + c.pos, *end = memchr(start, '\n', cursor_left(&c));
        log->line_number++;
        answer_number_line(log,
                           cursor_bytes(&c, end ? (size_t)(end + 1 - start) : cursor_left(&c)));
    }
    log->line_number = current_line;
    log->held.size = 0;
}

static void hold_number(struct symbolize_log *log, struct bytes line, struct number_line number)
{
    bool is_decimal = !number.text[strspn(number.text, "0123456789")];
    buffer_add(&log->held, line.data, line.size);
    log->has_plain_address |=
        number.has_prefix || (!is_decimal && find_address(log, number.value).count);
}

/* Each frame's `start` and `end` count from the start of the held text. */
static void release_trace(struct symbolize_log *log)
{
    size_t copied = 0;
    trace_judge(&log->trace, &log->symbolizer);
    vec_each (frame, &log->trace.frames) {
        log->asked++;
        log->found += frame->answer.places.count > 0;
        log->frames_found += frame->answer.places.count > 0;
        if (log->is_json) {
            symbolize_write_frame_json(&log->symbolizer, &log->trace, frame, &log->output);
        } else {
            size_t start = frame->logged.start;
            pass_through(log, log->held.data + copied, start - copied);
            symbolize_write_callees(&log->symbolizer, &log->trace, frame, &log->output);
            pass_through(log, log->held.data + start, frame->logged.end - start);
            symbolize_write_frame(&log->symbolizer, &log->trace, frame, &log->output);
            copied = frame->logged.end;
        }
    }
    if (log->held.size)
        pass_through(log, log->held.data + copied, log->held.size - copied);
    log->held.size = 0;
    trace_forget_frames(&log->trace);
}

void symbolize_log_release(struct symbolize_log *log, bool is_final)
{
    if (log->input != INPUT_UNDECIDED) {
        release_trace(log);
    } else if (log->held.size && (is_final || log->has_plain_address)) {
        log->input = INPUT_ADDRESSES;
        release_numbers(log);
    }
}

static bool hold_text(struct symbolize_log *log, struct bytes line, struct error *err)
{
    size_t copied = 0;
    vec_each (frame, &log->scanner.frames) {
        if (frame->starts_trace || log->held.size > HELD_SIZE_LIMIT)
            release_trace(log);
        buffer_add(&log->held, line.data + copied, frame->end - copied);
        copied = frame->end;
        frame->start += log->held.size - frame->end;
        frame->end = log->held.size;
        if (!trace_add(&log->trace, &log->symbolizer, frame, log->line_number, err))
            return false;
    }
    buffer_add(&log->held, line.data + copied, line.size - copied);
    if (!log->scanner.is_in_trace)
        release_trace(log);
    return true;
}

bool symbolize_log_line(struct symbolize_log *log, struct bytes line, struct error *err)
{
    struct number_line number = read_number_line(line);
    bool ok = true;
    log->line_number++;
    log->scanner.expects_no_offsets = !logged_program_writes_offsets(&log->symbolizer.program);
    log_scan_line(&log->scanner, number.kind == LINE_TEXT ? line : (struct bytes){0});
    if (number.kind == LINE_TEXT) {
        bool has_held_numbers = log->input == INPUT_UNDECIDED;
        log->input = INPUT_TEXT;
        if (has_held_numbers)
            release_numbers(log);
        ok = hold_text(log, line, err);
    } else if (log->input == INPUT_UNDECIDED) {
        hold_number(log, line, number);
    } else {
        release_trace(log);
        answer_number_line(log, line);
    }
    if (log->held.size > HELD_SIZE_LIMIT)
        symbolize_log_release(log, true);
    return ok;
}

void symbolize_log_deinit(struct symbolize_log *log)
{
    symbolizer_close(&log->symbolizer);
    trace_deinit(&log->trace);
    log_scanner_deinit(&log->scanner);
    buffer_deinit(&log->held);
    buffer_deinit(&log->output);
}
