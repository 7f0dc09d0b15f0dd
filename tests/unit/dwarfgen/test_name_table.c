/* What the encoder is given, the reader of stacks/ gives back. */
#include "tests/unit/unit.h"

#include "base/text.h"
#include "dwarfgen/table/encoder.h"
#include "stacks/table_format.h"
#include "stacks/type_name.h"

struct sample {
    struct arena arena;
    struct table_contents contents;
    struct buffer names, lines;
    struct name_table table;
};

static const char *random_name(uint64_t *seed, struct arena *arena, const char *last)
{
    static const char *const pieces[] = {"Shop", ".",     "Order", "_",  "get", "<",  ">",
                                         ", ",   "Größe", "IO",    "32", "(",   "::", "[]"};
    size_t cut = random_below(seed, strlen(last) + 1), rest = cut + random_below(seed, 12);
    const char *name = arena_strndup(arena, last, cut);
    for (size_t count = random_below(seed, 4); count; count--)
        name = arena_printf(arena, "%s%s", name, pieces[random_below(seed, COUNT_OF(pieces))]);
    return arena_printf(arena, "%s%s", name, rest < strlen(last) ? last + rest : "");
}

static void encode(struct sample *s)
{
    table_encode(&s->contents, &s->names, &s->lines);
    assert_null(name_table_open(&s->table, buffer_bytes(&s->names), buffer_bytes(&s->lines)));
}

static void make_sample(struct sample *s, uint64_t seed)
{
    static const uint8_t rules[] = {1, 2, 3};
    struct table_contents *c = &s->contents;
    *s = (struct sample){0};
    vec_push(&c->assemblies, (struct table_assembly){"Shop", true});
    vec_push(&c->assemblies, (struct table_assembly){"System.Linq", false});
    vec_push(&c->files, "/src/Order.cs");
    vec_push(&c->files, "C:\\src\\Größe.cs");
    struct named_code code = {.end = 0x1000};
    const char *name = "";
    for (size_t i = 0, count = seed * 7 % 100; i < count; i++) {
        bool is_funclet = i && code.kind != CODE_FUNCTION && !random_below(&seed, 3);
        code.kind = is_funclet ? CODE_HANDLER + random_below(&seed, 2)
                               : random_below(&seed, 2) * CODE_FUNCTION;
        code.start = code.end + random_below(&seed, 3) * random_below(&seed, 900);
        code.end = code.start + 2 + random_below(&seed, 300);
        code.method_start = is_funclet ? code.method_start : code.start;
        code.is_plumbing = random_below(&seed, 2);
        code.assembly = (uint32_t)random_below(&seed, 3);
        name = random_name(&seed, &s->arena, name);
        vec_push(&c->code, (struct table_code){code, name});
        vec_push(&c->types, (struct table_type){code.start, arena_printf(&s->arena, "T%s", name)});
        vec_push(&c->lines, (struct table_line){code.start, (uint32_t)random_below(&seed, 2),
                                                (uint32_t)random_below(&seed, 4) * 7000,
                                                random_below(&seed, 2)});
        vec_push(&c->frames, (struct frame_rules){code.start, code.end, i % 4, {rules, i % 4}});
    }
    encode(s);
}

static void release(struct sample *s)
{
    table_contents_deinit(&s->contents);
    buffer_deinit(&s->names);
    buffer_deinit(&s->lines);
    arena_deinit(&s->arena);
}

static void check_code(const struct sample *s, uint32_t index, const struct named_code *found)
{
    const struct table_code *given = &s->contents.code.items[index];
    char name[NAME_SIZE_LIMIT];
    assert_int_equal(found->index, index);
    assert_true(found->start == given->code.start && found->end == given->code.end);
    assert_true(found->kind == given->code.kind && found->method_start == given->code.method_start);
    assert_true(found->is_plumbing == given->code.is_plumbing);
    assert_int_equal(found->assembly, given->code.assembly);
    assert_int_equal(name_table_code_name(&s->table, index, name), strlen(given->name));
    assert_string_equal(name, given->name);
}

static uint32_t call_line_at(const struct sample *s, uint64_t vaddr)
{
    struct source_line source = {0};
    name_table_find_call_line(&s->table, vaddr, &source);
    return source.line;
}

