#include "dwarfgen/lines/join.h"

#include "dwarfgen/passes/pass.h"

static uint64_t source_key(const struct record *record, const struct record_node *node)
{
    return (uint64_t)record_definition_of(record, node->method) << 32 | node->il;
}

static bool is_shared(const struct method *method)
{
    return method->identity->users != USERS_ONE;
}

static uint64_t inlinee_key(const struct method *method, const struct record_node *node)
{
    return (uint64_t)node->method << 1 | is_shared(method);
}

const struct node_source *record_join_source(const struct record_join *join,
                                             const struct record_node *node)
{
    return intmap_get(&join->sources, source_key(join->record, node)).pointer;
}

const struct inlinee *record_join_inlinee(const struct record_join *join,
                                          const struct method *method,
                                          const struct record_node *node)
{
    return intmap_get(&join->inlinees, inlinee_key(method, node)).pointer;
}

void record_join_deinit(struct record_join *join)
{
    intmap_deinit(&join->sources);
    intmap_deinit(&join->inlinees);
}

static struct node_source *read_source(struct program *p, const struct record_node *node)
{
    struct arena *arena = &p->model->arena;
    struct recorded_source recorded = catalog_recorded_source(p->catalog, node);
    struct node_source *source = arena_new(arena, struct node_source);
    source->is_stub = recorded.is_stub;
    source->is_own = !recorded.is_stub && catalog_is_own(p->catalog, recorded.assembly);
    source->points.items = arena_array(arena, struct source_point, recorded.point_count);
    source->points.count = recorded.point_count;
    uint32_t file = 0;
    for (size_t i = 0; i < recorded.point_count; i++) {
        const struct recorded_point *point = &recorded.points[i];
        if (!i || point->document != point[-1].document)
            file = file_of_document(p, recorded.assembly, point->document);
        source->points.items[i] =
            (struct source_point){point->il_offset, file, point->line, point->starts_statement};
    }
    return source;
}

static struct joined_inlinee *new_inlinee(struct program *p, const struct method *method,
                                          const struct record_node *node,
                                          const struct node_source *source)
{
    struct joined_inlinee *joined = arena_new(&p->model->arena, struct joined_inlinee);
    *joined = (struct joined_inlinee){.method = node->method, .is_shared = is_shared(method)};
    if (source->points.count) {
        joined->inlinee.file = source->points.items->file;
        joined->inlinee.line = source->points.items->line;
    }
    return joined;
}

static void join_nodes(struct program *p, const struct method *method,
                       const struct record_body *body)
{
    struct record_join *join = p->join;
    for (const struct record_node *node = body->nodes; node < body->nodes + body->node_count;
         node++) {
        union map_value *source = intmap_slot(&join->sources, source_key(join->record, node));
        if (!source->pointer)
            source->pointer = read_source(p, node);
        if (node == body->nodes)
            continue;
        union map_value *inlinee = intmap_slot(&join->inlinees, inlinee_key(method, node));
        if (!inlinee->pointer)
            inlinee->pointer = new_inlinee(p, method, node, source->pointer);
    }
}

/* Methods are taken by address, so that the order of the record has no bearing on the output. */
size_t join_record(struct program *p)
{
    struct record_join *join = p->join;
    const struct record *record = join->record = catalog_record(p->catalog);
    if (!record)
        return 0;
    p->model->has_record = true;
    join->callees =
        arena_array(&p->model->arena, struct recorded_callee, record->definitions.count);
    for (uint32_t i = 0; i < record->definitions.count; i++)
        join->callees[i] = catalog_recorded_callee(p->catalog, i);

    /* The rows and copies of a method without a PDB have to name some file. */
    uint32_t no_source = (uint32_t)p->model->files.count;
    vec_push(&p->model->files, "<no source>");
    vec_push(&p->model->sources, NULL);

    struct arena scratch = {0};
    size_t count = 0;
    vec_each (item, &p->model->methods) {
        struct method *method = *item;
        const struct record_entry *entry =
            method->identity ? catalog_record_entry(method->identity) : NULL;
        struct record_body body;
        if (entry && record_read_body(record, entry, &scratch, &body)) {
            method->recorded = entry;
            method->file = no_source; /* until its rows tell its own */
            join_nodes(p, method, &body);
            count++;
        }
        arena_reset(&scratch);
    }
    arena_deinit(&scratch);
    return count;
}

/* The record has a method for each set of type arguments, and several of those get one name. */
static const struct inlinee *name_inlinee(struct program *p, struct joined_inlinee *joined,
                                          struct intmap *by_name)
{
    if (joined->is_named)
        return joined->kept;
    joined->is_named = true;
    struct inlinee *inlinee = &joined->inlinee;
    inlinee->identity = catalog_inlinee(p->catalog, joined->method, joined->is_shared);
    if (!inlinee->identity)
        return NULL;
    uint32_t definition = record_definition_of(p->join->record, joined->method);
    union map_value *slot =
        intmap_slot(by_name, slice_key(slice_of(inlinee->identity->full_name), definition));
    if (!slot->pointer) {
        slot->pointer = inlinee;
        inlinee->index = (uint32_t)p->model->inlinees.count;
        vec_push(&p->model->inlinees, inlinee);
    }
    return joined->kept = slot->pointer;
}

static int by_full_name(const void *a, const void *b)
{
    const struct inlinee *first = *(struct inlinee *const *)a,
                         *second = *(struct inlinee *const *)b;
    int order = strcmp(first->identity->full_name, second->identity->full_name);
    return order ? order : ORDER(first->index, second->index);
}

/* Only a damaged assembly leaves an inlinee without a name. */
static void drop_copies(struct method *method)
{
    vec_each (row, &method->rows) {
        for (; row->copy; row->copy = method->copies.items[row->copy - 1].caller) {
            row->file = method->copies.items[row->copy - 1].call_file;
            row->line = method->copies.items[row->copy - 1].call_line;
        }
    }
    method->copies.count = 0;
}

size_t name_inlinees(struct program *p)
{
    struct model *model = p->model;
    struct intmap by_name = {0};
    vec_each (method, &model->methods) {
        bool is_named = true;
        vec_each (copy, &(*method)->copies) {
            copy->inlinee = name_inlinee(p, (struct joined_inlinee *)copy->inlinee, &by_name);
            is_named &= copy->inlinee != NULL;
        }
        if (!is_named)
            drop_copies(*method);
    }
    intmap_deinit(&by_name);
    vec_sort(&model->inlinees, by_full_name);
    for (size_t i = 0; i < model->inlinees.count; i++)
        model->inlinees.items[i]->index = (uint32_t)i;
    place_inlinees(p);
    return model->inlinees.count;
}
