/* The input is a log, whose frames are looked up in the repaired program `logged`. */
#include <assert.h>

#include "symbolize/trace.h"
#include "tests/fuzz/harness.h"

static void answer_trace(struct symbolizer *symbolizer, struct trace *trace)
{
    struct buffer answer = {0};
    trace_judge(trace, symbolizer);
    vec_each (frame, &trace->frames) {
        log_escape(&answer, frame->logged.text, frame->logged.json_depth, trace->is_html);
        vec_each (place, &frame->answer.places) {
            for (size_t depth = 0; depth < place->frames.count; depth++) {
                struct code_frame found = frames_get(&place->frames, depth);
                fuzz_use_text(symbolizer_name(symbolizer, &found));
                fuzz_use_text(found.source.file);
            }
        }
    }
    trace_forget_frames(trace);
    buffer_deinit(&answer);
}

static void add_line(struct symbolizer *symbolizer, struct log_scanner *scanner,
                     struct trace *trace, struct bytes line)
{
    struct error err;
    size_t copied = 0;
    log_scan_line(scanner, line);
    vec_each (frame, &scanner->frames) {
        /* The answer goes in there. */
        assert(copied <= frame->start && frame->start < frame->end && frame->end <= line.size);
        copied = frame->end;
        if (frame->starts_trace)
            answer_trace(symbolizer, trace);
        if (!trace_add(trace, symbolizer, frame, 1, &err))
            abort();
    }
}

void fuzz_logs(struct bytes input)
{
    static struct symbolizer symbolizer;
    struct error err;
    if (!symbolizer.program_name && !symbolizer_open(&symbolizer, "logged/stepped", &err))
        abort();

    struct log_scanner scanner = {0};
    struct trace trace = {0};
    for (struct cursor c = cursor_at(input, 0); cursor_left(&c);) {
        const uint8_t *start = c.data + c.pos, *end = memchr(start, '\n', cursor_left(&c));
        size_t size = end ? (size_t)(end + 1 - start) : cursor_left(&c);
        add_line(&symbolizer, &scanner, &trace, cursor_bytes(&c, size));
    }
    answer_trace(&symbolizer, &trace);
    trace_deinit(&trace);
    log_scanner_deinit(&scanner);
}
