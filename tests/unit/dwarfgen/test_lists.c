#include "tests/unit/unit.h"

#include "dwarfgen/read/loclist.h"
#include "dwarfgen/write/lists.h"

enum { ENTRIES = 20, UNIT_BASE = 0x1000 };

static void check_list(unsigned version, uint64_t *seed)
{
    struct sections sections = {0};
    struct lists lists = {&sections, version, UNIT_BASE};
    struct span spans[ENTRIES], span;
    uint64_t offset = lists_locations_begin(&lists);
    for (size_t i = 0; i < ENTRIES; i++) {
        spans[i].start = UNIT_BASE + random_below(seed, (uint64_t)1 << 34);
        spans[i].end = spans[i].start + 1 + random_below(seed, 5000);
        lists_location(&lists, spans[i], (struct bytes){(uint8_t *)&spans[i], i % sizeof span});
    }
    lists_locations_end(&lists);

    struct bytes whole = buffer_bytes(lists_location_section(&lists)), expression;
    struct loclist list = {cursor_at(whole, offset), version, UNIT_BASE};
    for (size_t i = 0; i < ENTRIES; i++) {
        assert_true(loclist_next(&list, &span, &expression));
        assert_memory_equal(&span, &spans[i], sizeof span);
        assert_int_equal(expression.size, i % sizeof span);
        assert_memory_equal(expression.data, &spans[i], expression.size);
    }
    assert_false(loclist_next(&list, &span, &expression) || list.entries.failed);

    whole.size = random_below(seed, whole.size);
    list = (struct loclist){cursor_at(whole, offset), version, UNIT_BASE};
    while (loclist_next(&list, &span, &expression))
        continue;
    assert_true(list.entries.failed);
    sections_deinit(&sections);
}

static void location_lists_come_back_and_truncation_shows(void **state)
{
    (void)state;
    uint64_t seed = 6;
    for (unsigned round = 0; round < 400; round++)
        check_list(4 + round % 2, &seed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(location_lists_come_back_and_truncation_shows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
