/* Runs made-up programs, and holds the tail calls that are found against those that were taken. */
#include "tests/unit/unit.h"

#include "dwarfgen/table/calls.h"
#include "stacks/tail_calls.h"

enum { METHOD_COUNT = 24, START = 0x1000, METHOD_SIZE = 64, CALL_SIZE = 5, LONGEST_RUN = 40 };

struct sample {
    struct model model;
    struct method methods[METHOD_COUNT];
    struct managed_method identities[METHOD_COUNT];
    struct table_contents contents;
    struct buffer names, lines;
    struct name_table table;
};

static uint64_t start_of(size_t method)
{
    return START + method * METHOD_SIZE;
}

static size_t method_at(uint64_t vaddr)
{
    return (vaddr - START) / METHOD_SIZE;
}

static void begin(struct sample *s)
{
    *s = (struct sample){0};
    vec_push(&s->contents.files, "Program.cs");
    for (size_t i = 0; i < METHOD_COUNT; i++) {
        s->identities[i].name = "Method";
        s->methods[i] = (struct method){.identity = &s->identities[i],
                                        .code = {start_of(i), start_of(i + 1)},
                                        .has_all_calls = true};
        s->methods[i].calls.items = arena_array(&s->model.arena, struct call_site, 4);
        vec_push(&s->model.methods, &s->methods[i]);
    }
}

/* Each call has a line of its own. Methods get theirs in the order of their addresses. */
static void add_call(struct sample *s, size_t from, uint64_t target, bool is_jump)
{
    struct method *method = &s->methods[from];
    uint64_t vaddr = method->code.start + (method->calls.count + 1) * 8;
    method->calls.items[method->calls.count++] =
        (struct call_site){vaddr, target, CALL_SIZE, is_jump};
    vec_push(&s->contents.lines, (struct table_line){vaddr, 0, (uint32_t)vaddr});
}

static void encode(struct sample *s)
{
    for (size_t i = 0; i < METHOD_COUNT; i++) {
        struct named_code code = {0,           start_of(i), start_of(i + 1),
                                  start_of(i), CODE_METHOD, s->identities[i].is_stub};
        vec_push(&s->contents.code, (struct table_code){code, "Method"});
    }
    table_add_calls(&s->model, &s->contents);
    table_encode(&s->contents, &s->names, &s->lines);
    assert_null(name_table_open(&s->table, buffer_bytes(&s->names), buffer_bytes(&s->lines)));
}

static void release(struct sample *s)
{
    table_contents_deinit(&s->contents);
    buffer_deinit(&s->names);
    buffer_deinit(&s->lines);
    model_deinit(&s->model);
}

/* The first method has a pointer, so that an indirect call can go somewhere. */
static void make_random(struct sample *s, uint64_t *seed)
{
    begin(s);
    for (size_t i = 0; i < METHOD_COUNT; i++) {
        s->methods[i].may_have_pointer = !i || !random_below(seed, 4);
        s->identities[i].is_stub = !random_below(seed, 10);
        s->identities[i].is_hidden = !random_below(seed, 8);
        for (size_t count = random_below(seed, 4); count; count--) {
            size_t to = random_below(seed, METHOD_COUNT + 4);
            if (to != i)
                add_call(s, i, to < METHOD_COUNT ? start_of(to) : 0, random_below(seed, 2));
        }
    }
    encode(s);
}

static size_t enter(const struct sample *s, const struct call_site *call, uint64_t *seed)
{
    size_t method = call->target ? method_at(call->target) : random_below(seed, METHOD_COUNT);
    while (!call->target && !s->methods[method].may_have_pointer)
        method--;
    return method;
}

static bool is_left_out(const struct sample *s, size_t method, enum stack_detail detail)
{
    return detail == STACK_IS_LOGGED &&
           (s->identities[method].is_hidden || s->identities[method].is_stub);
}

