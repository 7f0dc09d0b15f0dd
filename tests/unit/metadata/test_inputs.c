/* A build of `class Box<T> { void Put(T item, int) {...} void Put() {} }`, with all its files. */
#include "tests/unit/metadata/project.h"

#include "base/memory.h"

#define SYMBOL "app_Box_1<Int32>__Put"
#define PUT_ITEM BYTES(0x20, 2, 0x01, 0x13, 0, 0x08)
#define PUT_NOTHING BYTES(0x20, 0, 0x01)

enum { PDB_ID = 7, CODE_SIZE = 33 };

static uint32_t text_blob(struct writer *w, const char *text)
{
    return writer_blob(w, (struct bytes){(const uint8_t *)text, strlen(text)});
}

static struct buffer make_pdb(uint8_t id)
{
    struct writer w = {0};
    writer_start_pdb(&w, id);
    uint8_t src = text_blob(&w, "src"), a = text_blob(&w, "a.cs"), b = text_blob(&w, "b.cs");
    writer_row(&w, Document, writer_blob(&w, BYTES('/', 0, src, a)), 0, 0, 0);
    writer_row(&w, Document, writer_blob(&w, BYTES(0, b)), 0, 0, 0);
    struct bytes points = BYTES(0, 1,           /* no locals; the first document */
                                0, 0, 0,        /* hidden, at 0 */
                                1, 0, 5, 20, 9, /* line 20, at 1 */
                                0, 2,           /* the second document */
                                2, 1, 0, 0x7b, 0 /* three lines up, at 3 */);
    writer_row(&w, MethodDebugInformation, 0, writer_blob(&w, points));
    writer_row(&w, MethodDebugInformation, 0, 0);
    writer_row(&w, LocalScope, 1, 0, 1, 1, 0, 0, 4, 0);
    writer_row(&w, LocalVariable, 0, 1, writer_string(&w, "outer"));
    writer_row(&w, LocalScope, 1, 0, 2, 1, 1, 0, 2, 0);
    writer_row(&w, LocalVariable, 0, 0, writer_string(&w, "inner"));
    return writer_metadata(&w);
}

static struct buffer make_assembly(bool embeds_pdb)
{
    struct buffer pdb = embeds_pdb ? make_pdb(PDB_ID) : (struct buffer){0};
    struct writer w = {.pdb_id = PDB_ID, .embedded_pdb = buffer_bytes(&pdb)};
    writer_start_assembly(&w, "app", 1);
    writer_row(&w, GenericParam, 0, 0, 2 << 1, writer_string(&w, "T"));
    writer_type(&w, "", "Box`1", 0);
    writer_method(&w, "Put", PUT_ITEM, writer_body(&w, BYTES(0, 0, 0, 0x2a)));
    writer_row(&w, Param, 0, 1, writer_string(&w, "item"));
    writer_method(&w, "Put", PUT_NOTHING, 0);
    struct buffer file = writer_pe(&w);
    buffer_deinit(&pdb);
    return file;
}

struct listing {
    uint32_t version;
    const char *method;
    struct bytes signature;
    bool folds; /* Box<uint>.Put into Box<int>.Put */
};

#define AS_BUILT ((struct listing){2, "Put", PUT_ITEM, false})
#define LDTOKEN(row) 0xd0, row, 0, 0, TABLE_MemberRef
#define LDC(value) 0x1f, value

static struct buffer make_mstat(struct listing listing)
{
    struct writer w = {0};
    writer_start_assembly(&w, "app.mstat", listing.version);
    writer_row(&w, AssemblyRef, 0, 0, 0, 0, 0, 0, 0, writer_string(&w, "app"), 0, 0);
    writer_row(&w, TypeRef, 1 << 2 | 2, writer_string(&w, "Box`1"), 0);
    uint32_t name = writer_string(&w, listing.method), blob = writer_blob(&w, listing.signature);
    for (uint8_t argument = 0x08; argument <= 0x09; argument++) {
        struct bytes instance = BYTES(0x15, 0x12, 1 << 2 | 1, 1, argument);
        uint32_t owner = writer_row(&w, TypeSpec, writer_blob(&w, instance));
        writer_row(&w, MemberRef, owner << 3 | 4, name, blob);
    }
    buffer_u8(&w.names, strlen(SYMBOL));
    buffer_text(&w.names, SYMBOL);
    writer_method(&w, "Methods", PUT_NOTHING,
                  writer_body(&w, BYTES(LDTOKEN(1), LDC(CODE_SIZE), LDC(0), LDC(0), LDC(0))));
    if (listing.folds)
        writer_method(&w, "DeduplicatedMethods", PUT_NOTHING,
                      writer_body(&w, BYTES(LDTOKEN(2), LDC(1), LDTOKEN(1), LDC(0))));
    return writer_pe(&w);
}