static void check_entry(const struct sample *s, uint32_t i)
{
    const struct named_code *given = &s->contents.code.items[i].code;
    const struct table_line *row = &s->contents.lines.items[i];
    struct named_code code;
    struct source_line source = {0};
    struct frame_rules rules;
    char name[NAME_SIZE_LIMIT];

    assert_true(name_table_code(&s->table, i, &code));
    check_code(s, i, &code);
    assert_true(name_table_find_code(&s->table, given->end - 1, &code));
    check_code(s, i, &code);
    bool touches = i && s->contents.code.items[i - 1].code.end == given->start;
    assert_int_equal(name_table_find_code(&s->table, given->start - 1, &code), touches);
    assert_int_equal(name_table_find_rules(&s->table, given->start - 1, &rules), touches);

    name_table_type_name(&s->table, given->start, name);
    assert_string_equal(name, s->contents.types.items[i].name);
    assert_int_equal(name_table_type_name(&s->table, given->start + 1, name), 0);
    assert_int_equal(name_table_find_line(&s->table, given->end - 1, &source), row->line != 0);
    assert_int_equal(source.line, row->line);
    if (row->line)
        assert_string_equal(source.file, s->contents.files.items[row->file]);
    uint32_t line_before = i ? row[-1].line : 0;
    assert_int_equal(call_line_at(s, given->start), row->follows_call ? line_before : row->line);
    assert_int_equal(call_line_at(s, given->start + 1), row->line);
    assert_true(name_table_find_rules(&s->table, given->start, &rules));
    assert_true(rules.end == given->end && rules.caller == i % 4 &&
                rules.instructions.size == i % 4);
}

static void everything_comes_back(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 100; seed++) {
        struct sample s;
        struct named_code code;
        make_sample(&s, seed);
        assert_int_equal(name_table_code_count(&s.table), s.contents.code.count);
        for (uint32_t i = 0; i < s.contents.code.count; i++)
            check_entry(&s, i);
        assert_false(name_table_code(&s.table, (uint32_t)s.contents.code.count, &code));
        assert_false(name_table_find_code(&s.table, UINT64_MAX, &code));
        assert_string_equal(name_table_assembly(&s.table, 0), "");
        assert_string_equal(name_table_assembly(&s.table, 2), "System.Linq");
        assert_true(name_table_assembly_is_own(&s.table, 1));
        assert_false(name_table_assembly_is_own(&s.table, 2));
        release(&s);
    }
}

static void a_long_name_is_cut_between_characters(void **state)
{
    (void)state;
    struct sample s = {0};
    char name[NAME_SIZE_LIMIT], *given = arena_alloc(&s.arena, 4001, 1);
    for (size_t i = 0; i < 4000; i += 2)
        memcpy(given + i, (char[]){'\xc3', '\xb6'}, 2);
    vec_push(&s.contents.types, (struct table_type){8, given});
    vec_push(&s.contents.types, (struct table_type){16, given});
    encode(&s);
    assert_int_equal(name_table_type_name(&s.table, 16, name), NAME_SIZE_LIMIT - 2);
    assert_memory_equal(name, given, NAME_SIZE_LIMIT - 2);
    release(&s);
}

static void damage_is_refused_or_harmless(void **state)
{
    (void)state;
    uint64_t seed = 9;
    struct sample s;
    make_sample(&s, 11);
    struct name_table table;
    for (size_t size = 0; size < s.names.size; size++)
        assert_non_null(
            name_table_open(&table, (struct bytes){s.names.data, size}, (struct bytes){0}));

    for (size_t round = 0; round < 1500; round++) {
        struct buffer *damaged = round % 4 ? &s.names : &s.lines;
        uint8_t *byte = &damaged->data[random_below(&seed, damaged->size)], old = *byte;
        *byte = (uint8_t)random_next(&seed);
        name_table_open(&table, buffer_bytes(&s.names), buffer_bytes(&s.lines));
        vec_each (item, &s.contents.code) {
            struct named_code code;
            char name[NAME_SIZE_LIMIT];
            if (name_table_find_code(&table, item->code.start, &code)) {
                size_t length = name_table_code_name(&table, code.index, name);
                assert_int_equal(length, strlen(name));
            }
            name_table_type_name(&table, item->code.start, name);
            name_table_find_line(&table, item->code.start, &(struct source_line){0});
            name_table_find_rules(&table, item->code.start, &(struct frame_rules){0});
        }
        *byte = old;
    }
    s.names.data[4]++;
    assert_non_null(
        strstr(name_table_open(&table, buffer_bytes(&s.names), (struct bytes){0}), "newer"));
    release(&s);
}

enum { HEAP = 0x10000, DYNAMIC = 0x00080000, GENERIC = 0x02000000 };

static bool read_heap(void *context, uint64_t address, void *out, size_t size)
{
    struct cursor c = cursor_at(buffer_bytes(context), address - HEAP);
    const uint8_t *bytes = cursor_take(&c, size);
    return bytes && memcpy(out, bytes, size);
}

