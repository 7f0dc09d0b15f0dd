/* Records are written here as docs/record.md describes them, without the recorder's code. */
#include "tests/unit/unit.h"

#include "base/buffer.h"
#include "jit-recorder/format.h"
#include "jit-recorder/record.h"

enum { MOST = 6, HEADER_SIZE = 28 };

struct sample {
    struct record_node nodes[MOST];
    struct record_use uses[MOST][MOST];
    struct record_mapping mappings[MOST];
    struct record_range ranges[MOST];
    struct record_body body;
};

/* Of any length in LEB128, but well below 2^32 even if several are added. */
static uint32_t any_number(uint64_t *dice)
{
    return (uint32_t)random_below(dice, (uint64_t)1 << random_below(dice, 30));
}

static void invent_node(uint64_t *dice, size_t index, struct sample *s)
{
    struct record_node *node = &s->nodes[index];
    *node = (struct record_node){.il = random_below(dice, 2) ? 0 : RECORD_UNKNOWN,
                                 .call_offset = RECORD_UNKNOWN,
                                 .has_uses = random_below(dice, 4),
                                 .uses = s->uses[index]};
    if (index) {
        node->parent = (uint32_t)random_below(dice, index);
        node->call_offset = any_number(dice) - 1;
        node->call_token = any_number(dice);
    }
    node->use_count = node->has_uses ? random_below(dice, MOST) : 0;
    for (uint32_t i = 0, token = 0; i < node->use_count; i++) {
        enum record_use_kind kind = random_below(dice, RECORD_USE_FIELD + 1);
        token += any_number(dice);
        s->uses[index][i] = (struct record_use){kind, token, .count = any_number(dice)};
        s->uses[index][i].value = kind == RECORD_USE_FIELD ? any_number(dice) : 0;
    }
}

static void invent(uint64_t *dice, struct sample *s)
{
    struct record_body *body = &s->body;
    *body = (struct record_body){any_number(dice), s->nodes, .mappings = s->mappings,
                                 .ranges = s->ranges};
    body->node_count = 1 + random_below(dice, MOST);
    for (size_t i = 0; i < body->node_count; i++)
        invent_node(dice, i, s);
    body->mapping_count = random_below(dice, MOST);
    for (uint32_t i = 0, offset = 0; i < body->mapping_count; i++) {
        offset += (uint32_t)random_below(dice, body->code_size - offset + 1);
        s->mappings[i] = (struct record_mapping){random_below(dice, RECORD_EPILOGUE + 1), offset};
        if (s->mappings[i].kind == RECORD_STATEMENT) {
            s->mappings[i].node = (uint32_t)random_below(dice, body->node_count);
            s->mappings[i].il_offset = any_number(dice);
        }
    }
    body->range_count = random_below(dice, MOST);
    for (size_t i = 0; i < body->range_count; i++) {
        uint32_t end = (uint32_t)random_below(dice, body->code_size + 1);
        uint32_t start = (uint32_t)random_below(dice, end + 1);
        s->ranges[i] = (struct record_range){(int32_t)any_number(dice) - 4, start, end};
    }
}

#define add_numbers(out, ...)                                                                      \
    do {                                                                                           \
        const uint64_t numbers[] = {__VA_ARGS__};                                                  \
        for (size_t n = 0; n < COUNT_OF(numbers); n++)                                             \
            buffer_uleb(out, numbers[n]);                                                          \
    } while (0)

static void add_node(struct buffer *out, const struct record_node *node, bool is_first)
{
    add_numbers(out, node->method, (uint32_t)(node->il + 1));
    if (!is_first)
        add_numbers(out, node->parent, (uint32_t)(node->call_offset + 1), node->call_token);
    buffer_uleb(out, node->has_uses);
    if (node->has_uses)
        buffer_uleb(out, node->use_count);
    for (const struct record_use *use = node->uses; use < node->uses + node->use_count; use++) {
        uint64_t distance = use->token - (use == node->uses ? 0 : use[-1].token);
        add_numbers(out, 4 * distance + use->kind, use->value, use->count);
    }
}

static void add_body(struct buffer *out, const struct record_body *body)
{
    buffer_uleb(out, body->node_count);
    for (size_t i = 0; i < body->node_count; i++)
        add_node(out, &body->nodes[i], i == 0);
    buffer_uleb(out, body->mapping_count);
    for (size_t i = 0; i < body->mapping_count; i++) {
        const struct record_mapping *m = &body->mappings[i];
        buffer_uleb(out, 4 * (uint64_t)(m->code_offset - (i ? m[-1].code_offset : 0)) + m->kind);
        if (m->kind == RECORD_STATEMENT)
            add_numbers(out, m->node, m->il_offset);
    }
    buffer_uleb(out, body->range_count);
    for (const struct record_range *r = body->ranges; r < body->ranges + body->range_count; r++) {
        buffer_sleb(out, r->variable);
        add_numbers(out, r->code_start, r->code_end - r->code_start);
    }
}

