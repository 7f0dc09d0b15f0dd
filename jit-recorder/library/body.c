#include "jit-recorder/library/body.h"

#include "jit-recorder/library/names.h"
#include "jit-recorder/library/tables.h"
#include "jit-recorder/library/tree.h"
#include "jit-recorder/record.h"

/* RECORD_UNKNOWN becomes zero. */
static void add_optional(struct buffer *body, uint32_t value)
{
    buffer_uleb(body, (uint32_t)(value + 1));
}

static void add_step(struct buffer *body, uint32_t *position, uint32_t next, unsigned kind)
{
    buffer_uleb(body, (uint64_t)(next - *position) << RECORD_KIND_BITS | kind);
    *position = next;
}

static int compare_uses(const void *left, const void *right)
{
    const struct record_use *a = left, *b = right;
    if (a->token != b->token)
        return ORDER(a->token, b->token);
    return a->kind != b->kind ? ORDER(a->kind, b->kind) : ORDER(a->value, b->value);
}

static struct record_use use_of(struct recorder_thread *thread, const struct compile_event *event)
{
    if (event->kind == EVENT_FIELD)
        return (struct record_use){RECORD_USE_FIELD, event->token, event->value, 1};
    bool is_intrinsic = event->value & CORINFO_FLG_INTRINSIC;
    return (struct record_use){is_intrinsic ? RECORD_USE_INTRINSIC : RECORD_USE_CALL, event->token,
                               names_definition(thread, event->method), 1};
}

static void add_uses(struct recorder_thread *thread, const struct tree_node *node)
{
    size_t count = 0, distinct = 0, room = (size_t)(node->events_end - node->events);
    struct record_use *uses = arena_array(&thread->arena, struct record_use, room);
    for (const struct compile_event *event = node->events; event < node->events_end; event++)
        if (tree_is_use(&thread->compilation, node, event))
            uses[count++] = use_of(thread, event);
    qsort(uses, count, sizeof *uses, compare_uses);
    for (size_t i = 0; i < count; i++) {
        if (distinct && compare_uses(&uses[distinct - 1], &uses[i]) == 0)
            uses[distinct - 1].count++;
        else
            uses[distinct++] = uses[i];
    }

    uint32_t token = 0;
    buffer_uleb(&thread->body, distinct);
    for (const struct record_use *use = uses; use < uses + distinct; use++) {
        add_step(&thread->body, &token, use->token, use->kind);
        buffer_uleb(&thread->body, use->value);
        buffer_uleb(&thread->body, use->count);
    }
}

static void add_nodes(struct recorder_thread *thread, const struct inline_tree *tree)
{
    struct buffer *body = &thread->body;
    buffer_uleb(body, tree->count);
    for (const struct tree_node *node = tree->nodes; node < tree->nodes + tree->count; node++) {
        buffer_uleb(body, names_method(thread, node->method));
        add_optional(body, node->info ? names_il(thread, node->info) : RECORD_UNKNOWN);
        if (node != tree->nodes) {
            buffer_uleb(body, node->parent);
            add_optional(body, node->call_offset);
            buffer_uleb(body, node->call_token);
        }
        bool has_uses = tree->has_events && node->info;
        buffer_uleb(body, has_uses);
        if (has_uses)
            add_uses(thread, node);
    }
}

/* The JIT reports statements and boundaries apart. This says which came first at one offset. */
enum place { BEFORE_STATEMENTS, AMONG_STATEMENTS, AFTER_STATEMENTS };

struct placed_mapping {
    struct record_mapping mapping;
    enum place place;
    size_t position;
};

static int compare_mappings(const void *left, const void *right)
{
    const struct placed_mapping *a = left, *b = right;
    if (a->mapping.code_offset != b->mapping.code_offset)
        return ORDER(a->mapping.code_offset, b->mapping.code_offset);
    return a->place != b->place ? ORDER(a->place, b->place) : ORDER(a->position, b->position);
}

/* A boundary without IL came first if one with IL follows it at the same offset. */
static enum place place_of(const struct jit_boundary *boundary, const struct jit_boundary *end)
{
    for (const struct jit_boundary *next = boundary + 1;
         next < end && next->code_offset == boundary->code_offset; next++)
        if (next->il_offset >= 0)
            return BEFORE_STATEMENTS;
    return AFTER_STATEMENTS;
}

