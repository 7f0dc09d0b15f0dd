#include "tests/unit/unit.h"

#include "verifier/hydration.h"

static const uint8_t stream[] = {
    2 << 3 | 0,  'a', 'b',       /* copy 2 bytes */
    29 << 3 | 1, 2,              /* skip 28 + 2 */
    7 << 3 | 2,                  /* a relative pointer from the table: 4 */
    7 << 3 | 3,                  /* a pointer from the table: 8 */
    1 << 3 | 4,  9,   9,   9, 9, /* one relative pointer: 4 */
    1 << 3 | 5,  9,   9,   9, 9, /* one pointer: 8 */
    1 << 3 | 0,  'z',
};

enum { SIZE = 57 };

static size_t replay(size_t stream_size, uint8_t *out, size_t size)
{
    struct cursor commands = cursor_at((struct bytes){stream, stream_size}, 0);
    return hydration_replay(&commands, out, size);
}

static void every_command(void **state)
{
    (void)state;
    uint8_t out[SIZE] = {0}, expected[SIZE] = {'a', 'b', [SIZE - 1] = 'z'};
    assert_int_equal(replay(sizeof stream, out, SIZE), SIZE);
    assert_memory_equal(out, expected, SIZE);
}

static void stops_at_either_end(void **state)
{
    (void)state;
    uint8_t out[SIZE];
    for (size_t cut = 0; cut < sizeof stream; cut++)
        assert_true(replay(cut, out, SIZE) < SIZE);
    for (size_t room = 0; room < SIZE; room++)
        assert_true(replay(sizeof stream, out + SIZE - room, room) <= room);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command),
        cmocka_unit_test(stops_at_either_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