/* A MethodTable with one virtual slot and one optional field before the given ones. */
static uint64_t add_dynamic_type(struct buffer *heap, uint32_t flags, uint32_t base_size,
                                 uint64_t related, uint64_t definition, uint64_t arguments)
{
    uint64_t address = HEAP + heap->size;
    const uint64_t words[] = {
        (DYNAMIC | flags) | (uint64_t)base_size << 32, related, 1, 0, 8, definition, arguments};
    buffer_add(heap, words, sizeof words);
    return address;
}

static void types_built_at_run_time_are_named_from_their_parts(void **state)
{
    (void)state;
    enum { INT = 8, MAP = 16, CLOSURE = 24, VECTOR = 0x18 << 26, ARRAY = 0x17 << 26 };
    struct sample s = {0};
    struct buffer heap = {0};
    vec_push(&s.contents.types, (struct table_type){INT, "int"});
    vec_push(&s.contents.types, (struct table_type){MAP, "Shop.Map<,>.Entry"});
    vec_push(&s.contents.types, (struct table_type){CLOSURE, "Shop.Box<>.<>c"});
    encode(&s);
    struct module module = {.end = HEAP, .names = &s.table};
    struct address_space space = {ARCH_X64, &module, 1, read_heap, &heap};

    uint64_t grid = add_dynamic_type(&heap, ARRAY, 40, INT, 0, 0);
    uint64_t grids = add_dynamic_type(&heap, VECTOR, 24, grid, 0, 0);
    uint64_t closure = add_dynamic_type(&heap, GENERIC, 24, 0, CLOSURE, grids);
    uint64_t pair = HEAP + heap.size;
    buffer_add(&heap, (uint64_t[]){closure, INT}, 16);
    uint64_t entry = add_dynamic_type(&heap, GENERIC, 24, 0, MAP, pair);
    uint64_t cycle = add_dynamic_type(&heap, VECTOR, 24, HEAP + heap.size, 0, 0);

    char name[NAME_SIZE_LIMIT];
    type_name(&space, entry, name);
    assert_string_equal(name, "Shop.Map<Shop.Box<int[][,]>.<>c, int>.Entry");
    assert_int_equal(type_name(&space, cycle, name), 0);
    assert_int_equal(type_name(&space, pair, name), 0);
    buffer_deinit(&heap);
    release(&s);
}

static void assert_ends_with(struct bytes part, const char *hex)
{
    struct arena arena = {0};
    const char *found = arena_hex(&arena, part);
    assert_true(strlen(found) >= strlen(hex));
    assert_string_equal(found + strlen(found) - strlen(hex), hex);
    arena_deinit(&arena);
}

/* The one in docs/name-table.md. */
static void the_example_has_the_bytes_of_the_manual(void **state)
{
    (void)state;
    struct table_contents contents = {0};
    vec_push(&contents.code, (struct table_code){{0, 0x1000, 0x1030, 0x1000, CODE_METHOD, false, 1},
                                                 "Shop.Order.Add"});
    vec_push(
        &contents.code,
        (struct table_code){{0, 0x1030, 0x1048, 0x1000, CODE_HANDLER, false, 1}, "Shop.Order.Add"});
    vec_push(&contents.code, (struct table_code){{0, 0x1050, 0x1060, 0x1050, CODE_METHOD, false, 1},
                                                 "Shop.Order.Total"});
    vec_push(&contents.lines, (struct table_line){0x1000, 0, 12});
    vec_push(&contents.lines, (struct table_line){0x1010, 0, 13, .follows_call = true});
    vec_push(&contents.lines, (struct table_line){0x1030});
    struct buffer names = {0}, lines = {0};
    table_encode(&contents, &names, &lines);

    struct name_table table;
    assert_null(name_table_open(&table, buffer_bytes(&names), buffer_bytes(&lines)));
    assert_ends_with(table.parts[PART_CODE], "03000000001000000c0000000830010118800110");
    assert_ends_with(table.parts[PART_CODE_NAMES], "0a0001000200030000020304");
    assert_ends_with(table.parts[PART_LINES], "000c8401018102");
    buffer_deinit(&names);
    buffer_deinit(&lines);
    table_contents_deinit(&contents);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(everything_comes_back),
        cmocka_unit_test(the_example_has_the_bytes_of_the_manual),
        cmocka_unit_test(a_long_name_is_cut_between_characters),
        cmocka_unit_test(damage_is_refused_or_harmless),
        cmocka_unit_test(types_built_at_run_time_are_named_from_their_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
