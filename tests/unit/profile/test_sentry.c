#include "tests/unit/unit.h"

#include "profile/sentry_sender.h"
#include "profile/shared/sentry.h"

static void check_debug_id(const char *build_id, size_t size, const char *expected)
{
    struct sink text = {0};
    sentry_write_debug_id((struct bytes){(const uint8_t *)build_id, size}, &text);
    sink_add(&text, "", 1);
    assert_string_equal(text.data, expected);
    sink_deinit(&text);
}

static void a_build_id_becomes_a_debug_id(void **state)
{
    (void)state;
    check_debug_id(
        "\x68\x22\x0a\xe2\xc6\x5d\x65\xc1\xb6\xaa\xa1\x2f\xa6\x76\x5a\x6e\xc2\xf5\xf4\x34", 20,
        "e20a2268-5dc6-c165-b6aa-a12fa6765a6e");
    check_debug_id("\1\2\3\4\5", 5, "04030201-0005-0000-0000-000000000000");
}

static void a_rate_limit_is_the_longest_that_applies(void **state)
{
    (void)state;
    static const struct {
        const char *header;
        int seconds;
    } cases[] = {
        {"", 0},
        {"60:profile:key", 60},
        {"60:profile", 60},
        {"60::organization", 60},
        {"60:profile_chunk:key", 0},
        {"2700:error;profile;span:organization:quota, 60:profile:key", 2700},
        {"9:error:profile,5:span;profile:key,", 5},
        {"soon:profile,,:;:", 0},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_int_equal(sentry_rate_limit(cases[i].header, (const char *[]){"profile", NULL}),
                         cases[i].seconds);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_build_id_becomes_a_debug_id),
        cmocka_unit_test(a_rate_limit_is_the_longest_that_applies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
