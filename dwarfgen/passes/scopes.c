/* scopes.c: lexical blocks, from the PDB's scopes.
 *
 * A scope is a range of IL, and the map from IL to machine code is gone. Lines bridge the gap: a
 * row belongs to every scope that has a sequence point on its line. Where one line serves two
 * sibling scopes that is not certain, and their variables stay visible in the block around them. */
#include "base/map.h"
#include "base/search.h"
#include "base/text.h"
#include "dwarfgen/passes/pass.h"
#include "dwarfgen/rows.h"

/* More statements than this on one line mean generated code, which gets no blocks. */
enum { POINTS_PER_LINE_LIMIT = 64 };

/* The PDB's locals of one name, and how many variables have it. */
struct namesakes {
    const struct source_local **locals;
    size_t local_count, variable_count, used;
};

static struct namesakes *namesakes_of(struct strmap maps[2], bool is_hoisted, const char *name,
                                      struct arena *arena)
{
    union map_value *slot = strmap_slot(&maps[is_hoisted], name, strlen(name));
    if (!slot->pointer)
        slot->pointer = arena_new(arena, struct namesakes);
    return slot->pointer;
}

static bool is_source_local(const struct variable *variable)
{
    return !variable->is_parameter && (!variable->holder || variable->is_hoisted);
}

/* Variables are listed in the order of their slots, but only those that have a location. Namesakes
 * can therefore be told apart only if all of them are there. */
size_t match_source_locals(struct method_work *w)
{
    const struct method_source *source = w->source;
    struct strmap maps[2] = {0};
    size_t count = 0;
    if (!source || !source->local_count)
        return 0;

    for (size_t i = 0; i < source->local_count; i++)
        namesakes_of(maps, source->locals[i].is_hoisted, source->locals[i].name, &w->scratch)
            ->local_count++;
    for (size_t i = 0; i < source->local_count; i++) {
        struct namesakes *same =
            namesakes_of(maps, source->locals[i].is_hoisted, source->locals[i].name, &w->scratch);
        if (!same->locals)
            same->locals = arena_array(&w->scratch, const struct source_local *, same->local_count);
        same->locals[same->used++] = &source->locals[i];
    }
    list_each (variable, w->method->variables)
        if (is_source_local(variable))
            namesakes_of(maps, variable->is_hoisted, variable->name, &w->scratch)->variable_count++;
    list_each (variable, w->method->variables) {
        if (!is_source_local(variable))
            continue;
        struct namesakes *same =
            namesakes_of(maps, variable->is_hoisted, variable->name, &w->scratch);
        if (same->variable_count == same->local_count) {
            variable->source = same->locals[same->local_count - same->used--];
            count++;
        }
    }
    strmap_deinit(&maps[0]);
    strmap_deinit(&maps[1]);
    return count;
}

/* A reference to a class that only derives from the declared one, and is named like the model's
 * `absent_type` for the same reason. By the declared type alone, lldb would deny its statics and
 * the members of the run-time type, and not say that the object is missing. */
static struct type *absent_reference(struct model *model, struct intmap *made,
                                     struct type *declared)
{
    union map_value *slot = intmap_slot(made, (uintptr_t)declared);
    if (!slot->pointer) {
        const char *name =
            arena_printf(&model->arena, "%s %s", declared->name, model->absent_type->target->name);
        struct type *derived = model_add_type(model, TYPE_CLASS, name);
        derived->target = declared;
        derived->parent = declared->parent;
        derived->assembly = declared->assembly;
        derived->size = declared->size;
        derived->is_defined = true;
        slot->pointer = model_reference_to(model, derived);
    }
    return slot->pointer;
}

/* The libraries' locals go without, since each type makes its unit larger. */
void find_local_types(struct program *p)
{
    struct intmap made = {0};
    vec_each (item, &p->model->methods) {
        struct method *method = *item;
        if (!method->identity)
            continue;
        struct local_types declared = catalog_local_types(p->catalog, method->identity);
        method->local_types.items = arena_array(&p->model->arena, struct type *, declared.count);
        method->local_types.count = declared.count;
        for (size_t slot = 0; slot < declared.count; slot++) {
            struct type *type = type_index_find(&p->types, p->model, declared.items[slot]);
            bool is_object = type && type->kind == TYPE_REFERENCE;
            method->local_types.items[slot] =
                is_object ? absent_reference(p->model, &made, type->target) : type;
        }
    }
    intmap_deinit(&made);
}

static struct type *type_of_local(const struct method_work *w, const struct source_local *local)
{
    bool is_listed = !local->is_hoisted && local->slot < w->method->local_types.count;
    struct type *type = is_listed ? w->method->local_types.items[local->slot] : NULL;
    return type ? type : w->program->model->absent_type;
}

/* The compiler leaves out a local that has no location. A debugger would then answer for its name
 * with a field, or with a function or variable of the C library. */
size_t list_absent_locals(struct method_work *w)
{
    const struct method_source *source = w->source;
    if (!source || !source->local_count)
        return 0;
    struct strmap listed = {0};
    struct variable **end = &w->method->variables;
    for (; *end; end = &(*end)->next)
        strmap_slot(&listed, (*end)->name, strlen((*end)->name))->number = 1;

    size_t count = 0;
    for (const struct source_local *local = source->locals;
         local < source->locals + source->local_count; local++) {
        if (strmap_get(&listed, local->name, strlen(local->name)).number ||
            is_made_by_compiler(local->name))
            continue;
        *end = arena_new(w->arena, struct variable);
        **end = (struct variable){.name = arena_strdup(w->arena, local->name),
                                  .type = type_of_local(w, local),
                                  .source = local};
        end = &(*end)->next;
        count++;
    }
    strmap_deinit(&listed);
    return count;
}

