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
        {IL_STORE_LOCAL, 2, 9},    {IL_STORE_ARGUMENT, 42, 19}, {IL_ADDRESS_LOCAL, 266, 27},
        {IL_CALL, 0x0a0a0a2a, 31}, {IL_RETURN, 0, 36},
    };
    for (size_t size = 0; size <= sizeof code; size++) {
        struct cursor c = cursor_at((struct bytes){code, size}, 0);
        size_t count = 0;
        for (struct il_use use; il_next_use(&c, &use); count++)
            assert_memory_equal(&use, &expected[count], sizeof use);
        assert_int_equal(count == COUNT_OF(expected), size == sizeof code);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(uses_are_found_and_operands_skipped)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
