#include "tests/unit/unit.h"

#include "symbolize/log_frame.h"
#include "symbolize/signature.h"

static void scan(struct log_scanner *scanner, const char *line)
{
    log_scan_line(scanner, (struct bytes){(const uint8_t *)line, strlen(line)});
}

static void a_frame_is_taken_apart(void **state)
{
    (void)state;
    struct log_scanner s = {0};
    const char *line = "seen at noon |   at A.B`1.Map[U](T, Void(Int32)) + 0xb1\r\n";
    scan(&s, line);
    assert_int_equal(s.frames.count, 1);
    assert_string_equal(s.frames.items->name, "A.B`1.Map[U]");
    assert_string_equal(s.frames.items->parameters, "T, Void(Int32)");
    assert_int_equal(s.frames.items->offset, 0xb1);
    assert_string_equal(line + s.frames.items->end, "\r\n");

    scan(
        &s,
        "{\"e\":\"System.NullReferenceException\\n   at my app!\\u003CBaseAddress\\u003E\\u002B0x12"
        "\\n   at A.Gr\\u00F6\\u00DFe() \\u002B 0x5\"}");
    assert_int_equal(s.frames.count, 2);
    assert_string_equal(s.frames.items[0].module, "my app");
    assert_string_equal(s.frames.items[1].name, "A.Größe");
    assert_int_equal(s.frames.items[0].arrival, ARRIVAL_NULL_REFERENCE);
    assert_true(s.frames.items[0].starts_trace && !s.frames.items[1].starts_trace);
    assert_int_equal(s.frames.items[1].json_depth, 1);
    log_scanner_deinit(&s);
}

static void only_the_exception_named_last_makes_a_fault(void **state)
{
    (void)state;
    struct log_scanner s = {0};
    scan(&s, "ignored System.NullReferenceException");
    scan(&s, "System.InvalidOperationException: x");
    scan(&s, "{\"trace\":\"at A.B() + 0x5\",\"type\":\"System.DivideByZeroException\"}");
    assert_int_equal(s.frames.items->arrival, ARRIVAL_CALL);
    scan(&s, "at A.B() + 0x5");
    assert_int_equal(s.frames.items->arrival, ARRIVAL_UNKNOWN);
    scan(&s, "{\"type\":\"System.DivideByZeroException\",\"ExceptionTrace\":\"at A.B() + 0x5\"}");
    assert_int_equal(s.frames.items->arrival, ARRIVAL_ARITHMETIC);
    log_scanner_deinit(&s);
}

static void near_misses_are_no_frames(void **state)
{
    (void)state;
    static const char *const lines[] = {
        "format A.B() + 0x5",
        "at A.B() + 0x",
        "at A.B) + 0x5",
        "at A.B() + 0x5 in A.cs:line 3",
        "at A.B + 0x5",
        "at\\nA.B() + 0x5",
        "0x\\",
        "at A.B() + 0x11112222333344445",
        "items[0x10]",
        "app(+0x5)",
        " (+0x5)[0x5]",
        "libc.so.6(raise+0x12)[0x7f0123]",
        "A.B() + 0x5 at offset 5",
    };
    struct log_scanner s = {0};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        scan(&s, lines[i]);
        assert_int_equal(s.frames.count, 0);
    }
    log_scanner_deinit(&s);
}

static void frames_of_any_text_end_in_order_and_where_a_frame_can(void **state)
{
    (void)state;
    static const char *const pieces[] = {"at ",
                                         "A.B",
                                         "(",
                                         ")",
                                         " + 0x",
                                         "1",
                                         "\\",
                                         "u00",
                                         "n",
                                         "\"",
                                         "\xc3",
                                         ") + 0x1f",
                                         "(+0x1",
                                         ")[0x11111",
                                         "]",
                                         "&",
                                         "#4",
                                         "9;",
                                         "lt;",
                                         "\x1b[",
                                         "m",
                                         " at offset 1 in file:line:column <filename unknown>:0:0",
                                         "!<BaseAddress>+0x"};
    struct log_scanner s = {0};
    struct buffer line = {0};
    parameter_list parameters = {0};
    uint64_t seed = 7;
    size_t found = 0;
    for (size_t round = 0; round < 50000; round++) {
        line.size = 0;
        for (size_t count = random_below(&seed, 30); count; count--)
            buffer_text(&line, pieces[random_below(&seed, COUNT_OF(pieces))]);
        log_scan_line(&s, buffer_bytes(&line));
        size_t last = 0;
        vec_each (frame, &s.frames) {
            assert_in_range(frame->end, last + 1, line.size);
            assert_non_null(strchr("0149afA];)", line.data[frame->end - 1]));
            last = frame->end;
            found++;
        }
        signature_from_log(&s.arena, buffer_cstring(&line), &parameters);
        signature_from_name(&s.arena, buffer_cstring(&line), &parameters);
    }
    assert_true(found > 100);
    vec_deinit(&parameters);
    buffer_deinit(&line);
    log_scanner_deinit(&s);
}

static void both_spellings_of_parameters_agree(void **state)
{
    (void)state;
    struct arena arena = {0};
    parameter_list logged = {0}, named = {0};
    signature_from_log(&arena,
                       "Int32& count, String[] args, Dictionary`2, Nullable`1, ValueTuple`2[], "
                       "EH.ExInfo&, Byte*, Double[,]",
                       &logged);
    assert_true(signature_from_name(&arena,
                                    "A.B<(int, int)>.Add(out int, string[], Dictionary<int, A.B>, "
                                    "long?, (int, string)[], ref EH.ExInfo, byte*, double[,])",
                                    &named));
    assert_true(logged.count == 8 && named.count == 8);
    for (size_t i = 0; i < logged.count; i++) {
        assert_string_equal(logged.items[i], named.items[i]);
        assert_false(signature_may_be_generic(logged.items[i]));
    }
    assert_true(signature_may_be_generic("TKey]") && signature_may_be_generic("U&"));
    assert_false(signature_may_be_generic("Type"));
    assert_false(signature_from_name(&arena, "A.B<(int, int)>.Add", &named));
    vec_deinit(&logged);
    vec_deinit(&named);
    arena_deinit(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_is_taken_apart),
        cmocka_unit_test(only_the_exception_named_last_makes_a_fault),
        cmocka_unit_test(near_misses_are_no_frames),
        cmocka_unit_test(frames_of_any_text_end_in_order_and_where_a_frame_can),
        cmocka_unit_test(both_spellings_of_parameters_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