struct block {
    uint32_t il_start, il_end;
    struct block *parent;
    struct spans spans;
    const struct line_row *last_row; /* the latest that was given to it */
    struct block *last_child;        /* the child that got that row */
    bool is_uncertain;
    struct scope *scope;
    struct variable **last_variable;
};

struct blocks {
    struct block *items; /* by start, outer ones first; the first is the whole method */
    size_t count;
};

/* A sequence point with the innermost block that holds it. */
struct point {
    uint32_t line;
    struct block *block;
};

static int by_nesting(const void *a, const void *b)
{
    const struct block *first = a, *second = b;
    int order = ORDER(first->il_start, second->il_start);
    return order ? order : ORDER(second->il_end, first->il_end);
}

static int by_line(const void *a, const void *b)
{
    return ORDER(((const struct point *)a)->line, ((const struct point *)b)->line);
}

/* A captured variable is in sight wherever its closure is. */
static const struct source_local *scope_source(const struct variable *variable)
{
    while (!variable->source && variable->holder && !variable->is_parameter)
        variable = variable->holder;
    return variable->source;
}

static struct blocks collect_blocks(struct method_work *w)
{
    const struct method_source *source = w->source;
    struct blocks blocks = {arena_array(&w->scratch, struct block, source->local_count + 1), 1};
    blocks.items[0].il_end = UINT32_MAX;
    for (const struct source_local *local = source->locals;
         local < source->locals + source->local_count; local++)
        if (local->il_start > 0 || local->il_end < source->il.size)
            blocks.items[blocks.count++] =
                (struct block){local->il_start, local->il_end, .parent = NULL};
    vec_sort(&blocks, by_nesting);

    size_t count = 1;
    for (size_t i = 1; i < blocks.count; i++) {
        struct block *parent = &blocks.items[count - 1], *block = &blocks.items[count];
        if (by_nesting(parent, &blocks.items[i]) == 0)
            continue;
        *block = blocks.items[i];
        while (parent->il_end < block->il_end)
            parent = parent->parent;
        block->parent = parent;
        count++;
    }
    blocks.count = count;
    return blocks;
}

static struct point *place_points(struct method_work *w, const struct blocks *blocks)
{
    const struct method_source *source = w->source;
    struct point *points = arena_array(&w->scratch, struct point, source->point_count);
    struct block *inner = blocks->items, *next = inner + 1;
    for (size_t i = 0; i < source->point_count; i++) {
        uint32_t il_offset = source->points[i].il_offset;
        while (next < blocks->items + blocks->count && next->il_start <= il_offset)
            inner = next++;
        while (inner->parent && inner->il_end <= il_offset)
            inner = inner->parent;
        points[i] = (struct point){source->points[i].line, inner};
    }
    qsort(points, source->point_count, sizeof *points, by_line);
    return points;
}

static void give_row(const struct method *method, const struct line_row *row, struct block *block)
{
    for (struct block *child = NULL; block; child = block, block = block->parent) {
        bool has_row = block->last_row == row;
        if (has_row && child && block->last_child && block->last_child != child)
            child->is_uncertain = block->last_child->is_uncertain = true;
        if (child || !has_row)
            block->last_child = child;
        if (has_row)
            return;
        block->last_row = row;
        spans_add(&block->spans, row_span(method, row));
    }
}

static bool give_rows(struct method_work *w, const struct blocks *blocks)
{
    const struct point *points = place_points(w, blocks), *end = points + w->source->point_count;
    vec_each (row, &w->method->rows) {
        const struct point *point =
            points + first_index(i, w->source->point_count, points[i].line >= row->line);
        for (const struct point *first = point; point < end && point->line == row->line; point++) {
            if (point - first == POINTS_PER_LINE_LIMIT)
                return false;
            give_row(w->method, row, point->block);
        }
    }
    return true;
}

/* An uncertain block, and all within it, share the scope around it. */
static void make_scopes(struct method_work *w, const struct blocks *blocks)
{
    for (struct block *block = blocks->items + 1; block < blocks->items + blocks->count; block++) {
        block->is_uncertain |= block->parent->is_uncertain || !block->spans.count;
        block->scope = block->parent->scope;
        if (block->is_uncertain)
            continue;
        struct scope **siblings = block->scope ? &block->scope->children : &w->method->scopes;
        block->scope = arena_new(w->arena, struct scope);
        block->scope->next = *siblings;
        *siblings = block->scope;
        block->last_variable = &block->scope->variables;
        array_assign(&block->scope->spans, w->arena, &block->spans);
    }
}

size_t add_scopes(struct method_work *w)
{
    if (!w->source || !w->source->local_count || !w->source->point_count)
        return 0;
    struct blocks blocks = collect_blocks(w);
    if (blocks.count > 1 && give_rows(w, &blocks))
        make_scopes(w, &blocks);

    size_t count = 0;
    for (struct variable **link = &w->method->variables; *link;) {
        struct variable *variable = *link;
        const struct source_local *local = scope_source(variable);
        struct block key = {local ? local->il_start : 0, local ? local->il_end : 0, .parent = NULL};
        struct block *block = bsearch(&key, blocks.items, blocks.count, sizeof key, by_nesting);
        if (!local || !block || !block->scope || variable->is_artificial) {
            link = &variable->next;
            continue;
        }
        *link = variable->next;
        variable->next = NULL;
        while (block->is_uncertain)
            block = block->parent;
        *block->last_variable = variable;
        block->last_variable = &variable->next;
        count++;
    }
    vec_each (block, &blocks)
        vec_deinit(&block->spans);
    return count;
}
