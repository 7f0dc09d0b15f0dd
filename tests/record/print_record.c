/* usage: print_record RECORD OBJECT
 * Prints each compiled method of a record as a line of JSON, with names in place of indexes.
 * Exits with 1 if the record is another object file's, and with 2 if it cannot be read. */
#include <jansson.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/mapping.h"
#include "jit-recorder/record.h"

static void add_types(struct buffer *text, const struct record *record, struct record_types types);

static void add_type(struct buffer *text, const struct record *record, uint32_t index)
{
    const struct record_type *type = &record->types.items[index];
    if (type->kind == RECORD_TYPE_NAMED)
        buffer_printf(text, "[%s]%s", type->assembly, type->name);
    else if (type->kind == RECORD_TYPE_ARRAY)
        buffer_printf(text, "array%u", type->rank);
    else if (type->kind == RECORD_TYPE_OTHER)
        buffer_text(text, "other");
    else
        buffer_text(text, type->kind == RECORD_TYPE_VECTOR ? "vector" : "pointer");
    add_types(text, record, type->parts);
}

static void add_types(struct buffer *text, const struct record *record, struct record_types types)
{
    for (size_t i = 0; i < types.count; i++) {
        buffer_text(text, i ? "," : "<");
        add_type(text, record, types.items[i]);
    }
    buffer_text(text, types.count ? ">" : "");
}

static json_t *optional(uint32_t value)
{
    return value == RECORD_UNKNOWN ? json_null() : json_integer(value);
}

static json_t *uses_of(const struct record *record, const struct record_node *node)
{
    static const char *const kinds[] = {"call", "intrinsic", "field"};
    json_t *uses = node->has_uses ? json_array() : json_null();
    for (const struct record_use *use = node->uses; use < node->uses + node->use_count; use++) {
        json_t *value = use->kind == RECORD_USE_FIELD
                            ? json_integer(use->value)
                            : json_string(record->definitions.items[use->value].name);
        json_array_append_new(uses, json_pack("[sIoI]", kinds[use->kind], (json_int_t)use->token,
                                              value, (json_int_t)use->count));
    }
    return uses;
}

static json_t *il_of(const struct record *record, uint32_t index, struct arena *arena)
{
    if (index == RECORD_UNKNOWN)
        return json_null();
    const struct record_il *il = &record->ils.items[index];
    json_t *clauses = json_array();
    for (const struct record_clause *c = il->clauses; c < il->clauses + il->clause_count; c++)
        json_array_append_new(clauses,
                              json_pack("[iiiiib]", c->try_start, c->try_end, c->filter_start,
                                        c->handler_start, c->handler_end, c->is_finally));
    return json_pack("{ssso}", "code", arena_hex(arena, il->code), "clauses", clauses);
}

static json_t *node_of(const struct record *record, const struct record_node *node,
                       struct arena *arena)
{
    const struct record_method *method = &record->methods.items[node->method];
    const struct record_definition *definition = &record->definitions.items[method->definition];
    struct buffer owner = {0}, arguments = {0};
    add_type(&owner, record, method->owner);
    add_types(&arguments, record, method->arguments);
    json_t *json =
        json_pack("{ss si ss ss ss so si so sI so}", "assembly", definition->assembly, "token",
                  definition->token, "owner", buffer_cstring(&owner), "name", definition->name,
                  "arguments", buffer_cstring(&arguments), "il", il_of(record, node->il, arena),
                  "parent", node->parent, "call_offset", optional(node->call_offset), "call_token",
                  (json_int_t)node->call_token, "uses", uses_of(record, node));
    buffer_deinit(&owner);
    buffer_deinit(&arguments);
    return json;
}

static void print_body(const struct record *record, const struct record_body *body,
                       struct arena *arena)
{
    static const char *const kinds[] = {"statement", "unmapped", "prologue", "epilogue"};
    json_t *nodes = json_array(), *mappings = json_array(), *ranges = json_array();
    for (size_t i = 0; i < body->node_count; i++)
        json_array_append_new(nodes, node_of(record, &body->nodes[i], arena));
    for (const struct record_mapping *m = body->mappings; m < body->mappings + body->mapping_count;
         m++)
        json_array_append_new(
            mappings, json_pack("[siii]", kinds[m->kind], m->code_offset, m->node, m->il_offset));
    for (const struct record_range *r = body->ranges; r < body->ranges + body->range_count; r++)
        json_array_append_new(ranges, json_pack("[iii]", r->variable, r->code_start, r->code_end));
    json_t *json = json_pack("{si so so so}", "size", body->code_size, "nodes", nodes, "mappings",
                             mappings, "ranges", ranges);
    json_dumpf(json, stdout, JSON_COMPACT);
    putchar('\n');
    json_decref(json);
}

int main(int argc, char **argv)
{
    struct mapping file = {0}, object = {0};
    struct record record = {0};
    struct arena arena = {0};
    struct error err = {.text = "usage: print_record RECORD OBJECT"};
    bool ok = argc == 3 && mapping_open(&file, argv[1], &err) &&
              mapping_open(&object, argv[2], &err) && record_open(&record, file.bytes, &err);
    bool matches = ok && record_matches_object(&record, object.bytes);
    for (size_t i = 0; ok && matches && i < record.entries.count; i++) {
        struct record_body body;
        ok = record_read_body(&record, &record.entries.items[i], &arena, &body) ||
             fail(&err, ERR_MALFORMED, "body %zu is damaged", i);
        if (ok)
            print_body(&record, &body, &arena);
        arena_reset(&arena);
    }
    if (!ok)
        fprintf(stderr, "%s\n", err.text);
    arena_deinit(&arena);
    record_close(&record);
    mapping_close(&object);
    mapping_close(&file);
    return ok ? !matches : 2;
}