static enum record_mapping_kind kind_of(const struct jit_boundary *boundary)
{
    if (boundary->il_offset == JIT_PROLOG)
        return RECORD_PROLOGUE;
    return boundary->il_offset == JIT_EPILOG ? RECORD_EPILOGUE : RECORD_UNMAPPED;
}

/* False if a mapping lies outside the code or the tree. */
static bool add_mappings(struct recorder_thread *thread, const struct inline_tree *tree)
{
    const struct compilation *c = &thread->compilation;
    const struct jit_mapping *statements = (const struct jit_mapping *)c->mappings.data;
    const struct jit_boundary *boundaries = (const struct jit_boundary *)c->boundaries.data;
    size_t statement_count = c->mappings.size / sizeof *statements;
    size_t boundary_count = c->boundaries.size / sizeof *boundaries, count = 0;
    struct placed_mapping *all =
        arena_array(&thread->arena, struct placed_mapping, statement_count + boundary_count);
    for (size_t i = 0; i < statement_count; i++) {
        const struct jit_mapping *s = &statements[i];
        all[count++] = (struct placed_mapping){
            {RECORD_STATEMENT, s->code_offset, s->node, s->il_offset}, AMONG_STATEMENTS, i};
    }
    for (size_t i = 0; i < boundary_count; i++) {
        const struct jit_boundary *b = &boundaries[i];
        if (b->il_offset < 0)
            all[count++] = (struct placed_mapping){
                {kind_of(b), b->code_offset}, place_of(b, boundaries + boundary_count), i};
    }
    qsort(all, count, sizeof *all, compare_mappings);

    uint32_t code_offset = 0;
    buffer_uleb(&thread->body, count);
    for (size_t i = 0; i < count; i++) {
        const struct record_mapping *mapping = &all[i].mapping;
        if (mapping->code_offset > c->code_size || mapping->node >= tree->count)
            return false;
        add_step(&thread->body, &code_offset, mapping->code_offset, mapping->kind);
        if (mapping->kind == RECORD_STATEMENT) {
            buffer_uleb(&thread->body, mapping->node);
            buffer_uleb(&thread->body, mapping->il_offset);
        }
    }
    return true;
}

static int compare_ranges(const void *left, const void *right)
{
    const struct record_range *a = left, *b = right;
    return ORDER(a->variable, b->variable);
}

static void add_ranges(struct recorder_thread *thread)
{
    const struct compilation *c = &thread->compilation;
    size_t count = c->variables.size / thread->version->variable_size, kept = 0;
    struct record_range *all = arena_array(&thread->arena, struct record_range, count);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *item = c->variables.data + i * thread->version->variable_size;
        memcpy(&all[i].code_start, item, sizeof(uint32_t));
        memcpy(&all[i].code_end, item + sizeof(uint32_t), sizeof(uint32_t));
        memcpy(&all[i].variable, item + thread->version->variable_number_offset, sizeof(int32_t));
    }
    qsort(all, count, sizeof *all, compare_ranges);
    for (size_t i = 0, next = 0; i < count; i = next) {
        while (next < count && all[next].variable == all[i].variable)
            next++;
        if (next == i + 1 && all[i].code_start <= all[i].code_end &&
            all[i].code_end <= c->code_size)
            all[kept++] = all[i];
    }

    buffer_uleb(&thread->body, kept);
    for (const struct record_range *range = all; range < all + kept; range++) {
        buffer_sleb(&thread->body, range->variable);
        buffer_uleb(&thread->body, range->code_start);
        buffer_uleb(&thread->body, range->code_end - range->code_start);
    }
}

static void add_body(struct recorder_thread *thread)
{
    struct inline_tree tree;
    if (!tree_build(thread, &tree))
        return;
    uint32_t method = names_method(thread, tree.nodes[0].method);
    add_nodes(thread, &tree);
    if (!add_mappings(thread, &tree) || thread->is_unanswered)
        return;
    add_ranges(thread);

    buffer_uleb(&thread->entry, method);
    buffer_uleb(&thread->entry, thread->compilation.code_size);
    buffer_uleb(&thread->entry, thread->body.size);
    buffer_add(&thread->entry, thread->body.data, thread->body.size);
    tables_append(thread, RECORD_BODIES);
}

void body_record(struct recorder_thread *thread)
{
    if (thread_has_given_up())
        return;
    arena_reset(&thread->arena);
    thread->body.size = 0;
    thread->is_unanswered = false;
    if (!setjmp(thread->escape))
        add_body(thread);
}
