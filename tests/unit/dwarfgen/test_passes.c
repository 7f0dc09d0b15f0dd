/* Passes on small models: defects that today's compilers seldom show, and data that is already
 * right. */
#include "tests/unit/unit.h"

#include <dwarf.h>

#include "dwarfgen/passes/pass.h"

struct fixture {
    struct image image;
    struct model model;
    struct program program;
    struct method method;
    struct variable variables[2];
    struct located_span ranges[2];
    struct type *integer, *real, *owner;
};

static struct type *add_type(struct fixture *f, enum type_kind kind, const char *name,
                             uint32_t size)
{
    struct type *type = model_add_type(&f->model, kind, name);
    type->size = size;
    return type;
}

/* One method with two parameters, each in one register. */
static int set_up(void **state)
{
    struct fixture *f = *state = memory_zeroed(1, sizeof *f);
    f->model.image = f->program.data.image = &f->image;
    f->program.model = &f->model;
    f->integer = add_type(f, TYPE_BASE, "int", 4);
    f->real = add_type(f, TYPE_BASE, "double", 8);
    f->real->encoding = DW_ATE_float;
    f->owner = add_type(f, TYPE_CLASS, "Owner", 16);
    f->method = (struct method){
        .owner = f->owner, .is_declared = true, .code = {0x100, 0x200}, .variables = f->variables};
    for (size_t i = 0; i < 2; i++) {
        f->ranges[i] = (struct located_span){f->method.code, {1}};
        f->variables[i] =
            (struct variable){i ? NULL : &f->variables[1], i ? "second" : "first", f->real,
                              .is_parameter = true, .ranges = {&f->ranges[i], 1}};
    }
    vec_push(&f->model.methods, &f->method);
    return 0;
}

static int tear_down(void **state)
{
    model_deinit(&((struct fixture *)*state)->model);
    free(*state);
    return 0;
}

static void float_registers_move_only_when_they_are_wrong(void **state)
{
    static const struct {
        enum arch arch;
        uint8_t written[2], meant[2];
    } cases[] = {
        {ARCH_X64, {33, 34}, {17, 18}},   {ARCH_X64, {17, 18}, {17, 18}},
        {ARCH_X64, {17, 33}, {17, 67}},   {ARCH_X64, {17, 67}, {17, 67}},
        {ARCH_ARM64, {32, 64}, {64, 65}}, {ARCH_ARM64, {64, 65}, {64, 65}},
    };
    struct fixture *f = *state;
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        f->image.arch = cases[c].arch;
        for (size_t i = 0; i < 2; i++)
            f->ranges[i].location.places->reg = cases[c].written[i];
        renumber_float_registers(&f->program);
        for (size_t i = 0; i < 2; i++)
            assert_int_equal(f->ranges[i].location.places->reg, cases[c].meant[i]);
    }
}

static void pieces_are_swapped_once(void **state)
{
    struct fixture *f = *state;
    f->ranges[0].location =
        (struct location){2, {{PLACE_REGISTER, X64_RCX, 8}, {PLACE_REGISTER, X64_RDX, 8}}};
    assert_int_equal(reorder_pieces(&f->program), 1);
    assert_int_equal(reorder_pieces(&f->program), 0);
    assert_int_equal(f->ranges[0].location.places[0].reg, X64_RDX);
}

static void a_mislabelled_this_gives_way_to_the_real_one(void **state)
{
    struct fixture *f = *state;
    struct type *declared[] = {model_pointer_to(&f->model, f->owner), f->integer, f->real, f->real};
    f->method.has_this = f->method.is_member = true;
    f->method.parameters.items = declared;
    f->method.parameters.count = COUNT_OF(declared);
    f->variables[0].name = "this";
    f->variables[0].is_artificial = true;

    struct method_work work = {&f->program, .arena = &f->model.arena, .method = &f->method};
    retype_this(&f->program);
    assert_int_equal(complete_parameters(&work), 2);
    const char *names[] = {"this", "__arg1", "__arg2", "second"};
    size_t position = 0;
    list_each (variable, f->method.variables) {
        assert_string_equal(variable->name, names[position]);
        assert_ptr_equal(variable->type, declared[position]);
        assert_int_equal(variable->is_artificial, position == 0);
        assert_int_equal(variable->ranges.count, position++ >= 2);
    }
    assert_int_equal(position, 4);
}

static void statics_get_their_own_addresses_once(void **state)
{
    struct fixture *f = *state;
    struct static_field fields[] = {
        {"count", f->integer, {STORAGE_FIXED, 2, 8, 0, 0x500}},
        {"label", model_reference_to(&f->model, f->owner), {STORAGE_FIXED, 0, 0, 0, 0x900}},
    };
    fields[1].type->has_references = true;
    f->owner->statics.items = fields;
    f->owner->statics.count = 2;
    assert_int_equal(reorder_statics(&f->program), 2);
    assert_int_equal(shorten_static_indirection(&f->program), 1);
    assert_int_equal(reorder_statics(&f->program) + shorten_static_indirection(&f->program), 0);
    assert_true(fields[0].storage.vaddr == 0x900 && fields[1].storage.vaddr == 0x500);
    assert_int_equal(fields[1].storage.indirections, 1);
}

static void statics_of_an_unused_block_stay_without_an_address(void **state)
{
    struct fixture *f = *state;
    struct static_field fields[] = {
        {"unused", f->integer, {STORAGE_FIXED, 2, 8, 0, 0x500}},
        {"label", model_reference_to(&f->model, f->owner)},
        {"per_thread", f->integer},
    };
    fields[1].type->has_references = true;
    f->owner->statics.items = fields;
    f->owner->statics.count = 3;
    reorder_statics(&f->program);
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(fields[i].storage.vaddr, i == 1 ? 0x500 : 0);
}

static void a_struct_is_as_large_as_its_fields_and_its_room_allow(void **state)
{
    struct fixture *f = *state;
    struct type *byte = add_type(f, TYPE_BASE, "byte", 1);
    struct type *packed = add_type(f, TYPE_CLASS, "Packed", 8),
                *plain = add_type(f, TYPE_CLASS, "Plain", 8);
    struct field inner[] = {{"value", f->integer, 0}, {"tag", byte, 4}};
    struct field outer[] = {{"packed", packed, 0}, {"after", byte, 5}, {"last", f->integer, 8}};
    packed->fields.items = plain->fields.items = inner;
    packed->fields.count = plain->fields.count = 2;
    f->owner->fields.items = outer;
    f->owner->fields.count = 3;
    resize_structs(&f->program);
    assert_true(packed->size == 5 && plain->size == 8 && f->owner->size == 12);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(float_registers_move_only_when_they_are_wrong),
        TEST(pieces_are_swapped_once),
        TEST(a_mislabelled_this_gives_way_to_the_real_one),
        TEST(statics_get_their_own_addresses_once),
        TEST(statics_of_an_unused_block_stay_without_an_address),
        TEST(a_struct_is_as_large_as_its_fields_and_its_room_allow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