/* What happened between a call and the next frame that the stack shows. */
struct run {
    const struct call_site *steps[LONGEST_RUN]; /* oldest first */
    size_t count, callee;
};

static bool take_run(const struct sample *s, const struct call_site *call, enum stack_detail detail,
                     uint64_t *seed, struct run *out)
{
    for (out->count = 0; out->count < LONGEST_RUN;) {
        out->callee = enter(s, call, seed);
        const struct method *method = &s->methods[out->callee];
        size_t choice = random_below(seed, method->calls.count + 1);
        call = choice < method->calls.count ? &method->calls.items[choice] : NULL;
        if (!call || !(call->is_jump || is_left_out(s, out->callee, detail)))
            return !is_left_out(s, out->callee, detail);
        out->steps[out->count++] = call;
    }
    return false;
}

static bool fits(const struct sample *s, struct tail_call found, const struct call_site *step)
{
    if (!step || !step->is_jump || s->identities[method_at(step->vaddr)].is_stub)
        return false;
    return found.kind == ADDRESS_ANYWHERE
               ? method_at(found.vaddr) == method_at(step->vaddr)
               : !found.vaddr || found.vaddr == step->vaddr + CALL_SIZE - 1;
}

/* Each frame that is found, or said to be missing, is one of the run's, and they are in order. */
static void check_run(const struct sample *s, const struct run *run, const struct tail_calls *found)
{
    size_t next = run->count;
    vec_each (call, found) {
        while (next && !fits(s, *call, run->steps[next - 1]))
            next--;
        assert_true(next-- > 0);
    }
}

static void no_frame_is_invented(void **state)
{
    (void)state;
    size_t taken = 0, shown = 0;
    for (uint64_t round = 1; round <= 300; round++) {
        uint64_t seed = round;
        struct sample s;
        make_random(&s, &seed);
        for (size_t i = 0; i < 300; i++) {
            const struct method *caller = &s.methods[random_below(&seed, METHOD_COUNT)];
            const struct call_site *call = caller->calls.items;
            enum stack_detail detail = i % 2 ? STACK_IS_WHOLE : STACK_IS_LOGGED;
            struct run run = {0};
            if (!caller->calls.count || call->is_jump || !take_run(&s, call, detail, &seed, &run))
                continue;
            struct tail_calls found;
            struct table_call listed;
            uint64_t end = call->vaddr + CALL_SIZE;
            tail_calls_find(&s.table, start_of(run.callee) + 1, end - 1, detail, &found);
            check_run(&s, &run, &found);
            assert_true(call_table_find(&s.table, end, &listed) ||
                        call_table_find_plain(&s.table, end, &listed));
            assert_true(tail_calls_may_lead_to(&s.table, &listed, (uint32_t)run.callee, detail));
            taken += run.count > 0;
            shown += found.count > 0;
        }
        release(&s);
    }
    assert_true(shown > taken / 2);
}

static void too_long_a_chain_says_that_frames_are_missing(void **state)
{
    (void)state;
    for (int is_by_pointer = 0; is_by_pointer <= 1; is_by_pointer++) {
        struct sample s;
        begin(&s);
        s.methods[1].may_have_pointer = true;
        add_call(&s, 0, is_by_pointer ? 0 : start_of(1), false);
        for (size_t i = 1; i + 1 < METHOD_COUNT; i++)
            add_call(&s, i, start_of(i + 1), true);
        encode(&s);
        struct tail_calls found;
        tail_calls_find(&s.table, start_of(METHOD_COUNT - 1),
                        s.methods->calls.items->vaddr + CALL_SIZE - 1, STACK_IS_WHOLE, &found);
        assert_int_equal(found.count, TAIL_CALL_LIMIT);
        assert_int_equal(found.items[is_by_pointer ? TAIL_CALL_LIMIT - 1 : 0].vaddr, 0);
        release(&s);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_frame_is_invented),
        cmocka_unit_test(too_long_a_chain_says_that_frames_are_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
