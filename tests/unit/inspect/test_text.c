#include <stdio.h>

#include "base/text.h"
#include "inspect/text.h"
#include "tests/unit/unit.h"

enum { MOST_FRAMES = 4096 };

static const char *const names[] = {"a", "b", "c", "d", "e"};

static struct named_frame frame_numbered(size_t number)
{
    return (struct named_frame){.pc = number, .name = names[number], .is_plumbing = number == 4};
}

/* The frames that the text stands for, a letter each. */
static void unfold(char *text, struct buffer *out)
{
    for (char *line, *rest = text; (line = strtok_r(rest, "\n", &rest));) {
        const char *name = text_after(line, "    at "),
                   *one = text_after(line, "    --- that frame "),
                   *several = text_after(line, "    --- those ");
        if (name)
            buffer_text(out, name);
        if (!one && !several)
            continue;
        size_t period = one ? 1 : strtoul(several, NULL, 10);
        size_t more = strtoul(one ? one : strstr(several, "frames ") + strlen("frames "), NULL, 10);
        for (size_t i = 0; out->data && i < period * more; i++)
            buffer_u8(out, out->data[out->size - period]);
    }
}

static void folding_loses_no_frame(void **state)
{
    (void)state;
    static struct named_frame frames[MOST_FRAMES];
    uint64_t seed = 8;
    size_t lines = 0, total = 0;
    for (int round = 0; round < 300; round++) {
        struct named_stack stack = {frames, 0, true};
        for (uint64_t runs = random_below(&seed, 8); runs; runs--) {
            size_t period = 1 + random_below(&seed, 9), length = random_below(&seed, 200);
            for (size_t i = 0; i < length; i++, stack.count++)
                frames[stack.count] = i < period ? frame_numbered(random_below(&seed, 5))
                                                 : frames[stack.count - period];
        }
        bool plumbing = round % 2;
        struct buffer text = {0}, expected = {0}, found = {0};
        vec_each (frame, &stack)
            if (plumbing || !frame->is_plumbing)
                buffer_text(&expected, frame->name);
        text_stack(&text, &stack, plumbing);
        for (size_t i = 0; i < text.size; i++)
            lines += text.data[i] == '\n';
        total += expected.size;
        unfold((char *)buffer_cstring(&text), &found);
        assert_string_equal(buffer_cstring(&found), buffer_cstring(&expected));
        buffer_deinit(&text);
        buffer_deinit(&expected);
        buffer_deinit(&found);
    }
    assert_true(lines < total / 4);
}

static void a_message_cannot_pass_for_a_frame(void **state)
{
    (void)state;
    struct exception exception = {
        .type = "E\x1b", .message = "one\r\n    at Fake\n\ntwo\r\xff\n", .stack.is_complete = true};
    struct buffer text = {0};
    text_exception(&text, &exception, false);
    assert_string_equal(buffer_cstring(&text),
                        "E\\x1b: one\n  |     at Fake\n  | \n  | two\\x0d\\xff\n");
    buffer_deinit(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folding_loses_no_frame),
        cmocka_unit_test(a_message_cannot_pass_for_a_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
