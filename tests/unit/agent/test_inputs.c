#include "tests/unit/unit.h"

#include <elf.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/image_file.h"
#include "agent/own_memory.h"
#include "agent/protocol.h"
#include "agent/standalone/stream.h"
#include "stacks/elf_bytes.h"
#include "stacks/function_index.h"

static void add_string(struct sink *out, const char *text)
{
    sink_u32(out, strlen(text) + 1);
    sink_utf16(out, text);
}

static struct sink newest_collect(void)
{
    struct sink out = {0};
    sink_add(&out, "DOTNET_IPC_V1\0\0\0\x02\x06\0\0", MESSAGE_HEADER_SIZE);
    sink_add(&out, (uint32_t[]){0, 16, 1, 0, 0}, 20); /* streaming, MB, nettrace, no rundown */
    sink_u8(&out, true);
    sink_u32(&out, 1);
    sink_u64(&out, KEYWORD_GC | KEYWORD_EXCEPTION);
    sink_u32(&out, LEVEL_ERROR);
    add_string(&out, RUNTIME_PROVIDER);
    add_string(&out, "a=b");
    sink_u8(&out, false);
    sink_add(&out, (uint32_t[]){1, RUNTIME_GC_START}, 8);
    sink_patch(&out, 14, out.size, 2);
    return out;
}

/* In a block of just that size, for the sanitizer's sake. */
static uint8_t *damaged(struct bytes whole, size_t size, size_t reach, int changes, uint64_t *seed)
{
    uint8_t *copy = malloc(size);
    memcpy(copy, whole.data, size);
    while (changes--)
        copy[random_below(seed, reach < size ? reach : size)] = (uint8_t)random_next(seed);
    return copy;
}

static void a_command_that_is_cut_short_is_refused_and_a_damaged_one_does_no_harm(void **state)
{
    (void)state;
    struct sink whole = newest_collect();
    struct ipc_command command;
    assert_int_equal(message_size(sink_bytes(&whole)), whole.size);
    assert_int_equal(ipc_command_parse(sink_bytes(&whole), &command), 0);
    assert_int_equal(command.request.records, 1U << RECORD_EXCEPTION);

    uint64_t seed = 11;
    for (size_t round = 0; round < 50 * whole.size; round++) {
        size_t size = MESSAGE_HEADER_SIZE + round % (whole.size - MESSAGE_HEADER_SIZE);
        bool is_intact = round < whole.size;
        uint8_t *copy = damaged(sink_bytes(&whole), size, size, is_intact ? 0 : 2, &seed);
        memcpy(copy + 14, &size, 2);
        uint32_t error = ipc_command_parse((struct bytes){copy, size}, &command);
        assert_true(!is_intact || error == ERROR_BAD_ENCODING);
        free(copy);
    }
    sink_deinit(&whole);
}

static void a_damaged_library_is_not_read_out_of_bounds(void **state)
{
    (void)state;
    struct bytes file = image_file_map("/proc/self/exe");
    struct function_symbol symbol;
    Elf64_Ehdr header;
    memcpy(&header, file.data, sizeof header);
    struct function_index index;
    function_index_init(&index, file, (struct bytes){0});
    assert_true(function_index_find(&index, header.e_entry + 1, &symbol));
    assert_false(function_index_find(&index, file.size << 8, &symbol));
    function_index_deinit(&index);
    assert_string_equal(symbol.name, "_start");
    assert_true(elf_bytes_build_id(file).size);

    uint64_t seed = 12;
    for (int round = 0; round < 200; round++) {
        size_t size = round % 2 ? file.size : 1 + random_below(&seed, file.size);
        uint8_t *copy = damaged(file, size, 1024, 30, &seed);
        for (int i = 0; i < 30 && size == file.size; i++)
            copy[header.e_shoff + random_below(&seed, size - header.e_shoff)] = 0xff;
        function_index_init(&index, (struct bytes){copy, size}, (struct bytes){0});
        function_index_find(&index, header.e_entry, &symbol);
        function_index_deinit(&index);
        assert_true(elf_bytes_build_id((struct bytes){copy, size}).size <= size);
        free(copy);
    }
    image_file_unmap(file);
}

static void only_what_is_mapped_is_read(void **state)
{
    (void)state;
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + page, page, PROT_NONE);
    pages[page - 8] = 7;
    for (int may_vanish = 0; may_vanish < 2; may_vanish++) {
        struct own_memory memory = {.may_vanish = may_vanish};
        uint64_t word, edge = (uint64_t)pages + page;
        assert_true(own_memory_read(&memory, edge - 8, &word, 8) && word == 7);
        assert_false(own_memory_read(&memory, edge - 7, &word, 8));
        assert_false(own_memory_read(&memory, 0, &word, 8));
        assert_false(own_memory_read(&memory, UINT64_MAX - 3, &word, 8));
    }
    munmap(pages, 2 * page);
}

static void a_full_queue_drops_and_recovers(void **state)
{
    (void)state;
    enum { LIMIT = 1 << 20 };
    static struct trace_stream trace;
    uint64_t seed = 13, frames[FRAME_LIMIT] = {0};
    struct event_record record = {RECORD_SAMPLE, .frames = frames, .frame_count = FRAME_LIMIT};
    size_t written = 0;
    assert_true(stream_open(&trace, LIMIT));
    for (int i = 0; i < 5000; i++) {
        frames[0] = random_next(&seed);
        written += stream_write(&trace, &record);
    }
    assert_in_range(written * sizeof frames, LIMIT / 2, LIMIT + LIMIT / 4);
    assert_int_equal(trace.sequence, 5000);
    for (struct sink bytes; stream_take(&trace, &bytes);)
        sink_deinit(&bytes);
    assert_true(stream_write(&trace, &record));
    stream_close(&trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_command_that_is_cut_short_is_refused_and_a_damaged_one_does_no_harm),
        cmocka_unit_test(a_damaged_library_is_not_read_out_of_bounds),
        cmocka_unit_test(only_what_is_mapped_is_read),
        cmocka_unit_test(a_full_queue_drops_and_recovers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
