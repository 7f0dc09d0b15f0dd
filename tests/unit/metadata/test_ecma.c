#include "tests/unit/unit.h"

#include "base/memory.h"
#include "tests/unit/metadata/writer.h"

static void reads_the_specifications_compressed_integers(void **state)
{
    (void)state;
    const struct {
        struct bytes bytes;
        int32_t value;
    } cases[] = {
        {BYTES(0x06), 3},
        {BYTES(0x7b), -3},
        {BYTES(0x80, 0x80), 64},
        {BYTES(0x01), -64},
        {BYTES(0xc0, 0x00, 0x40, 0x00), 8192},
        {BYTES(0x80, 0x01), -8192},
        {BYTES(0xdf, 0xff, 0xff, 0xfe), 268435455},
        {BYTES(0xc0, 0x00, 0x00, 0x01), -268435456},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct cursor c = cursor_at(cases[i].bytes, 0);
        assert_true(ecma_read_signed(&c) == cases[i].value);
        assert_true(!c.failed && c.pos == c.end);
    }
    struct cursor reserved = cursor_at(BYTES(0xe0, 0, 0, 0), 0);
    assert_true(ecma_read_unsigned(&reserved) == 0 && reserved.failed);
}

static void unsigned_integers_survive_a_round_trip(void **state)
{
    (void)state;
    for (uint64_t seed = 1, round = 0; round < 5000; round++) {
        uint32_t value = (uint32_t)random_below(&seed, 1U << (round % 30));
        struct buffer b = {0};
        write_compressed(&b, value);
        struct cursor whole = cursor_at(buffer_bytes(&b), 0);
        struct cursor cut = cursor_at((struct bytes){b.data, b.size - 1}, 0);
        assert_true(ecma_read_unsigned(&whole) == value && whole.pos == b.size);
        assert_true(ecma_read_unsigned(&cut) == 0 && cut.failed);
        buffer_deinit(&b);
    }
}

static struct buffer two_types(void)
{
    struct writer w = {0};
    writer_start_assembly(&w, "app", 1);
    writer_type(&w, "Shop", "Pair`2", 0);
    writer_method(&w, "First", BYTES(0, 0, 1), 0);
    writer_method(&w, "Second", BYTES(0, 0, 8), 0);
    writer_row(&w, GenericParam, 0, 0, 1 << 1 | 1, writer_string(&w, "TOfMethod"));
    writer_row(&w, GenericParam, 0, 0, 2 << 1, writer_string(&w, "TKey"));
    writer_row(&w, GenericParam, 1, 0, 2 << 1, writer_string(&w, "TValue"));
    return writer_metadata(&w);
}

static void reads_cells_lists_and_sorted_tables(void **state)
{
    (void)state;
    struct buffer file = two_types();
    struct ecma ecma;
    struct error err;
    assert_true(ecma_open(&ecma, buffer_bytes(&file), &err));
    assert_string_equal(ecma_string(&ecma, TypeDef_TypeNamespace, 2), "Shop");
    assert_int_equal(ecma_token(&ecma, GenericParam_Owner, 1), token_make(TABLE_MethodDef, 1));
    struct cursor signature = ecma_blob(&ecma, MethodDef_Signature, 2);
    assert_int_equal(cursor_uint(&signature, cursor_left(&signature)), 0x080000);

    struct ecma_rows none = ecma_list(&ecma, TypeDef_MethodList, 1);
    struct ecma_rows both = ecma_list(&ecma, TypeDef_MethodList, 2);
    assert_true(none.first == none.end && both.first == 1 && both.end == 3);
    none = ecma_find(&ecma, GenericParam_Owner, token_make(TABLE_TypeDef, 1));
    both = ecma_find(&ecma, GenericParam_Owner, token_make(TABLE_TypeDef, 2));
    assert_true(none.first == none.end && both.first == 2 && both.end == 4);
    assert_false(ecma.damaged);

    for (uint32_t row = 0; row <= 3; row += 3) {
        ecma.damaged = false;
        assert_string_equal(ecma_string(&ecma, TypeDef_TypeName, row), "");
        assert_true(ecma.damaged);
    }
    buffer_deinit(&file);
}