static bool open_build(struct project *project, struct listing listing)
{
    project_save(project, "app.dll", make_assembly(false));
    project_save(project, "app.pdb", make_pdb(PDB_ID));
    project_save(project, "app.mstat", make_mstat(listing));
    return project_open(project);
}

static const struct method_source *source_of(struct project *project)
{
    const struct managed_method *method = catalog_method(project->catalog, SYMBOL);
    return method ? catalog_source(project->catalog, method) : NULL;
}

static void assert_source(const struct method_source *source)
{
    if (!source || source->parameter_count != 2 || source->point_count != 2 ||
        source->local_count != 2) {
        fail_msg("the source is missing or has the wrong counts\n");
        return;
    }
    assert_int_equal(source->il.size, 4);
    assert_string_equal(source->parameters[0], "item");
    assert_string_equal(source->parameters[1], "");
    assert_true(source->points[0].il_offset == 1 && source->points[0].line == 20);
    assert_true(source->points[1].il_offset == 3 && source->points[1].line == 17);
    assert_string_equal(source->points[0].document, "/src/a.cs");
    assert_string_equal(source->points[1].document, "b.cs");
    assert_string_equal(source->locals[0].name, "inner");
    assert_true(source->locals[0].il_start == 1 && source->locals[0].il_end == 3);
    assert_true(source->locals[1].slot == 1 && source->locals[1].il_end == 4);
}

static void reads_a_pdb_beside_the_assembly_or_inside_it(void **state)
{
    assert_true(open_build(*state, AS_BUILT));
    assert_string_equal(project_method(*state, SYMBOL), "Box<int>.Put(int, int)");
    const struct method_source *source = source_of(*state);
    catalog_evict(((struct project *)*state)->catalog);
    assert_source(source);

    project_save(*state, "app.pdb", make_pdb(PDB_ID + 1));
    assert_true(project_open(*state));
    assert_null(source_of(*state));
    project_expect(*state, ERR_MISMATCH, "app.pdb: is from another build than app.dll");

    project_save(*state, "app.dll", make_assembly(true));
    assert_true(project_open(*state));
    assert_source(source_of(*state));
}

static void hides_an_argument_that_a_folded_body_may_not_have(void **state)
{
    assert_true(open_build(*state, (struct listing){2, "Put", PUT_ITEM, true}));
    assert_string_equal(project_method(*state, SYMBOL), "Box<T>.Put(T, int)");
    assert_string_equal(project_method(*state, "unbox_" SYMBOL), "Box<int>.Put.<unbox>(int, int)");
}

static void checks_symbols_and_their_sizes(void **state)
{
    struct project *project = *state;
    const struct code_symbol symbols[] = {
        {"exported", 1}, {SYMBOL, CODE_SIZE}, {SYMBOL, 0}, {SYMBOL, 1}};
    assert_true(open_build(project, AS_BUILT));
    assert_true(catalog_check(project->catalog, symbols, 2, &project->err));
    assert_true(catalog_check(project->catalog, &symbols[2], 1, &project->err));
    assert_false(catalog_check(project->catalog, &symbols[3], 1, &project->err));
    assert_false(catalog_check(project->catalog, symbols, 1, &project->err));
    assert_int_equal(project->err.kind, ERR_MISMATCH);
}

static void a_binary_needs_the_module_id_only_if_the_object_file_has_it(void **state)
{
    struct project *project = *state;
    uint8_t id[ECMA_GUID_SIZE];
    memset(id, MODULE_ID, sizeof id);
    struct bytes with = {id, sizeof id}, without = {id, sizeof id - 1};
    assert_true(open_build(project, AS_BUILT));
    project_write(project, "app.o", without);
    assert_true(catalog_check_binary(project->catalog, without, &project->err));
    project_write(project, "app.o", with);
    assert_true(catalog_check_binary(project->catalog, with, &project->err));
    assert_false(catalog_check_binary(project->catalog, without, &project->err));
    assert_int_equal(project->err.kind, ERR_MISMATCH);
}

