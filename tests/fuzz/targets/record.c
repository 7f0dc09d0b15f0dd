/* The input is a record of the JIT. Every index in what is read from it must be usable. */
#include <assert.h>

#include "jit-recorder/record.h"
#include "tests/fuzz/harness.h"

static void use_tables(const struct record *record)
{
    vec_each (type, &record->types) {
        fuzz_use_text(type->assembly);
        fuzz_use_text(type->name);
        vec_each (part, &type->parts)
            assert(record->types.items + *part < type);
    }
    vec_each (definition, &record->definitions) {
        fuzz_use_text(definition->assembly);
        fuzz_use_text(definition->name);
    }
    vec_each (method, &record->methods) {
        assert(method->definition < record->definitions.count);
        assert(method->owner < record->types.count);
        vec_each (argument, &method->arguments)
            assert(*argument < record->types.count);
    }
    vec_each (il, &record->ils)
        fuzz_use(il->code);
}

static void use_body(const struct record *record, const struct record_body *body)
{
    assert(body->node_count);
    for (size_t i = 0; i < body->node_count; i++) {
        const struct record_node *node = &body->nodes[i];
        assert(node->method < record->methods.count && (node->parent < i || !node->parent));
        assert(node->il < record->ils.count || node->il == RECORD_UNKNOWN);
        for (const struct record_use *use = node->uses; use < node->uses + node->use_count; use++) {
            assert(use->kind == RECORD_USE_FIELD || use->value < record->definitions.count);
            assert(use == node->uses || use[-1].token <= use->token);
        }
    }
    for (size_t i = 0; i < body->mapping_count; i++) {
        const struct record_mapping *mapping = &body->mappings[i];
        assert(mapping->node < body->node_count && mapping->code_offset <= body->code_size);
        assert(!i || mapping[-1].code_offset <= mapping->code_offset);
    }
    for (size_t i = 0; i < body->range_count; i++) {
        const struct record_range *range = &body->ranges[i];
        assert(range->code_start <= range->code_end && range->code_end <= body->code_size);
    }
}

void fuzz_record(struct bytes input)
{
    struct record record;
    struct error err;
    if (!record_open(&record, input, &err))
        return;
    use_tables(&record);
    vec_each (entry, &record.entries) {
        struct arena arena = {0};
        struct record_body body;
        assert(entry->method < record.methods.count);
        if (record_read_body(&record, entry, &arena, &body))
            use_body(&record, &body);
        arena_deinit(&arena);
    }
    record_close(&record);
}