/* One method, whose owner is a type within `depth` - 1 vectors. */
static struct buffer file_of(const struct record_body *body, uint32_t depth)
{
    struct buffer out = {0}, encoded = {0};
    buffer_text(&out, "AOTSYMJR");
    buffer_u32(&out, RECORD_VERSION);
    buffer_u64(&out, 0);
    buffer_u64(&out, 0x2d06800538d394c2); /* XXH3 of no bytes */
    add_numbers(&out, 1, depth, 1, 1, 1, 1);
    buffer_string(&out, "Shop");
    add_numbers(&out, RECORD_TYPE_NAMED, 0);
    buffer_string(&out, "Shop.Order");
    buffer_uleb(&out, 0);
    for (uint32_t i = 1; i < depth; i++)
        add_numbers(&out, RECORD_TYPE_VECTOR, 1, i - 1);
    add_numbers(&out, 0, 0x06000007);
    buffer_string(&out, "Total");
    add_numbers(&out, 0, depth - 1, 1, 0);
    add_numbers(&out, 1, 0x2a, 1, 10, 20, 40, 50, 30, 0);
    add_body(&encoded, body);
    add_numbers(&out, 0, body->code_size, encoded.size);
    buffer_add(&out, encoded.data, encoded.size);
    buffer_deinit(&encoded);
    return out;
}

static void assert_bodies_equal(const struct record_body *a, const struct record_body *b)
{
    assert_true(a->code_size == b->code_size && a->node_count == b->node_count);
    assert_true(a->mapping_count == b->mapping_count && a->range_count == b->range_count);
    for (size_t i = 0; i < a->node_count; i++) {
        const struct record_node *x = &a->nodes[i], *y = &b->nodes[i];
        assert_memory_equal(x, y, offsetof(struct record_node, has_uses));
        assert_true(x->has_uses == y->has_uses && x->use_count == y->use_count);
        assert_memory_equal(x->uses, y->uses, x->use_count * sizeof *x->uses);
    }
    assert_memory_equal(a->mappings, b->mappings, a->mapping_count * sizeof *a->mappings);
    assert_memory_equal(a->ranges, b->ranges, a->range_count * sizeof *a->ranges);
}

static void reads_what_was_written_and_no_part_of_it(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 300; seed++) {
        uint64_t dice = seed * 0x9e3779b97f4a7c15U;
        struct sample sample;
        invent(&dice, &sample);
        struct buffer file = file_of(&sample.body, 2);
        struct record record;
        struct record_body body;
        struct arena arena = {0};
        struct error err;
        assert_true(record_open(&record, buffer_bytes(&file), &err));
        struct record_entry entry = record.entries.items[0];
        assert_true(record_read_body(&record, &entry, &arena, &body));
        assert_bodies_equal(&body, &sample.body);
        while (entry.encoded.size--)
            assert_false(record_read_body(&record, &entry, &arena, &body));
        record_close(&record);

        struct bytes start = {file.data, random_below(&dice, file.size)};
        assert_false(record_open(&record, start, &err));
        arena_deinit(&arena);
        buffer_deinit(&file);
    }
}

static const struct record_body plain = {1, &(struct record_node){0}, 1};

static void reads_the_tables_and_knows_its_object(void **state)
{
    (void)state;
    struct buffer file = file_of(&plain, 2);
    struct record record;
    struct error err;
    assert_true(record_open(&record, buffer_bytes(&file), &err));
    assert_string_equal(record.types.items[0].name, "Shop.Order");
    assert_int_equal(record.types.items[record.methods.items[0].owner].kind, RECORD_TYPE_VECTOR);
    assert_string_equal(record.definitions.items[0].assembly, "Shop");
    assert_int_equal(record.definitions.items[0].token, 0x06000007);
    const struct record_clause *clause = record.ils.items[0].clauses;
    assert_true(clause->try_end == 20 && clause->filter_start == 30 && clause->handler_end == 50);
    assert_true(record_matches_object(&record, (struct bytes){0}));
    assert_false(record_matches_object(&record, (struct bytes){file.data, 1}));
    record_close(&record);
    buffer_deinit(&file);
}

static void assert_refused(struct buffer file, const char *why)
{
    struct record record;
    struct error err;
    assert_false(record_open(&record, buffer_bytes(&file), &err));
    assert_non_null(strstr(err.text, why));
    buffer_deinit(&file);
}

static void says_why_it_refuses_a_file(void **state)
{
    (void)state;
    struct buffer file = file_of(&plain, 1);
    file.data[0]++;
    assert_refused(file, "not a record");

    file = file_of(&plain, 1);
    buffer_patch_u32(&file, RECORD_MAGIC_SIZE, 99);
    assert_refused(file, "has version 99");

    file = file_of(&plain, 1);
    file.size = HEADER_SIZE;
    assert_refused(file, "in its header");

    file = file_of(&plain, 1);
    buffer_u8(&file, 0);
    assert_refused(file, "goes on after its end");

    assert_refused(file_of(&plain, RECORD_MAX_TYPE_DEPTH + 1), "table of types");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_what_was_written_and_no_part_of_it),
        cmocka_unit_test(reads_the_tables_and_knows_its_object),
        cmocka_unit_test(says_why_it_refuses_a_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