/* ResolutionScope has two bits of tag, which leaves fourteen for the row. */
static void a_coded_index_widens_when_a_row_no_longer_fits(void **state)
{
    (void)state;
    for (uint32_t count = (1 << 14) - 1; count <= 1 << 14; count++) {
        struct writer w = {0};
        uint32_t name = writer_string(&w, "Name"), scope = count << 2 | 1;
        if (count < 1 << 14)
            writer_row(&w, TypeRef, scope, name, 0);
        else
            writer_row(&w, TypeRef, scope, scope >> 16, name, 0);
        while (w.rows[TABLE_ModuleRef] < count)
            writer_row(&w, ModuleRef, name);

        struct buffer file = writer_metadata(&w);
        struct ecma ecma;
        struct error err;
        assert_true(ecma_open(&ecma, buffer_bytes(&file), &err));
        assert_int_equal(ecma_token(&ecma, TypeRef_ResolutionScope, 1),
                         token_make(TABLE_ModuleRef, count));
        assert_string_equal(ecma_string(&ecma, TypeRef_TypeName, 1), "Name");
        buffer_deinit(&file);
    }
}

static void refuses_every_truncation_and_unknown_tables(void **state)
{
    (void)state;
    struct buffer file = two_types();
    struct ecma ecma;
    struct error err;
    for (size_t size = 0; size < file.size; size++)
        assert_false(ecma_open(&ecma, (struct bytes){file.data, size}, &err));
    buffer_deinit(&file);

    struct writer w = {0};
    writer_words(&w, TABLE_GenericParamConstraint + 1, (uint32_t[]){1}, 1);
    file = writer_metadata(&w);
    assert_false(ecma_open(&ecma, buffer_bytes(&file), &err));
    assert_int_equal(err.kind, ERR_UNSUPPORTED);
    buffer_deinit(&file);
}

static void lists_go_through_pointer_tables(void **state)
{
    (void)state;
    static const uint32_t order[] = {2, 1, 3}; /* there is no third */
    struct writer w = {0};
    writer_start_assembly(&w, "app", 1);
    uint32_t type = writer_type(&w, "", "Box", 0);
    writer_method(&w, "Put", BYTES(0, 0, 1), 0);
    for (size_t i = 0; i < 2; i++) {
        writer_row(&w, Field, 0, 0, 0);
        writer_row(&w, Param, 0, 0, 0);
    }
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        writer_row(&w, FieldPtr, order[i]);
        writer_row(&w, ParamPtr, order[i]);
    }
    struct buffer file = writer_metadata(&w);
    const struct {
        enum ecma_column column;
        uint32_t owner;
    } lists[] = {{TypeDef_FieldList, type}, {MethodDef_ParamList, 1}};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        struct ecma ecma;
        struct error err;
        assert_true(ecma_open(&ecma, buffer_bytes(&file), &err));
        struct ecma_rows positions = ecma_list(&ecma, lists[i].column, lists[i].owner);
        assert_true(positions.first == 1 && positions.end == 4);
        assert_int_equal(ecma_listed_row(&ecma, lists[i].column, 1), 2);
        assert_int_equal(ecma_listed_row(&ecma, lists[i].column, 2), 1);
        assert_false(ecma.damaged);
        assert_true(!ecma_listed_row(&ecma, lists[i].column, 3) && ecma.damaged);
    }
    buffer_deinit(&file);
}

static void limits_the_length_of_a_string(void **state)
{
    (void)state;
    static char name[16384 + 2];
    memset(name, 'x', sizeof name - 1);
    struct writer w = {0};
    writer_start_assembly(&w, "app", 1);
    uint32_t longest = writer_type(&w, "", name + 1, 0), longer = writer_type(&w, "", name, 0);
    struct buffer file = writer_metadata(&w);
    struct ecma ecma;
    struct error err;
    assert_true(ecma_open(&ecma, buffer_bytes(&file), &err));
    assert_true(strlen(ecma_string(&ecma, TypeDef_TypeName, longest)) == 16384 && !ecma.damaged);
    assert_true(!*ecma_string(&ecma, TypeDef_TypeName, longer) && ecma.damaged);
    buffer_deinit(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_specifications_compressed_integers),
        cmocka_unit_test(unsigned_integers_survive_a_round_trip),
        cmocka_unit_test(reads_cells_lists_and_sorted_tables),
        cmocka_unit_test(a_coded_index_widens_when_a_row_no_longer_fits),
        cmocka_unit_test(refuses_every_truncation_and_unknown_tables),
        cmocka_unit_test(lists_go_through_pointer_tables),
        cmocka_unit_test(limits_the_length_of_a_string),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
