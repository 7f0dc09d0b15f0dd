#include "tests/unit/unit.h"

#include <libdeflate.h>

#include "image/rewrite.h"

static void four_bytes_reach_any_crc(void **state)
{
    (void)state;
    uint64_t seed = 4;
    for (int round = 0; round < 1000; round++) {
        uint32_t current = (uint32_t)random_next(&seed), wanted = (uint32_t)random_next(&seed);
        uint32_t bytes = crc_steering_bytes(current, wanted);
        assert_int_equal(libdeflate_crc32(current, &bytes, sizeof bytes), wanted);
    }
}

static void sections_are_replaced_added_and_dropped(void **state)
{
    (void)state;
    static uint8_t text[5000] = "compressible";
    struct elf_file self, copy;
    struct error err;
    assert_true(elf_file_open(&self, "/proc/self/exe", &err));
    struct rewrite rewrite = {&self, .keeps_crc = true, .crc = 0x12345678};
    vec_push(&rewrite.changes,
             (struct section_change){".debug_line", {text, sizeof text}, 0, true});
    vec_push(&rewrite.changes, (struct section_change){".added", {text, 3}});
    vec_push(&rewrite.changes, (struct section_change){".debug_info"});
    vec_push(&rewrite.changes, (struct section_change){".streamed", .is_streamed = true});
    assert_true(rewrite_open(&rewrite, "copy", &err));
    assert_true(rewrite_stream(&rewrite, (struct bytes){text, 3}, &err));
    assert_true(rewrite_stream(&rewrite, (struct bytes){text + 3, 2}, &err));
    assert_true(rewrite_commit(&rewrite, &err));

    assert_true(elf_file_open(&copy, "copy", &err) && elf_file_inflate(&copy, &err));
    assert_true(elf_file_section(&copy, ".debug_line")->stored.size < 200);
    assert_memory_equal(elf_file_data(&copy, ".debug_line").data, text, sizeof text);
    assert_int_equal(elf_file_data(&copy, ".added").size, 3);
    assert_true(bytes_equal(elf_file_data(&copy, ".streamed"), (struct bytes){text, 5}));
    assert_null(elf_file_section(&copy, ".debug_info"));
    uint32_t names = elf_file_section(&copy, ".symtab")->header.sh_link;
    assert_string_equal(copy.sections.items[names].name, ".strtab");
    struct bytes code = elf_file_data(&self, ".text");
    assert_memory_equal(elf_file_data(&copy, ".text").data, code.data, code.size);
    assert_int_equal(libdeflate_crc32(0, copy.mapping.bytes.data, copy.mapping.bytes.size),
                     0x12345678);
    rewrite_close(&rewrite);
    elf_file_close(&self);
    elf_file_close(&copy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(four_bytes_reach_any_crc),
        cmocka_unit_test(sections_are_replaced_added_and_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