static void notices_an_assembly_that_differs_from_the_mstat(void **state)
{
    const struct listing listings[] = {{2, "Put", PUT_NOTHING, false}, {2, "Get", PUT_ITEM, false}};
    for (size_t i = 0; i < COUNT_OF(listings); i++) {
        assert_true(open_build(*state, listings[i]));
        assert_string_equal(project_method(*state, SYMBOL), "?");
        assert_string_equal(project_type(*state, "app_Box_1<Int32>"), "?");
        project_expect(*state, ERR_MISMATCH, "app.dll: is from another build than app.mstat");
    }
}

static void refuses_an_unknown_format(void **state)
{
    assert_false(open_build(*state, (struct listing){3, "Put", PUT_ITEM, false}));
    project_expect(*state, ERR_UNSUPPORTED, "app.mstat: has format 3.0");
    project_save(*state, "app.mstat", make_assembly(false));
    assert_false(project_open(*state));
    project_expect(*state, ERR_MALFORMED, "not an .mstat file");
}

/* False after an error, which must name a file. */
static bool use_everything(struct project *project)
{
    if (project_open(project)) {
        project_type(project, "app_Box_1<System___Canon>");
        source_of(project);
        if (catalog_status(project->catalog, &project->err))
            return true;
    }
    assert_non_null(strstr(project->err.text, project->folder));
    return false;
}

static void survives_truncation_and_damage(void **state)
{
    struct project *project = *state;
    struct {
        const char *name;
        struct buffer contents;
    } files[] = {
        {"app.pdb", make_pdb(PDB_ID)},
        {"app.dll", make_assembly(true)},
        {"app.mstat", make_mstat((struct listing){2, "Put", PUT_ITEM, true})},
    };
    uint64_t seed = 5;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct buffer *file = &files[i].contents;
        assert_true(open_build(project, AS_BUILT));
        for (size_t pos = 0; pos < file->size; pos++) {
            project_write(project, files[i].name, (struct bytes){file->data, pos});
            assert_false(use_everything(project));

            const uint8_t was = file->data[pos];
            const uint8_t values[] = {was + 1, was - 1, (uint8_t)random_next(&seed)};
            for (size_t v = 0; v < COUNT_OF(values); v++) {
                file->data[pos] = values[v];
                project_write(project, files[i].name, buffer_bytes(file));
                use_everything(project);
            }
            file->data[pos] = was;
        }
        buffer_deinit(file);
    }
}

/* Damage shows at different times, some only once a name is looked up. */
static void a_damaged_reference_costs_only_its_own_names(void **state)
{
    struct project *project = *state;
    struct writer w = {0};
    writer_start_assembly(&w, "lib", 1);
    writer_type(&w, "", "Coin", 0);
    writer_method(&w, "Flip", PUT_ITEM, 0);
    writer_method(&w, "Flip", PUT_NOTHING, 0);
    struct buffer file = writer_pe(&w);
    size_t warned = 0;
    assert_true(open_build(project, AS_BUILT));
    for (size_t pos = 0; pos < file.size; pos++) {
        struct arena arena = {0};
        catalog_lines warnings = {0};
        file.data[pos] ^= 0x80;
        project_write(project, "lib.dll", buffer_bytes(&file));
        file.data[pos] ^= 0x80;
        assert_true(project_open(project));
        project_method(project, "lib_Coin__Flip_0");
        assert_string_equal(project_method(project, SYMBOL), "Box<int>.Put(int, int)");
        assert_source(source_of(project));
        assert_true(catalog_status(project->catalog, &project->err));
        catalog_warnings(project->catalog, &arena, &warnings);
        vec_each (warning, &warnings)
            assert_non_null(strstr(*warning, "lib.dll: "));
        warned += warnings.count;
        vec_deinit(&warnings);
        arena_deinit(&arena);
    }
    assert_true(warned > 50);
    buffer_deinit(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROJECT_TEST(reads_a_pdb_beside_the_assembly_or_inside_it),
        PROJECT_TEST(hides_an_argument_that_a_folded_body_may_not_have),
        PROJECT_TEST(checks_symbols_and_their_sizes),
        PROJECT_TEST(a_binary_needs_the_module_id_only_if_the_object_file_has_it),
        PROJECT_TEST(notices_an_assembly_that_differs_from_the_mstat),
        PROJECT_TEST(refuses_an_unknown_format),
        PROJECT_TEST(a_damaged_reference_costs_only_its_own_names),
        PROJECT_TEST(survives_truncation_and_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
