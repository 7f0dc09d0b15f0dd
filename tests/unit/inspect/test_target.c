/* This program is its own subject: its memory is a debugger's target, and its DWARF has layouts. */
#include <sys/auxv.h>

#include "inspect/value.h"
#include "tests/unit/unit.h"

enum { BASE = 0x10000, SIZE = 5 * 4096, HOLE = 2 * 4096 + 100, HOLE_END = 3 * 4096 + 50 };

static uint8_t memory[SIZE];

/* Like a debugger's, its readable ranges do not end at pages. */
static size_t read_with_hole(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    uint64_t at = address - BASE, end = at < HOLE ? HOLE : at < HOLE_END || at >= SIZE ? at : SIZE;
    size = size < end - at ? size : end - at;
    if (size)
        memcpy(out, memory + at, size);
    return size;
}

static void reads_stop_where_the_memory_does(void **state)
{
    (void)state;
    static uint8_t expected[SIZE], found[SIZE];
    uint64_t seed = 3;
    struct target target;
    struct buffer scratch = {0};
    target_open_debugger(&target, ARCH_X64, read_with_hole, NULL);
    for (int round = 0; round < 3000; round++) {
        if (round % 100 == 0) {
            for (size_t i = 0; i < SIZE; i++)
                memory[i] = (uint8_t)random_next(&seed);
            target_forget(&target);
        }
        uint64_t address = BASE - 50 + random_below(&seed, SIZE + 100);
        size_t size = 1 + random_below(&seed, round % 2 ? 200 : SIZE);
        size_t readable = read_with_hole(NULL, address, expected, size);
        assert_int_equal(target_read(&target, address, found, size), readable == size);
        struct bytes view = target_view(&target, address, size, &scratch);
        assert_int_equal(view.size, readable);
        if (readable)
            assert_memory_equal(view.data, expected, readable);
    }
    assert_int_equal(target_uint(&target, UINT64_MAX - 3, 8), 0);
    buffer_deinit(&scratch);
    target_close(&target);
}

enum mood { MOOD_LOW = -2, MOOD_HIGH = 70000 };

typedef const struct specimen {
    char tag;
    union {
        struct {
            int16_t low, high;
        };
        uint64_t whole;
    };
    volatile enum mood mood;
    const struct specimen *next;
    int32_t row[3];
} specimen_type;

static specimen_type second = {.low = -5, .high = 6, .mood = MOOD_LOW, .row = {7, -8, 9}};
specimen_type first_specimen = {.next = &second};

static size_t read_self(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    const uint8_t *objects[] = {(const uint8_t *)&first_specimen, (const uint8_t *)&second};
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        uint64_t offset = address - (uintptr_t)objects[i];
        if (offset < sizeof second && size <= sizeof second - offset) {
            memcpy(out, objects[i] + offset, size);
            return size;
        }
    }
    return 0;
}

static uint64_t value_number(struct target *target, struct target_value value, const char *path)
{
    uint64_t number = 0;
    assert_true(value_read(target, value_field(target, value, path), &number));
    return number;
}

static void values_follow_the_compilers_layouts(void **state)
{
    (void)state;
    struct elf_file file;
    struct error err;
    struct target target;
    target_open_debugger(&target, ARCH_X64, read_self, NULL);
    assert_true(elf_file_open(&file, "/proc/self/exe", &err));
    assert_true(layouts_open(&file, &target.layouts, &err));
    struct target_module program = {.module.bias = getauxval(AT_ENTRY) - file.header.e_entry};
    target.program = &program;

    struct target_value first = value_global(&target, "first_specimen");
    assert_int_equal(first.address, (uintptr_t)&first_specimen);
    assert_ptr_equal(first.layout, layouts_native(target.layouts, "specimen_type"));
    assert_int_equal(first.layout->size, sizeof second);
    assert_int_equal(value_number(&target, first, "next.low"), -5);
    assert_int_equal(value_number(&target, first, "next.high"), 6);
    assert_int_equal(value_number(&target, first, "next.mood"), MOOD_LOW);
    struct target_value row = value_field(&target, first, "next.row");
    uint64_t length = 0;
    assert_true(value_length(&target, row, &length));
    assert_int_equal(length, 3);
    assert_int_equal(value_number(&target, value_element(&target, row, 1), ""), -8);
    assert_null(value_element(&target, row, 3).layout);
    assert_null(value_field(&target, first, "next.next.tag").layout);
    assert_null(value_field(&target, first, "next.absent").layout);
    assert_null(value_global(&target, "absent").layout);
    uint64_t high;
    assert_true(layouts_enumerator(target.layouts, "mood", "MOOD_HIGH", &high));
    assert_int_equal(high, MOOD_HIGH);

    target_close(&target);
    elf_file_close(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_stop_where_the_memory_does),
        cmocka_unit_test(values_follow_the_compilers_layouts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
