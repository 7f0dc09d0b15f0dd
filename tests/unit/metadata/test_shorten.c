#include "tests/unit/unit.h"

#include "metadata/shorten.h"

static void add_random_type(struct buffer *text, uint64_t *seed, unsigned depth)
{
    static const char *const names[] = {"List", "名前", "é", "x[,]"};
    buffer_text(text, names[random_below(seed, 4)]);
    if (!depth)
        return;
    bool is_tuple = random_below(seed, 4) == 0;
    buffer_text(text, is_tuple ? "(" : "<");
    for (uint64_t left = 1 + random_below(seed, 3); left; left--)
        add_random_type(text, seed, depth - 1);
    buffer_text(text, is_tuple ? ")" : ">");
}

static int count(const char *text, const char *bytes)
{
    int found = 0;
    for (; *text; text++)
        found += strchr(bytes, *text) != NULL;
    return found;
}

static void assert_whole(const char *text)
{
    assert_int_equal(count(text, "<"), count(text, ">"));
    assert_int_equal(count(text, "(["), count(text, ")]"));
    /* The first and last bytes of the three characters beyond ASCII. */
    assert_int_equal(count(text, "\xc3"), count(text, "\xa9"));
    assert_int_equal(count(text, "\xe5"), count(text, "\x8d"));
}

static void names_fit_stay_whole_and_stay_distinct(void **state)
{
    (void)state;
    for (uint64_t seed = 7, round = 0; round < 2000; round++) {
        struct buffer a = {0}, b = {0};
        buffer_text(&a, "kept.");
        add_random_type(&a, &seed, round % 7);
        buffer_printf(&b, "%s!", buffer_cstring(&a));
        size_t size = a.size, limit = SHORTEST_LIMIT + random_below(&seed, 200);
        shorten(&a, 5, limit);
        shorten(&b, 5, limit);

        assert_true(size - 5 <= limit ? a.size == size : a.size - 5 <= limit);
        assert_memory_equal(a.data, "kept.", 5);
        assert_string_not_equal(buffer_cstring(&a), buffer_cstring(&b));
        assert_whole(buffer_cstring(&a));
        buffer_deinit(&a);
        buffer_deinit(&b);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(names_fit_stay_whole_and_stay_distinct)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
