/* The frames that a model has at an address are those that stacks/ reads from its table. */
#include "tests/unit/unit.h"

#include <stdio.h>

#include "dwarfgen/table/lines.h"
#include "dwarfgen/table/own_inlining.h"
#include "stacks/frames.h"

enum { INLINEE_COUNT = 40, START = 0x1000, ROW_SIZE = 4 };
enum { OWN = 1, FOREIGN };

struct sample {
    struct model model;
    struct inlinee inlinees[INLINEE_COUNT];
    struct table_contents contents;
    struct buffer names, lines;
    struct name_table table, traced; /* with and without the lines section */
};

static const char *const files[] = {"Order.cs", "List.cs"};

static bool is_own(const struct inlinee *inlinee)
{
    return inlinee->index % 3 == 0;
}

static void begin(struct sample *s)
{
    *s = (struct sample){0};
    vec_push(&s->contents.assemblies, (struct table_assembly){"Shop", true});
    vec_push(&s->contents.assemblies, (struct table_assembly){"System", false});
    for (size_t i = 0; i < COUNT_OF(files); i++)
        vec_push(&s->contents.files, files[i]);
    for (uint32_t i = 0; i < INLINEE_COUNT; i++) {
        s->inlinees[i].index = i;
        struct named_inlinee inlinee = {is_own(&s->inlinees[i]) ? OWN : FOREIGN, i == 1};
        vec_push(&s->contents.inlining.inlinees,
                 (struct table_inlinee){inlinee, arena_printf(&s->model.arena, "Method%u", i)});
    }
}

static struct method *add_method(struct sample *s, size_t copy_count, size_t row_count,
                                 bool is_plumbing)
{
    struct arena *arena = &s->model.arena;
    struct method *method = arena_new(arena, struct method);
    uint64_t start = s->model.methods.count ? (*vec_last(&s->model.methods))->code.end : START;
    method->code = (struct span){start, start + row_count * ROW_SIZE};
    method->copies.items = arena_array(arena, struct inlined_copy, copy_count);
    method->copies.count = copy_count;
    method->rows.items = arena_array(arena, struct line_row, row_count);
    method->rows.count = row_count;
    for (size_t i = 0; i < row_count; i++)
        method->rows.items[i].vaddr = start + i * ROW_SIZE;
    vec_push(&s->model.methods, method);
    struct named_code code = {0, start, method->code.end, start, CODE_METHOD, is_plumbing, OWN};
    vec_push(&s->contents.code, (struct table_code){code, "Physical"});
    return method;
}

static void encode(struct sample *s)
{
    table_add_lines(&s->model, &s->contents);
    table_add_own_inlining(&s->contents);
    table_encode(&s->contents, &s->names, &s->lines);
    assert_null(name_table_open(&s->table, buffer_bytes(&s->names), buffer_bytes(&s->lines)));
    assert_null(name_table_open(&s->traced, buffer_bytes(&s->names), (struct bytes){0}));
}

static void release(struct sample *s)
{
    table_contents_deinit(&s->contents);
    buffer_deinit(&s->names);
    buffer_deinit(&s->lines);
    model_deinit(&s->model);
}

static void make_random(struct sample *s, uint64_t seed)
{
    begin(s);
    for (size_t m = 0; m < 12; m++) {
        size_t copy_count = random_below(&seed, 9), row_count = 1 + random_below(&seed, 20);
        struct method *method = add_method(s, copy_count, row_count, m == 0);
        vec_each (copy, &method->copies) {
            copy->inlinee = &s->inlinees[random_below(&seed, INLINEE_COUNT)];
            copy->caller = random_below(&seed, (size_t)(copy - method->copies.items) + 1);
            copy->call_file = random_below(&seed, 2);
            copy->call_line = random_below(&seed, 3) * 200;
        }
        vec_each (row, &method->rows) {
            row->copy = random_below(&seed, copy_count + 1);
            row->file = random_below(&seed, 2);
            row->line = random_below(&seed, 3) * 300;
            row->follows_call = row > method->rows.items && random_below(&seed, 2);
        }
    }
    encode(s);
}

static struct code_frames frames_of(const struct name_table *table, uint64_t vaddr,
                                    enum address_kind kind)
{
    struct code_frames frames;
    assert_true(frames_at(&(struct code_names){table}, vaddr, kind, &frames));
    return frames;
}

static void check_frame(struct code_frame frame, const struct inlinee *inlinee, uint32_t file,
                        uint32_t line)
{
    char name[NAME_SIZE_LIMIT], wanted[sizeof "Method4294967295"] = "Physical";
    if (inlinee)
        snprintf(wanted, sizeof wanted, "Method%u", inlinee->index);
    frame_name(&frame, name);
    assert_string_equal(name, wanted);
    assert_true(frame.is_inlined == (inlinee != NULL));
    assert_true(frame.is_own == (!inlinee || is_own(inlinee)));
    assert_int_equal(frame.source.line, line);
    if (line)
        assert_string_equal(frame.source.file, files[file]);
}

