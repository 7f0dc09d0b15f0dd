#include "tests/unit/unit.h"

#include <iconv.h>

#include "agent/request.h"
#include "base/memory.h"
#include "base/unicode.h"
#include "eventpipe/format/code_records.h"

static size_t convert(const char *to, const void *characters, size_t count, void *out, size_t size)
{
    iconv_t converter = iconv_open(to, "UTF-32LE");
    char *from = (char *)characters, *end = out;
    size_t left = 4 * count;
    assert_int_equal(iconv(converter, &from, &left, &end, &size), 0);
    iconv_close(converter);
    return (size_t)(end - (char *)out);
}

static void both_conversions_agree_with_iconv(void **state)
{
    (void)state;
    static const uint32_t limits[] = {0x80, 0x800, 0xd800, 0x110000};
    uint64_t seed = 10;
    for (int round = 0; round < 2000; round++) {
        uint32_t characters[16];
        for (size_t i = 0; i < COUNT_OF(characters); i++) {
            uint32_t c = 1 + (uint32_t)random_below(&seed, limits[random_below(&seed, 4)] - 1);
            characters[i] = c >= 0xd800 && c < 0xe000 ? 0xffff : c;
        }
        char utf8[80] = "", text[80];
        uint16_t utf16[40] = {0}, units[80];
        size_t length = convert("UTF-8", characters, 16, utf8, sizeof utf8);
        size_t count = convert("UTF-16LE", characters, 16, utf16, sizeof utf16) / 2;
        assert_int_equal(utf16_from_utf8(utf8, length, units), count);
        assert_memory_equal(units, utf16, 2 * (count + 1));
        assert_int_equal(utf16_to_utf8(utf16, count, text, sizeof text), length);
        assert_string_equal(text, utf8);

        size_t size = 1 + random_below(&seed, length),
               cut = utf16_to_utf8(utf16, count, text, size);
        assert_true(cut < size && cut + 4 >= size && (utf8[cut] & 0xc0) != 0x80);
    }
}

static void what_is_ill_formed_is_replaced(void **state)
{
    (void)state;
    uint16_t units[16];
    char text[16];
    assert_int_equal(utf16_from_utf8("\xc0\x80\xed\xa0\x80\xe2\x82z\xff", 9, units), 5);
    assert_memory_equal(units, ((uint16_t[]){0xfffd, 0xfffd, 0xfffd, 'z', 0xfffd, 0}), 12);
    utf16_to_utf8((uint16_t[]){0xdc00, 'a', 0xd800}, 3, text, sizeof text);
    assert_string_equal(text, "\ufffda\ufffd");
}

static void a_name_divides_where_readers_join_it(void **state)
{
    (void)state;
    static const struct {
        const char *name, *method, *parameters;
    } cases[] = {
        {"Shop.Order.Add", "Add", ""},
        {"Shop.Order..ctor(int, Shop.Item)", ".ctor", "(int, Shop.Item)"},
        {"List<(int, A.B)>.Sort<A.C>(Func<(A.B, int)>)", "Sort<A.C>", "(Func<(A.B, int)>)"},
        {"Shop.Money.operator >(Shop.Money, int)", "operator >", "(Shop.Money, int)"},
        {"WKS::gc_heap::mark", "WKS::gc_heap::mark", ""},
        {"[stack.cut]", "cut]", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct name_parts parts = name_parts_of(cases[i].name);
        assert_int_equal(parts.name_end - parts.name_start, strlen(cases[i].method));
        assert_memory_equal(cases[i].name + parts.name_start, cases[i].method,
                            strlen(cases[i].method));
        assert_string_equal(cases[i].name + parts.name_end, cases[i].parameters);
        assert_true(!parts.owner_end || cases[i].name[parts.owner_end] == '.');
    }
}

#define TEXT(literal) ((struct bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

static void arguments_choose_the_clock_and_the_interval(void **state)
{
    (void)state;
    const struct {
        struct bytes text;
        bool samples_cpu, omits_wall;
        uint64_t interval_ns;
    } cases[] = {
        {TEXT("Clock=cpu;SampleProfilerIntervalMS=9.901"), true, true, 9901000},
        {TEXT("Clock\0both\0SampleProfilerIntervalMS\0.5\0"), true, false, 500000},
        {TEXT("odd;other=1; clock = \"CPU\";"), true, true, 0},
        {TEXT("SampleProfilerIntervalMS=0.001"), false, false, SHORTEST_INTERVAL_NS},
        {TEXT("SampleProfilerIntervalMS=99999999999999999999999"), false, false,
         LONGEST_INTERVAL_NS},
        {TEXT("Clock=wall;SampleProfilerIntervalMS=-1"), false, false, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct request request = {0};
        request_read_arguments(&request, cases[i].text);
        assert_int_equal(request.samples_cpu, cases[i].samples_cpu);
        assert_int_equal(request.omits_wall, cases[i].omits_wall);
        assert_int_equal(request.interval_ns, cases[i].interval_ns);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_conversions_agree_with_iconv),
        cmocka_unit_test(what_is_ill_formed_is_replaced),
        cmocka_unit_test(a_name_divides_where_readers_join_it),
        cmocka_unit_test(arguments_choose_the_clock_and_the_interval),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
