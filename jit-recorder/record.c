#include "jit-recorder/record.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "jit-recorder/format.h"

struct reader {
    struct cursor c;
    struct record *record;
    uint32_t counts[RECORD_TABLE_COUNT];
    VEC(const char *) assemblies;
    VEC(uint32_t) type_depths;
};

/* A number below `limit`, which is at most 2^32. */
static uint32_t read_below(struct cursor *c, uint64_t limit)
{
    uint64_t value = cursor_uleb(c);
    c->failed |= value >= limit;
    return c->failed ? 0 : (uint32_t)value;
}

static uint32_t read_number(struct cursor *c)
{
    return read_below(c, (uint64_t)UINT32_MAX + 1);
}

/* Stored plus one, so that RECORD_UNKNOWN is zero. */
static uint32_t read_optional(struct cursor *c, uint32_t limit)
{
    return read_below(c, (uint64_t)limit + 1) - 1;
}

/* The count of things that take at least a byte each. */
static uint32_t read_count(struct cursor *c)
{
    uint32_t count = read_number(c);
    c->failed |= count > cursor_left(c);
    return c->failed ? 0 : count;
}

/* Adds the distance that comes next to `*position`, up to `last`, and returns the kind with it. */
static unsigned read_step(struct cursor *c, uint32_t *position, uint32_t last)
{
    uint64_t step = cursor_uleb(c), distance = step >> RECORD_KIND_BITS;
    c->failed |= distance > last - *position;
    *position += c->failed ? 0 : (uint32_t)distance;
    return step & ((1U << RECORD_KIND_BITS) - 1);
}

static const char *read_assembly(struct reader *r)
{
    uint32_t index = read_below(&r->c, r->assemblies.count);
    return index < r->assemblies.count ? r->assemblies.items[index] : "";
}

