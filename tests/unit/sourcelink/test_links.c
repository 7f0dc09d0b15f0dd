#include "base/net/http.h"
#include "base/net/url.h"
#include "sourcelink/cache.h"
#include "sourcelink/lenient_json.h"
#include "sourcelink/section.h"
#include "tests/unit/unit.h"

static struct bytes bytes_of(const char *text)
{
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

static void random_text(uint64_t *seed, const char *alphabet, char *out, size_t capacity)
{
    size_t size = random_below(seed, capacity);
    for (size_t i = 0; i < size; i++)
        out[i] = alphabet[random_below(seed, strlen(alphabet))];
    out[size] = 0;
}

static void the_most_exact_key_wins(void **state)
{
    (void)state;
    static const char text[] =
        "{\"documents\": {\"*\": \"https://any/*\", \"/a/*\": \"https://a/*?raw\","
        "\"/a/b*\": \"https://ab/*\", \"/a/b/c\": \"https://lower\", \"/a/b/C\": \"https://upper\","
        "\"C:\\\\Müller\\\\*\": \"https://m/*\"}}";
    static const char *const cases[][2] = {
        {"x", "https://any/x"},        {"/A/X y+#%.cs", "https://a/X%20y%2B%23%25.cs?raw"},
        {"/a/bc/d", "https://ab/c/d"}, {"/a/b", "https://ab/"},
        {"/a/b/c", "https://lower"},   {"/a/b/C", "https://upper"},
        {"/A/B/C", "https://lower"},   {"c:/MÜLLER\\é\\f", "https://m/%C3%A9/f"},
    };
    struct url_map map = {0};
    struct error err;
    assert_true(url_map_parse(&map, bytes_of(text), REPEATS_REFUSED, &err));
    assert_false(map.was_tidied);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(url_map_resolve(&map, cases[i][0], &map.arena, NULL), cases[i][1]);
    assert_null(url_map_resolve(&map, "/a/*", &map.arena, NULL));
    url_map_deinit(&map);
}

static void a_written_map_reads_back_untouched(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        struct url_map map = {0}, again = {0};
        struct buffer text = {0};
        struct error err;
        char key[16] = "k";
        random_text(&seed, "\\\"/,}] tnu0", key + 1, sizeof key - 1);
        url_map_add_exact(&map, key, "https://host//a,}");
        url_map_write(&map, JSON_INDENT(round % 3), &text);
        assert_true(url_map_parse(&again, buffer_bytes(&text), REPEATS_REFUSED, &err));
        assert_false(again.was_tidied);
        assert_string_equal(again.links.items[0].key, key);
        buffer_deinit(&text);
        url_map_deinit(&map);
        url_map_deinit(&again);
    }
}

static void tidying_keeps_line_numbers(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int round = 0; round < 20000; round++) {
        char text[24];
        struct buffer tidy = {0};
        struct error err;
        random_text(&seed, "\\\"/*,}\n u1", text, sizeof text);
        assert_true(lenient_json_tidy(bytes_of(text), &tidy, &err));
        int lines = 0;
        for (const char *c = text; *c; c++)
            lines += *c == '\n';
        for (const char *c = buffer_cstring(&tidy); *c; c++)
            lines -= *c == '\n';
        assert_int_equal(lines, 0);
        buffer_deinit(&tidy);
    }
}

static void credentials_go_and_the_rest_stays(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"https://me:p@ss#?@host:8/a@b", "https://host:8/a@b"},
        {"https://token@host", "https://host"},
        {"https://host/*?Private_Token=x", "https://host/*"},
        {"https://host/*?sig=x&sv=1&api_key=y&at=2#part", "https://host/*?sv=1&at=2#part"},
        {"https://host/i?api-version=1.0&path=/*", "https://host/i?api-version=1.0&path=/*"},
        {"https://host/?p=a.git;a=blob_plain;f=*", "https://host/?p=a.git;a=blob_plain;f=*"},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(url_without_credentials(cases[i][0], &arena), cases[i][1]);
    arena_deinit(&arena);
}

/* Only asks: nothing is sent. */
static void plain_http_is_for_this_machine_alone(void **state)
{
    (void)state;
    static const struct {
        const char *url;
        bool is_allowed;
    } cases[] = {
        {"https://host.invalid/a", true},      {"HTTP://LOCALHOST:8/a", true},
        {"http://127.8.0.1/a", true},          {"http://[::1]:8/a", true},
        {"http://host.invalid/a", false},      {"http://localhost.invalid/a", false},
        {"http://127.0.0.1.invalid/a", false}, {"http://127.0.0.1@host.invalid/a", false},
        {"gopher://localhost/a", false},       {"localhost/a", false},
    };
    struct http *http;
    struct error err;
    assert_true(http_open(&http, &err));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(url_is_secure(cases[i].url), cases[i].is_allowed);
        assert_int_equal(http_allows(http, &(struct http_request){cases[i].url}, &err),
                         cases[i].is_allowed);
    }
    assert_false(http_allows(http, &(struct http_request){"http://host.invalid#@127.0.0.1"}, &err));
    assert_true(http_allows(
        http, &(struct http_request){"http://host.invalid", .allows_plain_http = true}, &err));
    http_close(http);
}

