#include "metadata/recorded.h"

#include <unistd.h>

#include "base/search.h"
#include "base/text.h"
#include "metadata/il_alignment.h"

enum { METHOD_IS_STATIC = 0x10, METHOD_IS_FINAL = 0x20, METHOD_IS_VIRTUAL = 0x40 };

/* Methods with one identity, such as instances whose type arguments the record cannot tell. */
struct entry_list {
    const struct record_entry *entry;
    const struct entry_list *next;
};

static bool check_object(const struct recorded *recorded, const char *path, struct error *err)
{
    struct mapping object;
    if (!mapping_open(&object, path, err))
        return false;
    bool matches = record_matches_object(&recorded->record, object.bytes);
    mapping_close(&object);
    return matches || fail(err, ERR_MISMATCH, "is from another compilation than %s; publish again",
                           path_file_name(path));
}

void recorded_open(struct recorded *recorded, struct inputs *inputs)
{
    recorded->set = &inputs->set;
    const char *path = inputs_beside_object(inputs, RECORD_SUFFIX);
    if (access(path, F_OK) != 0)
        return;
    struct error err;
    recorded->is_open = mapping_open(&recorded->file, path, &err);
    if (recorded->is_open && (!record_open(&recorded->record, recorded->file.bytes, &err) ||
                              !check_object(recorded, inputs->rsp.object_path, &err)))
        recorded->is_open = fail_in(&err, path);
    if (!recorded->is_open)
        recorded->problem = arena_strdup(&inputs->set.arena, err.text);
}

void recorded_close(struct recorded *recorded)
{
    intmap_deinit(&recorded->entries);
    vec_deinit(&recorded->original_points);
    vec_deinit(&recorded->points);
    arena_deinit(&recorded->scratch);
    record_close(&recorded->record);
    mapping_close(&recorded->file);
}

/* The name is "Namespace.Outer+Inner". */
static struct definition *find_definition(struct recorded *r, const struct record_type *type)
{
    if (text_equal(type->name, "System.__Canon"))
        return assembly_set_make(r->set, "System", slice_of("__Canon"));
    struct assembly *assembly = assembly_set_assembly(r->set, type->assembly);
    struct definition *found = NULL;
    char *rest = arena_strdup(&r->scratch, type->name);
    for (char *name; assembly && (name = strsep(&rest, "+"));) {
        char *dot = found ? NULL : strrchr(name, '.');
        if (dot)
            *dot = 0;
        uint32_t token = assembly_find(assembly, found, dot ? name : "", dot ? dot + 1 : name);
        if (token_table(token) != TABLE_TypeDef)
            return NULL;
        found = assembly_definition(assembly, token_row(token));
    }
    return found;
}

/* False if there are too many. */
static bool look_up_types(const struct recorded *r, struct record_types types,
                          struct ecma_type *out[MAX_PARTS])
{
    for (size_t i = 0; i < types.count && i < MAX_PARTS; i++)
        out[i] = r->types[types.items[i]];
    return types.count <= MAX_PARTS;
}

static struct ecma_type *read_type(struct recorded *r, const struct record_type *type)
{
    static const enum ecma_type_kind compounds[] = {[RECORD_TYPE_VECTOR] = ECMA_TYPE_VECTOR,
                                                    [RECORD_TYPE_ARRAY] = ECMA_TYPE_ARRAY,
                                                    [RECORD_TYPE_POINTER] = ECMA_TYPE_POINTER};
    struct ecma_type *parts[MAX_PARTS];
    if (type->kind == RECORD_TYPE_OTHER || !look_up_types(r, type->parts, parts))
        return NULL;
    if (type->kind == RECORD_TYPE_NAMED)
        return type_named(r->set, find_definition(r, type), parts, type->parts.count);
    bool is_sound = type->parts.count == 1 && type->rank <= MAX_RANK;
    uint32_t rank = type->kind == RECORD_TYPE_ARRAY ? type->rank : 0;
    return is_sound ? type_compound(r->set, compounds[type->kind], rank, parts, 1) : NULL;
}

static void read_types(struct recorded *r)
{
    if (r->types)
        return;
    r->types = arena_array(&r->set->arena, struct ecma_type *, r->record.types.count);
    for (size_t i = 0; i < r->record.types.count; i++)
        r->types[i] = read_type(r, &r->record.types.items[i]);
    arena_reset(&r->scratch);
}

