/* Seeded checks of cursors, buffers, arenas and maps against plain expectations. */
#include "tests/unit/unit.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/map.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "base/vec.h"

static void numbers_come_back_and_truncation_shows(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        uint64_t value = random_next(&seed) >> random_below(&seed, 64);
        int64_t negated = (int64_t)(0 - value);
        struct buffer b = {0};
        buffer_uleb(&b, value);
        buffer_sleb(&b, negated);
        buffer_string(&b, "text");
        buffer_u32(&b, value);

        size_t size = round % 2 ? b.size : random_below(&seed, b.size);
        struct cursor c = cursor_at((struct bytes){b.data, size}, 0);
        uint64_t first = cursor_uleb(&c);
        int64_t second = cursor_sleb(&c);
        const char *text = cursor_string(&c);
        uint32_t last = cursor_u32(&c);
        assert_int_equal(c.failed, size < b.size);
        assert_int_equal(last, c.failed ? 0 : (uint32_t)value);
        assert_true(c.failed || (first == value && second == negated && strcmp(text, "text") == 0));
        buffer_deinit(&b);
    }
}

static void leb128_matches_the_examples_of_the_standard(void **state)
{
    (void)state;
    struct buffer b = {0};
    buffer_uleb(&b, 12857);
    buffer_sleb(&b, -129);
    buffer_sleb(&b, 127);
    assert_int_equal(b.size, 6);
    assert_memory_equal(b.data, "\xb9\x64\xff\x7e\xff\x00", 6);
    buffer_deinit(&b);
}

static void maps_agree_with_an_array(void **state)
{
    (void)state;
    enum { KEYS = 3000 };
    static uint64_t expected[KEYS];
    struct arena arena = {0};
    struct strmap texts = {0};
    struct intmap numbers = {0};
    uint64_t seed = 2;
    for (int round = 0; round < 4 * KEYS; round++) {
        uint64_t key = random_below(&seed, KEYS);
        const char *text = arena_printf(&arena, "%.0u", (unsigned)key); /* zero is the empty key */
        assert_int_equal(strmap_get(&texts, text, strlen(text)).number, expected[key]);
        assert_int_equal(intmap_get(&numbers, key << 32).number, expected[key]);
        expected[key] = random_next(&seed);
        strmap_slot(&texts, text, strlen(text))->number = expected[key];
        intmap_slot(&numbers, key << 32)->number = expected[key];
    }
    strmap_deinit(&texts);
    intmap_deinit(&numbers);
    arena_deinit(&arena);
}

static void arena_memory_is_zeroed_after_a_reset(void **state)
{
    (void)state;
    struct arena arena = {0};
    uint64_t seed = 3;
    for (int round = 0; round < 400; round++) {
        size_t size = 1 + random_below(&seed, round % 9 ? 500 : 90000);
        uint8_t *bytes = arena_array(&arena, uint8_t, size);
        assert_true(bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
        memset(bytes, 0xff, size);
        if (round % 5 == 0)
            arena_reset(&arena);
    }
    arena_deinit(&arena);
}

static void count_visit(void *visits, size_t index, unsigned worker)
{
    ((unsigned *)visits)[index] += worker < MOST_WORKERS;
}

static void every_task_runs_once(void **state)
{
    (void)state;
    unsigned visits[1000] = {0};
    parallel_for(1000, count_visit, visits);
    for (size_t i = 0; i < 1000; i++)
        assert_int_equal(visits[i], 1);
}

static bool succeed(void *count, struct error *err)
{
    (void)err;
    ++*(_Atomic int *)count;
    return true;
}

static bool fail_once(void *count, struct error *err)
{
    return succeed(count, err) && fail(err, ERR_IO, "once");
}

static bool fail_again(void *count, struct error *err)
{
    return succeed(count, err) && fail(err, ERR_IO, "again");
}

static void all_steps_run_and_the_first_failure_counts(void **state)
{
    (void)state;
    parallel_step *const steps[] = {succeed, fail_once, fail_again};
    _Atomic int count = 0;
    struct error err;
    assert_true(parallel_steps(steps, 1, &count, &err));
    assert_false(parallel_steps(steps, 3, &count, &err));
    assert_string_equal(err.text, "once");
    assert_int_equal(count, 4);
}

struct keyed {
    uint64_t key, place;
};

static int by_key_then_place(const void *a, const void *b)
{
    const struct keyed *first = a, *second = b;
    return first->key != second->key ? ORDER(first->key, second->key)
                                     : ORDER(first->place, second->place);
}

static void sorting_by_key_agrees_with_qsort_and_is_stable(void **state)
{
    (void)state;
    struct keyed ours[300], theirs[300];
    uint64_t seed = 4;
    for (size_t count = 0; count <= COUNT_OF(ours); count += 3) {
        uint64_t mask = random_next(&seed) >> random_below(&seed, 64) << random_below(&seed, 64);
        for (size_t i = 0; i < count; i++)
            ours[i] = theirs[i] = (struct keyed){random_next(&seed) & mask, i};
        sort_by_key(ours, count, sizeof *ours);
        qsort(theirs, count, sizeof *theirs, by_key_then_place);
        assert_memory_equal(ours, theirs, count * sizeof *ours);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_come_back_and_truncation_shows),
        cmocka_unit_test(leb128_matches_the_examples_of_the_standard),
        cmocka_unit_test(maps_agree_with_an_array),
        cmocka_unit_test(arena_memory_is_zeroed_after_a_reset),
        cmocka_unit_test(every_task_runs_once),
        cmocka_unit_test(all_steps_run_and_the_first_failure_counts),
        cmocka_unit_test(sorting_by_key_agrees_with_qsort_and_is_stable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
