#include "tests/unit/unit.h"

#include "base/buffer.h"
#include "metadata/il_alignment.h"

enum { LDC_I4_S = 0x1f, POP = 0x26, RET = 0x2a, BR_S = 0x2b, BRTRUE_S = 0x2d, BRTRUE = 0x3a };
enum { MOST_BLOCKS = 12, ROUNDS = 500 };

/* A block loads a number and jumps on it to another, or goes on to the next. */
struct block {
    unsigned filler_count, target;
    bool is_dead; /* the compiler replaces it with a jump to itself */
};

struct body {
    struct buffer il;
    uint32_t starts[MOST_BLOCKS + 1];
};

static unsigned next_random(uint32_t *seed, unsigned limit)
{
    *seed = *seed * 1664525 + 1013904223;
    return (*seed >> 16) % limit;
}

/* Twice, since a jump forwards needs the offsets of the first time. */
static void write_body(const struct block *blocks, size_t count, bool is_rewritten,
                       struct body *out)
{
    for (unsigned pass = 0; pass < 2; pass++) {
        out->il.size = 0;
        for (size_t i = 0; i < count; i++) {
            out->starts[i] = (uint32_t)out->il.size;
            if (is_rewritten && blocks[i].is_dead) {
                buffer_add(&out->il, (uint8_t[]){BR_S, 0xfe}, 2);
                continue;
            }
            for (unsigned k = 0; k < blocks[i].filler_count; k++)
                buffer_add(&out->il, (uint8_t[]){LDC_I4_S, RET, POP}, 3);
            buffer_add(&out->il, (uint8_t[]){LDC_I4_S, 1, is_rewritten ? BRTRUE : BRTRUE_S}, 3);
            uint32_t target = out->starts[blocks[i].target];
            if (is_rewritten)
                buffer_u32(&out->il, target - (uint32_t)(out->il.size + 4));
            else
                buffer_u8(&out->il, (uint8_t)(target - (out->il.size + 1)));
        }
        out->starts[count] = (uint32_t)out->il.size;
        buffer_u8(&out->il, RET);
    }
}

static void find_reached(const struct block *blocks, size_t count, size_t i, bool *is_reached)
{
    if (i == count || is_reached[i] || blocks[i].is_dead)
        return;
    is_reached[i] = true;
    find_reached(blocks, count, i + 1, is_reached);
    find_reached(blocks, count, blocks[i].target, is_reached);
}

static void live_blocks_are_found_again(void **state)
{
    (void)state;
    uint32_t seed = 1;
    size_t moved_count = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct block blocks[MOST_BLOCKS];
        size_t count = 1 + next_random(&seed, MOST_BLOCKS);
        for (size_t i = 0; i < count; i++)
            blocks[i] = (struct block){next_random(&seed, 3), next_random(&seed, count + 1),
                                       i && !next_random(&seed, 4)};
        struct body original = {0}, given = {0};
        write_body(blocks, count, false, &original);
        write_body(blocks, count, true, &given);
        bool is_reached[MOST_BLOCKS] = {0};
        find_reached(blocks, count, 0, is_reached);

        struct arena arena = {0};
        const uint32_t *offsets =
            il_align(&(struct record_il){buffer_bytes(&given.il)}, buffer_bytes(&original.il),
                     (struct il_clauses){0}, &arena);
        assert_non_null(offsets);
        for (size_t i = 0; i < count; i++) {
            assert_int_equal(offsets[given.starts[i]],
                             is_reached[i] ? original.starts[i] : IL_UNALIGNED);
            moved_count += is_reached[i] && given.starts[i] != original.starts[i];
        }
        arena_deinit(&arena);
        buffer_deinit(&original.il);
        buffer_deinit(&given.il);
    }
    assert_true(moved_count > ROUNDS);
}

static void another_body_is_refused_at_any_length(void **state)
{
    (void)state;
    static const uint8_t original[] = {LDC_I4_S, 1, BRTRUE_S, 1, RET, LDC_I4_S, 2, RET};
    static const uint8_t given[] = {LDC_I4_S, 1, BRTRUE_S, 1, RET, POP, RET};
    struct arena arena = {0};
    for (size_t size = 0; size <= sizeof original; size++)
        assert_null(il_align(&(struct record_il){{given, sizeof given}},
                             (struct bytes){original, size}, (struct il_clauses){0}, &arena));
    arena_deinit(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(live_blocks_are_found_again),
        cmocka_unit_test(another_body_is_refused_at_any_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