/* The assembly that defines the method, if it has that row. */
static struct assembly *find_home(struct recorded *r, const struct record_definition *definition)
{
    uint32_t row = token_row(definition->token);
    if (token_table(definition->token) != TABLE_MethodDef || !row)
        return NULL;
    struct assembly *home = assembly_set_assembly(r->set, definition->assembly);
    return home && row <= ecma_row_count(&home->ecma, TABLE_MethodDef) ? home : NULL;
}

/* The types, with the parameter from that row of GenericParam on for each that is not known. */
static void fill_arguments(struct recorded *r, struct ecma *ecma, struct ecma_rows parameters,
                           struct record_types types, struct ecma_type *out[MAX_PARTS])
{
    for (uint32_t i = 0; i < parameters.end - parameters.first && i < MAX_PARTS; i++) {
        out[i] = i < types.count ? r->types[types.items[i]] : NULL;
        if (!out[i])
            out[i] = type_parameter(r->set, ecma, parameters.first + i);
    }
}

bool recorded_method(struct recorded *recorded, uint32_t index, struct ecma_method *out)
{
    const struct record_method *method = &recorded->record.methods.items[index];
    const struct record_definition *definition =
        &recorded->record.definitions.items[method->definition];
    struct assembly *home = find_home(recorded, definition);
    if (!home)
        return false;
    read_types(recorded);
    struct ecma *ecma = &home->ecma;
    *out = (struct ecma_method){.row = token_row(definition->token),
                                .is_async_variant = definition->is_async_variant};
    size_t owner_row =
        first_index(i, ecma_row_count(ecma, TABLE_TypeDef),
                    ecma_number(ecma, TypeDef_MethodList, (uint32_t)i + 1) > out->row);
    struct definition *owner = assembly_definition(home, (uint32_t)owner_row);
    if (!owner)
        return false;

    struct ecma_type *parts[MAX_PARTS];
    struct ecma_rows rows = {owner->first_parameter, owner->first_parameter + owner->arity};
    fill_arguments(recorded, ecma, rows, recorded->record.types.items[method->owner].parts, parts);
    out->owner = type_named(recorded->set, owner, parts, owner->arity);
    if (!out->owner)
        return false;
    rows = method_type_parameters(out);
    fill_arguments(recorded, ecma, rows, method->arguments, parts);
    if (rows.end > rows.first)
        out->arguments =
            type_compound(recorded->set, ECMA_TYPE_LIST, 0, parts, rows.end - rows.first);
    return true;
}

static uint64_t method_key(const struct ecma_method *method)
{
    const uintptr_t identity[] = {(uintptr_t)method->owner, method->row,
                                  (uintptr_t)method->arguments, method->is_async_variant};
    return slice_key((struct slice){(const char *)identity, sizeof identity}, 0);
}

static void index_entries(struct recorded *r)
{
    intmap_slot(&r->entries, 0); /* so that the map is not empty, even if the record is */
    vec_each (entry, &r->record.entries) {
        struct ecma_method method;
        if (!recorded_method(r, entry->method, &method))
            continue;
        union map_value *slot = intmap_slot(&r->entries, method_key(&method));
        struct entry_list item = {entry, slot->pointer};
        slot->pointer = arena_copy(&r->set->arena, &item, 1, sizeof item);
    }
}

const struct record_entry *recorded_entry(struct recorded *recorded,
                                          const struct ecma_method *method, uint32_t size)
{
    if (!recorded->entries.count)
        index_entries(recorded);
    const struct record_entry *best = NULL;
    bool is_tied = false;
    for (const struct entry_list *item = intmap_get(&recorded->entries, method_key(method)).pointer;
         item; item = item->next) {
        uint32_t code_size = item->entry->code_size;
        if (code_size > size || (best && code_size < best->code_size))
            continue;
        is_tied = best && code_size == best->code_size;
        best = item->entry;
    }
    return is_tied ? NULL : best;
}

static bool is_same_copy(const struct record *record, const struct record_node *a,
                         const struct record_node *b)
{
    return a->parent == b->parent && a->call_token == b->call_token &&
           record_definition_of(record, a->method) == record_definition_of(record, b->method);
}

