#include "tests/unit/unit.h"

#include "metadata/rsp.h"

struct parsed {
    struct rsp rsp;
    struct arena arena;
    struct error err;
};

static bool parse(struct parsed *parsed, const char *text)
{
    *parsed = (struct parsed){0};
    return rsp_parse(&parsed->rsp, (struct bytes){(const uint8_t *)text, strlen(text)},
                     "/p/obj/native/a.ilc.rsp", &parsed->arena, &parsed->err);
}

static void release(struct parsed *parsed)
{
    rsp_deinit(&parsed->rsp);
    arena_deinit(&parsed->arena);
}

static void reads_marks_quotes_spaces_and_both_line_ends(void **state)
{
    (void)state;
    struct parsed p;
    assert_true(parse(&p, "\xef\xbb\xbf\"obj/my app.dll\"\r\n"
                          "-o:obj/native/a.o\r\n\n"
                          "# not/this.dll\n"
                          "--root:not/this.dll\n"
                          "  -r:\"/sdk/with space/b.dll\"  \n"
                          "--reference=/sdk/c d.dll\n"
                          "--mstat:obj/native/a.mstat"));
    assert_int_equal(p.rsp.assemblies.count, 3);
    assert_string_equal(p.rsp.assemblies.items[0].path, "/p/obj/native/../my app.dll");
    assert_string_equal(p.rsp.assemblies.items[1].path, "/sdk/with space/b.dll");
    assert_string_equal(p.rsp.assemblies.items[2].path, "/sdk/c d.dll");
    assert_true(p.rsp.assemblies.items[0].is_input && !p.rsp.assemblies.items[1].is_input);
    assert_string_equal(p.rsp.mstat_path, "/p/obj/native/a.mstat");
    assert_string_equal(p.rsp.object_path, "/p/obj/native/a.o");
    release(&p);
}

static void finds_the_project_from_the_output(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"-o:obj/native/a.o\nlib/b.dll", "/p/obj/native/../../lib/b.dll"},
        {"-o:obj/native/a.o\nb.dll", "/p/obj/native/../../b.dll"},
        {"-o:./obj//native/a.o\nobj/./b.dll", "/p/obj/native/.././b.dll"},
        {"-o:../obj/native/a.o\n../obj/b.dll", "/p/obj/native/../b.dll"},
        {"-o:obj/native/a.o\nobject/b.dll", "/p/obj/native/../../object/b.dll"},
        {"-o:/p/obj/native/a.o\nb.dll", "b.dll"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct parsed p;
        assert_true(parse(&p, cases[i][0]));
        assert_string_equal(p.rsp.assemblies.items[0].path, cases[i][1]);
        release(&p);
    }
}

static void knows_whether_bodies_are_folded(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        bool folds;
    } cases[] = {
        {"a.dll\n-o:a.o", false},
        {"a.dll\n-o:a.o\n--methodbodyfolding", true},
        {"a.dll\n-o:a.o\n--methodbodyfolding:generic", true},
        {"a.dll\n-o:a.o\n--methodbodyfolding:none", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct parsed p;
        assert_true(parse(&p, cases[i].text));
        assert_int_equal(p.rsp.folds_bodies, cases[i].folds);
        release(&p);
    }
}

static void refuses_another_kind_of_file(void **state)
{
    (void)state;
    static const char *const texts[] = {"", "\"", "a.dll", "-o:a.o", "\177ELF\2"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct parsed p;
        assert_false(parse(&p, texts[i]));
        assert_non_null(strstr(p.err.text, "a.ilc.rsp: names no assemblies"));
        release(&p);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_marks_quotes_spaces_and_both_line_ends),
        cmocka_unit_test(finds_the_project_from_the_output),
        cmocka_unit_test(knows_whether_bodies_are_folded),
        cmocka_unit_test(refuses_another_kind_of_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
