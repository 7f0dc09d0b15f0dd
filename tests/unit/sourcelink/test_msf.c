#include <unistd.h>

#include "base/mapping.h"
#include "sourcelink/windows_pdb.h"
#include "tests/unit/unit.h"

#define PATH "test_msf.pdb"

/* The header, both free maps, the directory's list of pages, and a directory of no streams. */
static void write_empty(uint32_t page_size, struct buffer *out)
{
    buffer_add(out, "Microsoft C/C++ MSF 7.00\r\n\032DS\0\0", MSF_MAGIC_SIZE);
    const uint32_t header[] = {page_size, 2, 5, 4, 0, 3};
    buffer_add(out, header, sizeof header);
    buffer_align(out, 3 * (size_t)page_size, 0);
    buffer_u32(out, 4);
    buffer_align(out, 5 * (size_t)page_size, 0);
}

static void change(struct buffer *file, const struct msf_change *changes, size_t count)
{
    struct msf msf;
    struct mapping saved;
    struct error err;
    assert_true(msf_open(&msf, buffer_bytes(file), &err));
    assert_true(msf_save(&msf, changes, count, PATH, 0600, &err));
    assert_true(mapping_open(&saved, PATH, &err));
    file->size = 0;
    buffer_add(file, saved.bytes.data, saved.bytes.size);
    mapping_close(&saved);
    msf_close(&msf);
    unlink(PATH);
}

static void assert_holds(const struct buffer *file, const struct bytes *streams, uint32_t count)
{
    struct msf msf;
    struct error err;
    assert_true(msf_open(&msf, buffer_bytes(file), &err));
    assert_int_equal(msf.stream_count, count);
    for (uint32_t i = 0; i < count; i++) {
        struct bytes found = msf_read(&msf, i, &msf.arena);
        assert_int_equal(found.size, streams[i].size);
        assert_int_equal(memcmp(found.data, streams[i].data, found.size), 0);
    }
    msf_close(&msf);
}

/* With pages of 512 bytes, the large streams need a directory whose own list spans pages. */
static void random_changes_read_back(void **state)
{
    (void)state;
    enum { NOISE_SIZE = 9 << 20, ROUNDS = 6 };
    uint64_t seed = 1;
    struct buffer noise = {0};
    while (noise.size < NOISE_SIZE)
        buffer_u64(&noise, random_next(&seed));

    static const uint32_t page_sizes[] = {512, 4096, 65536};
    for (size_t i = 0; i < COUNT_OF(page_sizes); i++) {
        struct buffer file = {0};
        struct bytes streams[ROUNDS];
        uint32_t count = 0;
        write_empty(page_sizes[i], &file);
        for (int round = 0; round < ROUNDS; round++) {
            uint32_t stream = (uint32_t)random_below(&seed, count + 1);
            size_t size = round == 2 && i == 0
                              ? NOISE_SIZE - ROUNDS
                              : random_below(&seed, 3) * page_sizes[i] + random_below(&seed, 2);
            streams[stream] = (struct bytes){noise.data + round, size};
            count += stream == count;
            change(&file, &(struct msf_change){stream, streams[stream]}, 1);
            assert_holds(&file, streams, count);
        }
        buffer_deinit(&file);
    }
    buffer_deinit(&noise);
}

static void names_hash_as_in_microsofts_files(void **state)
{
    (void)state;
    assert_int_equal(named_streams_hash("sourcelink"), 0x3b3e3d6c);
    assert_int_equal(named_streams_hash("sourcelink$1"), 0x2a380cea);
    assert_int_equal(named_streams_hash("/LinkInfo"), 0x282209ed);
}

static void add_name(struct buffer *information, const char *name, uint32_t stream)
{
    struct named_streams table = {0};
    struct buffer grown = {0};
    assert_true(named_streams_read(&table, buffer_bytes(information)));
    named_streams_write_with(&table, name, stream, &grown);
    named_streams_deinit(&table);
    buffer_deinit(information);
    *information = grown;
}

/* One module, whose one file has a link. */
static void write_pdb(struct buffer *file)
{
    static const uint8_t no_names[52], dbi[132] = {[24] = 68, [64 + 34] = 6, [64 + 44] = 16};
    static const uint8_t module[16] = {0xf4, [4] = 8, [8] = 1};
    static const char names[] = "12345678\6\0\0\0\0/a.c",
                      map[] = "{\"documents\":{\"*\":\"a://*\"}}";
    struct buffer information = {0};
    buffer_add(&information, no_names, sizeof no_names);
    add_name(&information, "/names", 4);
    add_name(&information, "sourcelink$1", 5);
    const struct msf_change streams[] = {
        {0},
        {1, buffer_bytes(&information)},
        {2},
        {3, {dbi, sizeof dbi}},
        {4, {(const uint8_t *)names, sizeof names}},
        {5, {(const uint8_t *)map, strlen(map)}},
        {6, {module, sizeof module}},
    };
    write_empty(512, file);
    change(file, streams, COUNT_OF(streams));
    buffer_deinit(&information);
}

/* The number of files with a link, or -1 after an error. */
static int count_links(struct bytes file)
{
    struct windows_pdb pdb;
    struct sources sources = {0};
    struct error err;
    int count = 0;
    bool ok = windows_pdb_open(&pdb, file, PATH, &err) &&
              windows_pdb_map(&pdb, &sources.map, &err) &&
              windows_pdb_sources(&pdb, &sources, &err);
    vec_each (source, &sources.files)
        count += source->url != NULL;
    assert_true(ok || strncmp(err.text, PATH ": ", strlen(PATH) + 2) == 0);
    sources_deinit(&sources);
    windows_pdb_close(&pdb);
    return ok ? count : -1;
}

static void damage_is_an_error_or_harmless(void **state)
{
    (void)state;
    struct buffer file = {0};
    write_pdb(&file);
    assert_int_equal(count_links(buffer_bytes(&file)), 1);
    for (size_t size = 0; size < file.size; size += 37)
        assert_int_equal(count_links((struct bytes){file.data, size}), -1);

    enum { PAGE_COUNT = 10 };
    assert_int_equal(file.size, PAGE_COUNT * 512);
    uint64_t seed = 2;
    int error_count = 0;
    for (int round = 0; round < 5000; round++) {
        uint8_t *byte =
            &file.data[random_below(&seed, PAGE_COUNT) * 512 + random_below(&seed, 136)];
        uint8_t old = *byte;
        *byte = (uint8_t)(random_next(&seed) >> random_below(&seed, 64));
        error_count += count_links(buffer_bytes(&file)) < 0;
        *byte = old;
    }
    assert_in_range(error_count, 100, 4000);
    buffer_deinit(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_changes_read_back),
        cmocka_unit_test(names_hash_as_in_microsofts_files),
        cmocka_unit_test(damage_is_an_error_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