static void check_row(const struct sample *s, const struct method *method,
                      const struct line_row *row, struct code_frames frames)
{
    struct code_frames traced = frames_of(&s->traced, row->vaddr, ADDRESS_EXACT);
    size_t depth = 0, traced_depth = 0;
    uint32_t file = row->file, line = row->line;
    for (uint32_t number = row->copy; number; depth++) {
        const struct inlined_copy *copy = &method->copies.items[number - 1];
        struct code_frame frame = frames_get(&frames, depth);
        check_frame(frame, copy->inlinee, file, line);
        bool is_in_plumbing = method->code.start == START && !is_own(copy->inlinee);
        assert_true(frame.code.is_plumbing == (copy->inlinee->index == 1 || is_in_plumbing));
        if (traced_depth || is_own(copy->inlinee))
            check_frame(frames_get(&traced, traced_depth++), copy->inlinee, 0, 0);
        number = copy->caller, file = copy->call_file, line = copy->call_line;
    }
    check_frame(frames_get(&frames, depth), NULL, file, line);
    assert_int_equal(frames.count, depth + 1);
    assert_int_equal(traced.count, traced_depth + 1);
}

static void every_row_has_its_frames(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 100; seed++) {
        struct sample s;
        make_random(&s, seed);
        vec_each (method, &s.model.methods) {
            vec_each (row, &(*method)->rows) {
                check_row(&s, *method, row, frames_of(&s.table, row->vaddr, ADDRESS_EXACT));
                check_row(&s, *method, row, frames_of(&s.table, row->vaddr + 3, ADDRESS_RETURN));
                check_row(&s, *method, row - row->follows_call,
                          frames_of(&s.table, row->vaddr, ADDRESS_MAYBE_RETURN));
            }
        }
        release(&s);
    }
}

/* Whether the frames of `part`, from the oldest, are those of `whole`, with its lines or none. */
static void check_is_true_of(struct code_frames part, struct code_frames whole)
{
    assert_true(part.count <= whole.count);
    for (size_t depth = 0; depth < part.count; depth++) {
        struct code_frame kept = frames_get(&part, depth);
        struct code_frame given = frames_get(&whole, depth + whole.count - part.count);
        assert_int_equal(kept.inlinee, given.inlinee);
        assert_true(kept.source.line == given.source.line || (!depth && !kept.source.line));
    }
}

static void what_two_places_share_is_true_of_both(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 30; seed++) {
        struct sample s;
        make_random(&s, seed);
        vec_each (method, &s.model.methods) {
            vec_each (row, &(*method)->rows) {
                struct code_frames a = frames_of(&s.table, (*method)->code.start, ADDRESS_EXACT);
                struct code_frames b = frames_of(&s.table, row->vaddr, ADDRESS_EXACT), common = a;
                frames_keep_common(&common, b);
                check_is_true_of(common, a);
                check_is_true_of(common, b);
                if (frames_have_same_source(&a, &b))
                    assert_true(frames_have_same_source(&common, &a));
            }
        }
        release(&s);
    }
}

static void too_long_a_chain_keeps_its_oldest_frames(void **state)
{
    (void)state;
    struct sample s;
    begin(&s);
    struct method *method = add_method(&s, CODE_FRAME_LIMIT + 10, 1, false);
    for (uint32_t i = 0; i < method->copies.count; i++)
        method->copies.items[i] =
            (struct inlined_copy){&s.inlinees[i % INLINEE_COUNT], i, 1, i + 1};
    *method->rows.items = (struct line_row){START, 0, 999, .copy = CODE_FRAME_LIMIT + 10};
    encode(&s);
    struct code_frames frames = frames_of(&s.table, START, ADDRESS_EXACT);
    assert_int_equal(frames.count, CODE_FRAME_LIMIT);
    for (uint32_t age = 0; age < CODE_FRAME_LIMIT; age++)
        check_frame(frames_get(&frames, CODE_FRAME_LIMIT - 1 - age),
                    age ? method->copies.items[age - 1].inlinee : NULL, 1, age + 1);
    release(&s);
}

static void damage_is_harmless(void **state)
{
    (void)state;
    uint64_t seed = 5;
    struct sample s;
    make_random(&s, seed);
    for (size_t round = 0; round < 600; round++) {
        uint8_t *byte = &s.lines.data[random_below(&seed, s.lines.size)], old = *byte;
        *byte = (uint8_t)random_next(&seed);
        name_table_open(&s.table, buffer_bytes(&s.names), buffer_bytes(&s.lines));
        struct code_frames frames;
        for (uint64_t vaddr = START;
             frames_at(&(struct code_names){&s.table}, vaddr, ADDRESS_EXACT, &frames);
             vaddr += 12) {
            char name[NAME_SIZE_LIMIT];
            struct code_frame newest = frames_get(&frames, 0);
            size_t length = frame_name(&newest, name);
            assert_int_equal(length, strlen(name));
        }
        *byte = old;
    }
    release(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_has_its_frames),
        cmocka_unit_test(what_two_places_share_is_true_of_both),
        cmocka_unit_test(too_long_a_chain_keeps_its_oldest_frames),
        cmocka_unit_test(damage_is_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