static void no_path_leaves_its_folder(void **state)
{
    (void)state;
    uint64_t seed = 3;
    struct arena arena = {0};
    for (int round = 0; round < 20000; round++, arena_reset(&arena)) {
        char path[14];
        random_text(&seed, "../\\a\n", path, sizeof path);
        const char *safe = cache_safe_path(path, &arena);
        const char *whole = arena_printf(&arena, "/%s/", safe);
        assert_false(strstr(whole, "/../") || strstr(whole, "/./") || strstr(whole, "//") ||
                     strpbrk(whole, "\\\n"));
        assert_string_equal(cache_safe_path(safe, &arena), safe);
    }
    assert_string_equal(source_plain_path("/a/./b//../c\\d", &arena), "/a/c/d");
    arena_deinit(&arena);
}

static void checksums_of_the_standards_examples(void **state)
{
    (void)state;
    static const char *const of_abc[] = {
        "md5:900150983cd24fb0d6963f7d28e17f72",
        "sha1:a9993e364706816aba3e25717850c26c9cd0d89d",
        "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(of_abc); i++) {
        struct checksum checksum = checksum_parse(of_abc[i]);
        assert_string_equal(checksum_text(&checksum, &arena), of_abc[i]);
        assert_true(checksum_matches(&checksum, bytes_of("abc")));
        assert_false(checksum_matches(&checksum, bytes_of("abd")));
    }
    arena_deinit(&arena);
}

static void a_password_with_a_slash_is_refused(void **state)
{
    (void)state;
    static const char *const maps[] = {"{\"documents\": {\"a\": \"https://me:a/b@host\"}}",
                                       "{\"documents\": {\"a\": \"https://me:/ab@host\"}}"};
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        struct url_map map = {0};
        struct error err;
        assert_false(url_map_parse(&map, bytes_of(maps[i]), REPEATS_REFUSED, &err));
        assert_non_null(strstr(err.text, "a password with a slash"));
        url_map_deinit(&map);
    }
}

/* Any number of a PDB's documents can share one text. */
static void embedded_texts_end_where_their_section_is_full(void **state)
{
    (void)state;
    enum { TEXT_SIZE = 129 << 20 };
    uint8_t *text = memory_zeroed(TEXT_SIZE, 1);
    struct sources sources = {0};
    struct source_sections sections = {0};
    static const char *const paths[] = {"first", "second", "small"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        sources_add(&sources, (struct source){paths[i], .is_embedded = true, .is_deflated = true,
                                              .embedded = {text, i < 2 ? TEXT_SIZE : 1}});
    source_sections_write(&sources, &sections);
    assert_int_equal(sections.embedded.size, TEXT_SIZE + 1);
    assert_non_null(strstr(buffer_cstring(&sections.links), "\"second\":{}"));
    source_sections_deinit(&sections);
    sources_deinit(&sources);
    free(text);
}

static void a_gitlab_url_has_its_twin_in_the_api(void **state)
{
    (void)state;
    static const char *const others[] = {"https://h/a/raw/1/f", "https://h/-/raw/1/f",
                                         "https://h/a/-/raw/1", "https://h/a?x=/-/raw/1/f",
                                         "a/-/raw/1/f"};
    struct arena arena = {0};
    assert_string_equal(
        url_in_gitlab_api("https://h:1/a/b/-/raw/1f/s/x%20y.cs?inline=0", &arena),
        "https://h:1/api/v4/projects/a%2Fb/repository/files/s%2Fx%20y.cs/raw?ref=1f");
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_null(url_in_gitlab_api(others[i], &arena));
    arena_deinit(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_most_exact_key_wins),
        cmocka_unit_test(a_written_map_reads_back_untouched),
        cmocka_unit_test(tidying_keeps_line_numbers),
        cmocka_unit_test(credentials_go_and_the_rest_stays),
        cmocka_unit_test(a_password_with_a_slash_is_refused),
        cmocka_unit_test(embedded_texts_end_where_their_section_is_full),
        cmocka_unit_test(plain_http_is_for_this_machine_alone),
        cmocka_unit_test(a_gitlab_url_has_its_twin_in_the_api),
        cmocka_unit_test(no_path_leaves_its_folder),
        cmocka_unit_test(checksums_of_the_standards_examples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
