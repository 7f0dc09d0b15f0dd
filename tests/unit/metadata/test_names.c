#include "tests/unit/metadata/project.h"

#include "base/arena.h"
#include "base/memory.h"
#include "base/text.h"

#define NO_PARAMETERS BYTES(0, 0, 0x01)

static void open_app(struct project *project, struct writer *app)
{
    project_save(project, "app.dll", writer_pe(app));
    assert_true(project_open(project));
}

static uint32_t add_generic(struct writer *w, const char *name, uint32_t arity)
{
    uint32_t row = writer_type(w, "", name, 0);
    for (uint32_t i = 0; i < arity; i++)
        writer_row(w, GenericParam, i, 0, row << 1, writer_string(w, i ? "U" : "T"));
    return row;
}

static void replays_the_mangling_of_odd_names(void **state)
{
    struct writer w = {0};
    writer_start_assembly(&w, "app", 1);
    writer_type(&w, "A", "B", 0);
    writer_type(&w, "", "B", writer_type(&w, "", "A", 0));
    writer_type(&w, "", "9é𝔘", 0);
    writer_method(&w, "1st", NO_PARAMETERS, 0);
    writer_method(&w, "global::N.I<N.X,System.Int32>.Run", NO_PARAMETERS, 0);
    open_app(*state, &w);

    assert_string_equal(project_type(*state, "app_A_B"), "A.B");
    assert_string_equal(project_type(*state, "app_A_B_0"), "A.B#2");
    assert_string_equal(project_type(*state, "app_A_B_1"), "?");
    assert_string_equal(project_method(*state, "app__9______1st"), "9é𝔘.1st");
    assert_string_equal(project_method(*state, "app__9_____global__N_I_N_X_System_Int32__Run"),
                        "9é𝔘.I<X, Int32>.Run");
}

/* Against the rule in its slow and obvious form. */
static void numbers_clashing_methods_in_order(void **state)
{
    enum { COUNT = 60 };
    static const char *const names[] = {"M", "M_0", "M.0", "M_1", "M_0_0", "M_2"};
    for (uint64_t seed = 3, round = 0; round < 30; round++) {
        struct arena arena = {0};
        struct writer w = {0};
        const char *declared[COUNT], *symbols[COUNT];
        writer_start_assembly(&w, "app", 1);
        writer_type(&w, "", "C", 0);
        for (size_t i = 0; i < COUNT; i++) {
            bool is_tail = i >= COUNT - 2 * COUNT_OF(names); /* makes every name an overload */
            declared[i] = names[(is_tail ? i : random_next(&seed)) % COUNT_OF(names)];
            writer_method(&w, declared[i], NO_PARAMETERS, 0);
            char *plain = arena_printf(&arena, "app_C__%s", declared[i]), *dot = strchr(plain, '.');
            if (dot)
                *dot = '_';
            symbols[i] = plain;
            for (size_t earlier = 0, number = 0; earlier < i;) {
                if (!text_equal(symbols[earlier++], symbols[i]))
                    continue;
                symbols[i] = arena_printf(&arena, "%s_%zu", plain, number++);
                earlier = 0;
            }
        }
        open_app(*state, &w);
        for (size_t i = 0; i < COUNT; i++)
            assert_string_equal(project_method(*state, symbols[i]),
                                arena_printf(&arena, "C.%s()", declared[i]));
        arena_deinit(&arena);
    }
}