static struct record_types read_types(struct reader *r)
{
    uint32_t count = read_count(&r->c);
    uint32_t *items = arena_array(&r->record->arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        items[i] = read_below(&r->c, r->record->types.count);
    return (struct record_types){items, count};
}

static void add_assembly(struct reader *r)
{
    vec_push(&r->assemblies, cursor_string(&r->c));
}

static void add_type(struct reader *r)
{
    struct record_type type = {read_below(&r->c, RECORD_TYPE_OTHER + 1), .assembly = "",
                               .name = ""};
    if (type.kind == RECORD_TYPE_NAMED) {
        type.assembly = read_assembly(r);
        type.name = cursor_string(&r->c);
    } else if (type.kind == RECORD_TYPE_ARRAY) {
        enum { MAX_RANK = 32 };
        type.rank = read_below(&r->c, MAX_RANK + 1);
    }
    type.parts = read_types(r);
    if (type.kind != RECORD_TYPE_NAMED)
        r->c.failed |= type.parts.count != (type.kind == RECORD_TYPE_OTHER ? 0 : 1);
    if (r->c.failed)
        return;

    uint32_t depth = 1;
    vec_each (part, &type.parts)
        if (*part < r->type_depths.count && depth <= r->type_depths.items[*part])
            depth = r->type_depths.items[*part] + 1;
    r->c.failed = depth > RECORD_MAX_TYPE_DEPTH;
    vec_push(&r->type_depths, depth);
    vec_push(&r->record->types, type);
}

static void add_definition(struct reader *r)
{
    struct record_definition definition = {read_assembly(r)};
    uint32_t token = read_number(&r->c);
    definition.token = token & ~RECORD_ASYNC_VARIANT;
    definition.is_async_variant = token & RECORD_ASYNC_VARIANT;
    definition.name = cursor_string(&r->c);
    vec_push(&r->record->definitions, definition);
}

static void add_method(struct reader *r)
{
    struct record_method method = {read_below(&r->c, r->record->definitions.count)};
    method.owner = read_below(&r->c, r->record->types.count);
    method.arguments = read_types(r);
    vec_push(&r->record->methods, method);
}

static void add_il(struct reader *r)
{
    struct cursor *c = &r->c;
    struct bytes code = cursor_bytes(c, read_number(c));
    uint32_t count = read_count(c);
    struct record_clause *clauses = arena_array(&r->record->arena, struct record_clause, count);
    for (struct record_clause *clause = clauses; clause < clauses + count; clause++) {
        clause->try_start = read_number(c);
        clause->try_end = read_number(c);
        clause->handler_start = read_number(c);
        clause->handler_end = read_number(c);
        clause->filter_start = read_number(c);
        clause->is_finally = read_below(c, 2);
    }
    vec_push(&r->record->ils, (struct record_il){code, clauses, count});
}

static void add_entry(struct reader *r)
{
    struct record_entry entry = {read_below(&r->c, r->record->methods.count)};
    entry.code_size = read_number(&r->c);
    entry.encoded = cursor_bytes(&r->c, read_number(&r->c));
    vec_push(&r->record->entries, entry);
}

static bool read_tables(struct reader *r, struct error *err)
{
    static const struct {
        const char *name;
        void (*add)(struct reader *r);
    } tables[RECORD_TABLE_COUNT] = {
        [RECORD_ASSEMBLIES] = {"assemblies", add_assembly},
        [RECORD_TYPES] = {"types", add_type},
        [RECORD_DEFINITIONS] = {"definitions", add_definition},
        [RECORD_METHODS] = {"methods", add_method},
        [RECORD_ILS] = {"IL", add_il},
        [RECORD_BODIES] = {"bodies", add_entry},
    };
    for (size_t i = 0; i < RECORD_TABLE_COUNT; i++) {
        for (uint32_t left = r->counts[i]; left && !r->c.failed; left--)
            tables[i].add(r);
        if (r->c.failed)
            return fail(err, ERR_MALFORMED,
                        "the record is damaged or cut short in its table of %s, at byte %zu",
                        tables[i].name, r->c.pos);
    }
    if (cursor_left(&r->c))
        return fail(err, ERR_MALFORMED, "the record goes on after its end, at byte %zu", r->c.pos);
    return true;
}

bool record_open(struct record *record, struct bytes file, struct error *err)
{
    *record = (struct record){0};
    struct reader r = {cursor_at(file, 0), record};
    struct bytes magic = {(const uint8_t *)RECORD_MAGIC, RECORD_MAGIC_SIZE};
    if (!bytes_equal(cursor_bytes(&r.c, magic.size), magic))
        return fail(err, ERR_MALFORMED, "not a record of the compiler's work");
    uint32_t version = cursor_u32(&r.c);
    if (!r.c.failed && version != RECORD_VERSION)
        return fail(err, ERR_UNSUPPORTED,
                    "the record has version %u, and this aotsym reads version %d; publish again",
                    version, RECORD_VERSION);
    record->object_size = cursor_u64(&r.c);
    record->object_hash = cursor_u64(&r.c);
    for (size_t i = 0; i < RECORD_TABLE_COUNT; i++)
        r.counts[i] = read_number(&r.c);
    if (r.c.failed)
        return fail(err, ERR_MALFORMED, "the record is damaged or cut short in its header");

    bool ok = read_tables(&r, err);
    vec_deinit(&r.assemblies);
    vec_deinit(&r.type_depths);
    if (!ok)
        record_close(record);
    return ok;
}

void record_close(struct record *record)
{
    vec_deinit(&record->types);
    vec_deinit(&record->definitions);
    vec_deinit(&record->methods);
    vec_deinit(&record->ils);
    vec_deinit(&record->entries);
    arena_deinit(&record->arena);
}

bool record_matches_object(const struct record *record, struct bytes object)
{
    return object.size == record->object_size &&
           XXH3_64bits(object.data, object.size) == record->object_hash;
}

static void read_uses(struct cursor *c, const struct record *record, struct arena *arena,
                      struct record_node *node)
{
    node->has_uses = read_below(c, 2);
    node->use_count = node->has_uses ? read_count(c) : 0;
    struct record_use *uses = arena_array(arena, struct record_use, node->use_count);
    uint32_t token = 0;
    for (struct record_use *use = uses; use < uses + node->use_count; use++) {
        use->kind = read_step(c, &token, UINT32_MAX);
        c->failed |= use->kind > RECORD_USE_FIELD;
        use->token = token;
        use->value = use->kind == RECORD_USE_FIELD ? read_number(c)
                                                   : read_below(c, record->definitions.count);
        use->count = read_number(c);
    }
    node->uses = uses;
}

static void read_nodes(struct cursor *c, const struct record *record, struct arena *arena,
                       struct record_body *body)
{
    body->node_count = read_count(c);
    c->failed |= !body->node_count;
    struct record_node *nodes = arena_array(arena, struct record_node, body->node_count);
    for (size_t i = 0; i < body->node_count && !c->failed; i++) {
        nodes[i].method = read_below(c, record->methods.count);
        nodes[i].il = read_optional(c, (uint32_t)record->ils.count);
        nodes[i].call_offset = RECORD_UNKNOWN;
        if (i) {
            nodes[i].parent = read_below(c, i);
            nodes[i].call_offset = read_optional(c, UINT32_MAX);
            nodes[i].call_token = read_number(c);
        }
        read_uses(c, record, arena, &nodes[i]);
    }
    body->nodes = nodes;
}

static void read_mappings(struct cursor *c, struct arena *arena, struct record_body *body)
{
    body->mapping_count = read_count(c);
    struct record_mapping *items = arena_array(arena, struct record_mapping, body->mapping_count);
    uint32_t code_offset = 0;
    for (struct record_mapping *m = items; m < items + body->mapping_count; m++) {
        m->kind = read_step(c, &code_offset, body->code_size);
        m->code_offset = code_offset;
        if (m->kind == RECORD_STATEMENT) {
            m->node = read_below(c, body->node_count);
            m->il_offset = read_number(c);
        }
    }
    body->mappings = items;
}

static void read_ranges(struct cursor *c, struct arena *arena, struct record_body *body)
{
    body->range_count = read_count(c);
    struct record_range *items = arena_array(arena, struct record_range, body->range_count);
    for (struct record_range *range = items; range < items + body->range_count; range++) {
        int64_t variable = cursor_sleb(c);
        c->failed |= variable < INT32_MIN || variable > INT32_MAX;
        range->variable = (int32_t)variable;
        range->code_start = read_below(c, (uint64_t)body->code_size + 1);
        uint32_t room = body->code_size - range->code_start;
        range->code_end = range->code_start + read_below(c, (uint64_t)room + 1);
    }
    body->ranges = items;
}

bool record_read_body(const struct record *record, const struct record_entry *entry,
                      struct arena *arena, struct record_body *out)
{
    struct cursor c = cursor_at(entry->encoded, 0);
    *out = (struct record_body){entry->code_size};
    read_nodes(&c, record, arena, out);
    read_mappings(&c, arena, out);
    read_ranges(&c, arena, out);
    return !c.failed && !cursor_left(&c);
}
