/* The input is a log, whose frames are looked up in the repaired program `logged`. */
#include <assert.h>

#include "symbolize/symbolizer.h"
#include "tests/fuzz/harness.h"

static void answer_line(struct symbolizer *symbolizer, struct log_scanner *scanner,
                        struct bytes line)
{
    struct buffer answer = {0};
    struct error err;
    size_t copied = 0;
    log_scan_line(scanner, line);
    vec_each (frame, &scanner->frames) {
        assert(frame->end > copied && frame->end <= line.size); /* the answer goes in there */
        copied = frame->end;
        if (!symbolizer_find_frame(symbolizer, frame, &err))
            abort();
        log_escape(&answer, frame->text, frame->escape_depth);
        vec_each (place, &symbolizer->places) {
            fuzz_use_text(symbolizer_name(symbolizer, &place->code));
            fuzz_use_text(place->source.file);
        }
    }
    buffer_deinit(&answer);
}

void fuzz_logs(struct bytes input)
{
    static struct symbolizer symbolizer;
    struct error err;
    if (!symbolizer.program_name && !symbolizer_open(&symbolizer, "logged/stepped", &err))
        abort();

    struct log_scanner scanner = {0};
    for (struct cursor c = cursor_at(input, 0); cursor_left(&c);) {
        const uint8_t *start = c.data + c.pos, *end = memchr(start, '\n', cursor_left(&c));
        size_t size = end ? (size_t)(end + 1 - start) : cursor_left(&c);
        answer_line(&symbolizer, &scanner, cursor_bytes(&c, size));
    }
    log_scanner_deinit(&scanner);
}