static void reads_no_name_that_has_two_meanings(void **state)
{
    struct writer w = {0};
    writer_start_assembly(&w, "app", 1);
    add_generic(&w, "Pair`2", 2);
    static const char *const names[] = {"A", "C", "A__app_B", "B__app_C"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        writer_type(&w, "", names[i], 0);
    open_app(*state, &w);

    assert_string_equal(project_type(*state, "app_Pair_2<app_A__app_B__app_A>"),
                        "Pair<A__app_B, A>");
    assert_string_equal(project_type(*state, "app_Pair_2<app_A__app_B__app_C>"), "?");
    assert_string_equal(project_type(*state, "app_Pair_2<app_A>"), "?");
    assert_string_equal(project_type(*state, "app_Pair_2<System___Canon__System___Canon>"),
                        "Pair<T, U>");
}

static void tells_namesakes_apart_and_opens_assemblies_on_demand(void **state)
{
    struct project *project = *state;
    struct writer w = {0};
    writer_start_assembly(&w, "app", 1);
    writer_type(&w, "System", "SR", 0);
    open_app(project, &w);
    assert_string_equal(project_type(project, "__Array<app_System_SR>"), "SR[]");
    assert_true(catalog_status(project->catalog, &project->err));

    writer_start_assembly(&w, "lib", 1);
    writer_type(&w, "System", "SR", 0);
    writer_method(&w, "Format", NO_PARAMETERS, 0);
    writer_type(&w, "Other", "SR", 0);
    project_save(project, "lib.dll", writer_pe(&w));
    assert_string_equal(project_type(project, "lib_System_SR"), "lib.System.SR");
    assert_string_equal(project_type(project, "__Array<lib_System_SR>"), "lib.System.SR[]");
    assert_string_equal(project_type(project, "__Array<lib_Other_SR>"), "Other.SR[]");
    assert_string_equal(project_method(project, "lib_System_SR__Format"), "System.SR.Format");
    assert_ptr_equal(catalog_method(project->catalog, "lib_System_SR__Format"),
                     catalog_method(project->catalog, "lib_System_SR__Format"));
}

static void reads_every_form_of_signature(void **state)
{
    const struct {
        struct bytes blob;
        const char *name;
    } cases[] = {
        {BYTES(0, 2, 1, 0x1f, 2 << 2, 0x08, 0x10, 0x0e), "C<long>.M(int, ref string)"},
        {BYTES(0, 1, 1, 0x14, 0x13, 0, 2, 1, 5, 2, 0, 0x7b), "C<long>.M(long[,])"},
        {BYTES(0, 1, 1, 0x14, 0x08, 1, 0, 0), "C<long>.M(int[*])"},
        {BYTES(0, 1, 1, 0x15, 0x12, 2 << 2, 1, 0x1d, 0x02), "C<long>.M(C<bool[]>)"},
        {BYTES(0, 1, 1, 0x1b, 1, 1, 0x03, 0x0f, 0x01),
         "C<long>.M(delegate* unmanaged[Cdecl]<void*, char>)"},
        {BYTES(0, 1, 1, 0x12, 1 << 2 | 1), "C<long>.M(Absent)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct writer w = {0};
        writer_start_assembly(&w, "app", 1);
        writer_row(&w, AssemblyRef, 0, 0, 0, 0, 0, 0, 0, writer_string(&w, "unlisted"), 0, 0);
        writer_row(&w, TypeRef, 1 << 2 | 2, writer_string(&w, "Absent"), 0);
        add_generic(&w, "C`1", 1);
        writer_method(&w, "M", cases[i].blob, 0);
        writer_method(&w, "M", NO_PARAMETERS, 0);
        open_app(*state, &w);
        assert_string_equal(project_method(*state, "app_C_1<Int64>__M"), cases[i].name);
    }
}

static void limits_the_depth_of_signatures(void **state)
{
    uint8_t blob[2000] = {0, 1, 0x01};
    memset(blob + 3, 0x1d, sizeof blob - 4);
    blob[sizeof blob - 1] = 0x08;
    struct writer w = {0};
    writer_start_assembly(&w, "app", 1);
    writer_type(&w, "", "C", 0);
    writer_method(&w, "M", (struct bytes){blob, sizeof blob}, 0);
    writer_method(&w, "M", NO_PARAMETERS, 0);
    open_app(*state, &w);
    assert_string_equal(project_method(*state, "app_C__M"), "?");
    project_expect(*state, ERR_MALFORMED, "app.dll: its metadata is damaged");
}

static void refuses_a_type_that_encloses_itself(void **state)
{
    struct writer w = {0};
    writer_start_assembly(&w, "app", 1);
    writer_type(&w, "", "Loop", 2);
    open_app(*state, &w);
    assert_string_equal(project_type(*state, "app_Loop"), "?");
    project_expect(*state, ERR_UNSUPPORTED, "app.dll: types are nested more than");
}

static const char *nested(struct buffer *text, const char *generic, size_t depth, const char *tail)
{
    text->size = 0;
    for (size_t i = 0; i < depth; i++)
        buffer_printf(text, "%s<", generic);
    buffer_text(text, "Int32");
    memset(buffer_extend(text, depth), '>', depth);
    buffer_text(text, tail);
    return buffer_cstring(text);
}

static void limits_the_depth_and_length_of_names(void **state)
{
    char name[1500] = {0};
    memset(name, 'x', sizeof name - 1);
    struct writer w = {0};
    writer_start_assembly(&w, "app", 1);
    add_generic(&w, "Wrapper`1", 1);
    writer_method(&w, name, NO_PARAMETERS, 0);
    open_app(*state, &w);

    struct buffer text = {0};
    assert_string_equal(project_type(*state, nested(&text, "__Array", 5000, "")), "?");
    assert_in_range(strlen(project_type(*state, nested(&text, "app_Wrapper_1", 90, ""))), 300, 400);
    nested(&text, "app_Wrapper_1", 90, "__");
    buffer_text(&text, name);
    assert_in_range(strlen(project_method(*state, buffer_cstring(&text))), 300, 1000);
    buffer_deinit(&text);
}

static void random_symbols_are_named_or_not(void **state)
{
    static const char *const pieces[] = {
        "app_G_1",
        "app_C",
        "Int32",
        "<",
        ">",
        "__",
        "M",
        ",",
        "2",
        "__Array",
        "__MDArray",
        "<Pointer>",
        "__FnPtr_10",
        "<Boxed>",
        "<unbox>",
        "unbox_",
        "<Int32>",
        "__M",
        "app_C__M",
        "__GenericLookupFromDict_",
        "__GenericLookupFromType_",
        "__DelegateCtor_S_P_CoreLib_System_Delegate__I__",
    };
    struct project *project = *state;
    struct writer w = {0};
    writer_start_assembly(&w, "app", 1);
    add_generic(&w, "G`1", 1);
    writer_method(&w, "M", NO_PARAMETERS, 0);
    writer_type(&w, "", "C", 0);
    writer_method(&w, "M", NO_PARAMETERS, 0);
    open_app(project, &w);

    size_t named = 0;
    for (uint64_t seed = 11, round = 0; round < 60000; round++) {
        struct buffer symbol = {0};
        for (uint64_t left = round % 8; left; left--)
            buffer_text(&symbol, pieces[random_below(&seed, COUNT_OF(pieces))]);
        named += catalog_type(project->catalog, buffer_cstring(&symbol)) != NULL;
        const struct managed_method *method =
            catalog_method(project->catalog, buffer_cstring(&symbol));
        assert_true(!method || (method->type_pos < method->member_pos &&
                                method->member_pos <= method->signature_pos &&
                                method->signature_pos <= strlen(method->full_name)));
        buffer_deinit(&symbol);
    }
    assert_true(named > 100 && catalog_status(project->catalog, &project->err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROJECT_TEST(replays_the_mangling_of_odd_names),
        PROJECT_TEST(numbers_clashing_methods_in_order),
        PROJECT_TEST(reads_no_name_that_has_two_meanings),
        PROJECT_TEST(tells_namesakes_apart_and_opens_assemblies_on_demand),
        PROJECT_TEST(reads_every_form_of_signature),
        PROJECT_TEST(limits_the_depth_of_signatures),
        PROJECT_TEST(refuses_a_type_that_encloses_itself),
        PROJECT_TEST(limits_the_depth_and_length_of_names),
        PROJECT_TEST(random_symbols_are_named_or_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
