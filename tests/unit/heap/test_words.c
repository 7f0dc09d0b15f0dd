/* The words that go in and out: requests, type names, figures and the gcdump's encodings. */
#include "tests/unit/unit.h"

#include "base/memory.h"
#include "inspect/heap/names.h"
#include "inspect/heap/print.h"
#include "inspect/heap/request.h"
#include "inspect/heap/serializer.h"

static bool read_request(const char *const *words, size_t count, struct heap_request *out,
                         struct error *err)
{
    struct arguments arguments;
    bool ok =
        arguments_parse(OPTIONS(HEAP_OPTIONS), OPTIONS_ANYWHERE, words, count, &arguments, err) &&
        heap_request_read(&arguments, out, err);
    arguments_deinit(&arguments);
    return ok;
}

static void operands_are_no_part_of_a_request(void **state)
{
    (void)state;
    const char *words[] = {"app", "--why=List<int>", "core", "--top", "all", "--", "--async"};
    struct heap_request request = {0};
    struct error err;
    assert_true(read_request(words, COUNT_OF(words), &request, &err));
    assert_int_equal(request.view, VIEW_WHY);
    assert_string_equal(request.subject, "List<int>");
    assert_int_equal(request.top, UINT32_MAX);
}

static void any_words_make_a_request_or_a_message(void **state)
{
    (void)state;
    static const char *const all[] = {
        "--type",  "--why",  "--async",   "--diff", "--save", "--gcdump", "--counts", "--top",
        "--top=3", "--why=", "--async=1", "x",      "",       "-1",       "--"};
    size_t accepted = 0;
    for (uint64_t seed = 1, round = 0; round < 20000; round++) {
        const char *words[4];
        size_t count = random_below(&seed, COUNT_OF(words) + 1);
        for (size_t i = 0; i < count; i++)
            words[i] = all[random_below(&seed, COUNT_OF(all))];
        struct heap_request r;
        struct error err = {0};
        if (!read_request(words, count, &r, &err)) {
            assert_true(*err.text);
            continue;
        }
        accepted += r.view != VIEW_TYPES;
        assert_true(r.top > 0);
        assert_true(r.view == VIEW_TYPES || r.view == VIEW_ASYNC || *r.subject);
        assert_false(r.counts_only && (r.gcdump || r.view == VIEW_WHY || r.view == VIEW_INSTANCES));
    }
    assert_true(accepted > 100);
}

static void definitions_lose_only_type_arguments(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"Shop.Order.<Add>d__3", "Shop.Order.<Add>d__3"},
        {"A.Map<(int, string), List<int[,]>>.Entry[]", "A.Map<,>.Entry[]"},
        {"A.Box<T>.<>c__0<int>.<<Run>b__0_0>d", "A.Box<>.<>c__0<>.<<Run>b__0_0>d"},
        {"A.Box<B.<Add>d__3>", "A.Box<>"},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(name_definition(&arena, cases[i][0]), cases[i][1]);
    arena_deinit(&arena);
}

static void names_match_at_dots(void **state)
{
    (void)state;
    static const struct {
        const char *name, *asked;
        enum name_match match;
    } cases[] = {
        {"Shop.Map<int, string>", "Shop.Map<int,string>", MATCH_EXACT},
        {"Shop.Map<int, string>", "Map<,>", MATCH_PARTIAL},
        {"Shop.Map<int, string>", "Shop.Map", MATCH_PARTIAL},
        {"Shop.Map<int, string>", "Map<int, int>", MATCH_SIMILAR},
        {"Shop.BackOrder", "Order", MATCH_SIMILAR},
        {"Order[]", "Order", MATCH_SIMILAR},
        {"List<Shop.Order>", "Order", MATCH_SIMILAR},
        {"byte[]", "System.Byte[]", MATCH_SIMILAR},
        {"Shop.Order", "Cart", MATCH_NONE},
        {"Shop.Order", " ", MATCH_NONE},
        {"Shop.Order", "<<>", MATCH_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (name_match(cases[i].name, cases[i].asked) != cases[i].match)
            fail_msg("%s against %s\n", cases[i].asked, cases[i].name);
}

static void figures_have_commas(void **state)
{
    (void)state;
    assert_string_equal(figure(999).text, "999");
    assert_string_equal(figure(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(figure_change(1001, 1).text, "-1,000");
    assert_string_equal(figure_change(5, 5).text, "0");
    assert_string_equal(figure_of(1, "root").text, "1 root");
}

static void compressed_numbers_read_back(void **state)
{
    (void)state;
    struct buffer out = {0};
    for (uint64_t seed = 1, round = 0; round < 10000; round++) {
        int32_t value = (int32_t)random_next(&seed) >> round % 32;
        out.size = 0;
        serializer_compressed(&out, value);
        int64_t read = -(out.data[0] >> 6 & 1);
        for (size_t i = 0; i < out.size; i++) {
            assert_int_equal(out.data[i] >> 7, i + 1 < out.size);
            read = read * 128 + (out.data[i] & 0x7f);
        }
        assert_int_equal(read, value);
        assert_in_range(out.size, 1, 5);
    }
    buffer_deinit(&out);
}

static void strings_count_utf16_units(void **state)
{
    (void)state;
    static const char expected[] = "\4\0\0\0a\xc3\xb6\xed\xa0\xbd\xed\xb8\x80";
    struct buffer out = {0};
    serializer_string(&out, "a\u00f6\U0001f600");
    assert_int_equal(out.size, sizeof expected - 1);
    assert_memory_equal(out.data, expected, out.size);
    buffer_deinit(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operands_are_no_part_of_a_request),
        cmocka_unit_test(any_words_make_a_request_or_a_message),
        cmocka_unit_test(definitions_lose_only_type_arguments),
        cmocka_unit_test(names_match_at_dots),
        cmocka_unit_test(figures_have_commas),
        cmocka_unit_test(compressed_numbers_read_back),
        cmocka_unit_test(strings_count_utf16_units),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