uint32_t recorded_common_nodes(struct recorded *recorded, struct inputs *inputs,
                               const struct mstat_method *listed, uint32_t row,
                               const struct record_entry *entry)
{
    const struct record *record = &recorded->record;
    struct arena bodies = {0};
    struct record_body kept, body;
    uint32_t count = listed->folded && record_read_body(record, entry, &bodies, &kept)
                         ? (uint32_t)kept.node_count
                         : 1;
    for (const struct mstat_folded *f = listed->folded; f && count > 1; f = f->next) {
        struct ecma_method other;
        bool is_instance = inputs_folded_instance(inputs, listed, f, &other);
        other.row = row;
        other.is_async_variant =
            record->definitions.items[record_definition_of(record, entry->method)].is_async_variant;
        const struct record_entry *theirs =
            is_instance ? recorded_entry(recorded, &other, listed->code_size) : NULL;
        uint32_t same = 1;
        if (theirs && record_read_body(record, theirs, &bodies, &body))
            while (same < count && same < body.node_count &&
                   is_same_copy(record, &kept.nodes[same], &body.nodes[same]))
                same++;
        count = same;
    }
    arena_deinit(&bodies);
    return count;
}

static void add_point(struct recorded *r, uint32_t il_offset, const struct sequence_point *point,
                      bool starts_statement)
{
    vec_push(&r->points,
             (struct recorded_point){il_offset, point->line, point->document, starts_statement});
}

static void move_points(struct recorded *r, const uint32_t *original_offsets, size_t size)
{
    const sequence_points *points = &r->original_points;
    size_t last = 0;
    for (uint32_t at = 0; at < size; at++) {
        uint32_t offset = original_offsets[at];
        if (offset == IL_UNALIGNED)
            continue;
        size_t next = first_index(i, points->count, points->items[i].il_offset > offset);
        if (next && next != last)
            add_point(r, at, &points->items[next - 1], points->items[next - 1].il_offset == offset);
        last = next;
    }
}

static void read_points(struct recorded *r, struct assembly *home, uint32_t row,
                        const struct record_il *given)
{
    struct pdb *pdb = assembly_set_pdb(r->set, home);
    uint32_t rva = ecma_number(&home->ecma, MethodDef_RVA, row);
    struct bytes il;
    if (!pdb || !rva || !pe_method_body(&home->pe, rva, &il) || !given->code.size)
        return;
    r->original_points.count = 0;
    pdb_sequence_points(pdb, row, &r->original_points);
    if (pdb->ecma.damaged)
        return;
    if (il.size == given->code.size && memcmp(il.data, given->code.data, il.size) == 0) {
        vec_each (point, &r->original_points)
            add_point(r, point->il_offset, point, true);
        return;
    }
    const uint32_t *offsets = il_align(given, il, pe_method_clauses(&home->pe, rva), &r->scratch);
    if (offsets)
        move_points(r, offsets, given->code.size);
    arena_reset(&r->scratch);
}

struct recorded_source recorded_source(struct recorded *recorded, const struct record_node *node)
{
    const struct record *record = &recorded->record;
    const struct record_definition *definition =
        &record->definitions.items[record_definition_of(record, node->method)];
    struct assembly *home = find_home(recorded, definition);
    if (!home)
        return (struct recorded_source){.is_stub = true};
    recorded->points.count = 0;
    if (node->il != RECORD_UNKNOWN)
        read_points(recorded, home, token_row(definition->token), &record->ils.items[node->il]);
    return (struct recorded_source){false, home->name, recorded->points.items,
                                    recorded->points.count};
}

/* An explicit implementation has its interface before the name. */
struct recorded_callee recorded_callee(struct recorded *recorded, uint32_t definition)
{
    const struct record_definition *method = &recorded->record.definitions.items[definition];
    const char *dot = strrchr(method->name, '.');
    struct recorded_callee callee = {slice_key(slice_of(dot ? dot + 1 : method->name), 0)};
    struct assembly *home = find_home(recorded, method);
    if (home) {
        uint32_t row = token_row(method->token);
        uint32_t flags = ecma_number(&home->ecma, MethodDef_Flags, row);
        callee.is_static = flags & METHOD_IS_STATIC;
        callee.is_virtual = (flags & METHOD_IS_VIRTUAL) && !(flags & METHOD_IS_FINAL);
        callee.has_il = ecma_number(&home->ecma, MethodDef_RVA, row) != 0;
    }
    return callee;
}
