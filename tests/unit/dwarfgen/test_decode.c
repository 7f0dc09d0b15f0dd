#include "tests/unit/unit.h"

#include <stdlib.h>

#include "base/memory.h"
#include "image/code/x64_cache.h"

#define X(n) register_bit(n)
#define V(n) register_bit(FIRST_VECTOR + (n))

/* The words are llvm-mc's for the text beside them. */
static void arm64_instructions_write_what_their_text_says(void **state)
{
    (void)state;
    const struct {
        uint32_t word;
        register_set writes;
        const char *text;
    } cases[] = {
        {0x91001020, X(0), "add x0, x1, #4"},
        {0xf10042b5, X(21), "subs x21, x21, #16"},
        {0x7100041f, 0, "cmp w0, #1"},
        {0x910003bf, X(31), "mov sp, x29"},
        {0x927cec3f, X(31), "and sp, x1, #0xfffffffffffffff0"},
        {0xea1502bf, 0, "tst x21, x21"},
        {0xfa421024, 0, "ccmp x1, x2, #4, ne"},
        {0x1a850083, X(3), "csel w3, w4, w5, eq"},
        {0x9b020c20, X(0), "madd x0, x1, x2, x3"},
        {0xcb2163ff, X(31), "sub sp, sp, x1"},
        {0xf2a00031, X(17), "movk x17, #1, lsl #16"},
        {0xd53bd041, X(1), "mrs x1, tpidr_el0"},
        {0xd5033bbf, 0, "dmb ish"},
        {0xa8c27bfd, X(29) | X(30) | X(31), "ldp x29, x30, [sp], #32"},
        {0x6dbf27e8, X(31), "stp d8, d9, [sp, #-16]!"},
        {0x3dc00823, V(3), "ldr q3, [x1, #32]"},
        {0xb8804462, X(2) | X(3), "ldrsw x2, [x3], #4"},
        {0xb8696bff, 0, "ldr wzr, [sp, x9]"},
        {0xf9800000, 0, "prfm pldl1keep, [x0]"},
        {0xc806fd84, X(6), "stlxr w6, x4, [x12]"},
        {0xb8e10062, X(2), "ldaddal w1, w2, [x3]"},
        {0xc8e1fc62, X(1), "casal x1, x2, [x3]"},
        {0xf8bfc0a4, X(4), "ldapr x4, [x5]"},
        {0x994040a7, X(7), "ldapur w7, [x5, #4]"},
        {0x4cdf801e, V(30) | V(31) | X(0), "ld2 {v30.16b, v31.16b}, [x0], #32"},
        {0x1e780041, X(1), "fcvtzs w1, d2"},
        {0x9e620041, V(1), "scvtf d1, x2"},
        {0x9e660083, X(3), "fmov x3, d4"},
        {0x1e612000, 0, "fcmp d0, d1"},
        {0x1e612805, V(5), "fadd d5, d0, d1"},
        {0x0e073c22, X(2), "umov w2, v1.b[3]"},
        {0x4e040c41, V(1), "dup v1.4s, w2"},
        {0x4f00e410, V(16), "movi v16.16b, #0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct insn insn;
        assert_true(
            decode_arm64((struct bytes){(const uint8_t *)&cases[i].word, 4}, 0x1000, &insn));
        if (insn.writes != cases[i].writes)
            fail_msg("%s writes %#llx\n", cases[i].text, (unsigned long long)insn.writes);
    }
}

static struct insn x64(const char *bytes, size_t size)
{
    struct insn insn;
    assert_true(decode_x64((struct bytes){(const uint8_t *)bytes, size}, 0x1000, &insn));
    assert_int_equal(insn.size, size);
    return insn;
}

static void x64_instructions_show_their_hidden_effects(void **state)
{
    (void)state;
    assert_int_equal(x64("\x48\xf7\xe6", 3).writes, X(X64_RAX) | X(X64_RDX)); /* mul rsi */
    assert_int_equal(x64("\xf3\x48\xab", 3).writes, X(X64_RDI) | X(X64_RCX)); /* rep stosq */
    assert_int_equal(x64("\x31\xc9", 2).reads, 0);                            /* xor ecx, ecx */
    assert_int_equal(x64("\x0f\x44\xc1", 3).reads, X(X64_RAX) | X(X64_RCX));  /* cmove eax, ecx */
    assert_int_equal(x64("\x5b", 1).memory.moved[0], X64_RBX);                /* pop rbx */
    assert_int_equal(x64("\xeb\xfe", 2).target, 0x1000);                      /* jmp to itself */
}

static void assert_same(const struct insn *a, const struct insn *b)
{
    assert_true(a->size == b->size && a->vaddr == b->vaddr && a->target == b->target);
    assert_true(a->reads == b->reads && a->writes == b->writes && a->value == b->value);
    assert_int_equal(a->memory.displacement, b->memory.displacement);
}

static void the_cache_decodes_any_bytes_as_the_decoder_does(void **state)
{
    (void)state;
    static const uint8_t common[] = {0x48, 0x8d, 0x05, 0x74, 0xe8, 0x00, 0x8b, 0x45, 0x0f, 0x84};
    uint8_t bytes[20000];
    uint64_t seed = 5;
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = i % 7 ? common[random_below(&seed, sizeof common)] : (uint8_t)random_next(&seed);

    struct x64_cache *cache = x64_cache_new();
    for (size_t i = 0; i < sizeof bytes; i++) {
        struct bytes rest = {bytes + i, sizeof bytes - i};
        struct insn direct, cached;
        bool is_valid = decode_x64(rest, 0x100000 + i, &direct);
        assert_int_equal(x64_cache_decode(cache, rest, 0x100000 + i, &cached),
                         is_valid ? direct.size : 0);
        if (is_valid)
            assert_same(&direct, &cached);
        assert_true(!decode_arm64(rest, 0x100000, &direct) || rest.size >= 4);
    }
    free(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arm64_instructions_write_what_their_text_says),
        cmocka_unit_test(x64_instructions_show_their_hidden_effects),
        cmocka_unit_test(the_cache_decodes_any_bytes_as_the_decoder_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
