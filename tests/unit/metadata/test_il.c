#include "tests/unit/unit.h"

#include "base/memory.h"
#include "metadata/il.h"

/* Every operand is full of bytes that would read as `stloc.0` or `ret`. */
static const uint8_t code[] = {
    0x21, 0x0a, 0x0a, 0x0a, 0x0a, 0x2a, 0x2a, 0x2a, 0x2a, /* ldc.i8 */
    0x0c,                                                 /* stloc.2 */
    0x45, 1,    0,    0,    0,    0x2a, 0x0a, 0x0a, 0x0a, /* switch */
    0x10, 0x2a,                                           /* starg.s 42 */
    0xfe, 0x15, 0x0a, 0x0a, 0x0a, 0x2a,                   /* initobj */
    0xfe, 0x0d, 0x0a, 0x01,                               /* ldloca 266 */
    0x6f, 0x2a, 0x0a, 0x0a, 0x0a,                         /* callvirt */
    0x2a,                                                 /* ret */
};

static void uses_are_found_and_operands_skipped(void **state)
{
    (void)state;
    const struct il_use expected[] = {
        {IL_STORE_LOCAL, 2, 9},      {IL_SWITCH, 1, 10},          {IL_STORE_ARGUMENT, 42, 19},
        {IL_HELPER, 0x2a0a0a0a, 21}, {IL_ADDRESS_LOCAL, 266, 27}, {IL_CALL, 0x0a0a0a2a, 31},
        {IL_RETURN, 0, 36},
    };
    for (size_t size = 0; size <= sizeof code; size++) {
        struct cursor c = cursor_at((struct bytes){code, size}, 0);
        size_t count = 0;
        for (struct il_use use; il_next_use(&c, &use); count++)
            assert_memory_equal(&use, &expected[count], sizeof use);
        assert_int_equal(count == COUNT_OF(expected), size == sizeof code);
    }
}

static void jumps_count_from_the_next_instruction(void **state)
{
    (void)state;
    static const uint8_t jumps[] = {
        0x2c, 0x02,                                                       /* 0: brfalse.s 4 */
        0x2b, 0xfc,                                                       /* 2: br.s 0 */
        0xdd, 0xf9, 0xff, 0xff, 0xff,                                     /* 4: leave 2 */
        0x45, 2,    0,    0,    0,    1, 0, 0, 0, 0xea, 0xff, 0xff, 0xff, /* 9: switch 23, 0 */
        0xfe, 0x1a,                                                       /* 22: rethrow */
    };
    const struct il_use expected[] = {
        {IL_BRANCH, 4, 0}, {IL_JUMP, 0, 2}, {IL_LEAVE, 2, 4}, {IL_SWITCH, 2, 9}, {IL_THROW, 0, 22},
    };
    struct bytes il = {jumps, sizeof jumps};
    struct cursor c = cursor_at(il, 0);
    struct il_use use;
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_true(il_next_use(&c, &use));
        assert_memory_equal(&use, &expected[i], sizeof use);
    }
    assert_int_equal(il_switch_target(il, expected[3], 0), 23);
    assert_int_equal(il_switch_target(il, expected[3], 1), 0);
}

static void clauses_are_read_in_both_formats(void **state)
{
    (void)state;
    static const uint8_t small[] = {2, 0, 1, 1, 10, 11, 1, 5, 0, 0, 0, 0};
    static const uint8_t fat[] = {1, 0, 0, 0, 4, 0, 0, 0, 0, 1, 0, 0,
                                  9, 1, 0, 0, 7, 0, 0, 0, 4, 1, 0, 0};
    struct il_clause clause;
    struct il_clauses table = {cursor_at((struct bytes){small, sizeof small}, 0)};
    assert_true(il_next_clause(&table, &clause) && clause.is_finally);
    assert_memory_equal(&clause, ((uint32_t[]){257, 267, 267, 272, 267}), 5 * sizeof(uint32_t));
    assert_false(il_next_clause(&table, &clause));

    table = (struct il_clauses){cursor_at((struct bytes){fat, sizeof fat}, 0), .is_fat = true};
    assert_true(il_next_clause(&table, &clause) && !clause.is_finally);
    assert_memory_equal(&clause, ((uint32_t[]){4, 260, 265, 272, 260}), 5 * sizeof(uint32_t));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uses_are_found_and_operands_skipped),
        cmocka_unit_test(jumps_count_from_the_next_instruction),
        cmocka_unit_test(clauses_are_read_in_both_formats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
