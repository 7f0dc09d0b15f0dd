#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/printable.h"
#include "verifier/findings.h"

static void own_code_displaces_the_framework(void **state)
{
    (void)state;
    struct findings *findings = memory_zeroed(1, sizeof *findings);
    const struct tally *tally = &findings->tallies[RULE_DEAD_CODE];
    for (int i = 0; i < 2 * EXAMPLE_LIMIT; i++)
        assert_int_equal(!findings_add(findings, RULE_DEAD_CODE, "System.Gone", false),
                         i >= EXAMPLE_LIMIT);
    findings_add(findings, RULE_DEAD_CODE, "Shop.First", true);
    findings_add(findings, RULE_DEAD_CODE, "Shop.Second", true);
    assert_int_equal(tally->count, 2 * EXAMPLE_LIMIT + 2);
    assert_int_equal(tally->example_count, EXAMPLE_LIMIT);
    assert_string_equal(tally->examples[0].subject, "Shop.First");
    assert_string_equal(tally->examples[1].subject, "Shop.Second");
    assert_string_equal(tally->examples[EXAMPLE_LIMIT - 1].subject, "System.Gone");
    free(findings);
}

static void text_is_made_printable(void **state)
{
    (void)state;
    static const struct {
        const char *text, *expected;
        size_t capacity;
    } cases[] = {
        {"Zoë 𝔸", "Zoë 𝔸", 32},
        {"a\tb\x7f", "a\\x09b\\x7f", 32},
        {"\xc0\xaf", "\\xc0\\xaf", 32},                   /* overlong */
        {"\xed\xa0\x80", "\\xed\\xa0\\x80", 32},          /* a surrogate */
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80", 32}, /* beyond Unicode */
        {"\xf8\x90\x80\x80", "\\xf8\\x90\\x80\\x80", 32},
        {"\xe2\x82", "\\xe2\\x82", 32},
        {"abcdefg", "abcdefg", 8},
        {"abcdefgh", "abcd...", 8},
        {"abcëëë", "abc...", 8},
        {"abcd", "...", 4},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *out = memory_zeroed(cases[i].capacity, 1);
        printable_copy(out, cases[i].capacity, cases[i].text);
        assert_string_equal(out, cases[i].expected);
        free(out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(own_code_displaces_the_framework),
        cmocka_unit_test(text_is_made_printable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
