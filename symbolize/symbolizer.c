#include "symbolize/symbolizer.h"

#include "base/text.h"
#include "symbolize/signature.h"

struct candidate {
    struct place_in_code place;
    bool is_overload;
    parameter_list parameters;
    bool fits;
};

typedef VEC(struct candidate) candidate_list;

bool symbolizer_open(struct symbolizer *s, const char *program, struct error *err)
{
    *s = (struct symbolizer){.program_name = path_file_name(program)};
    return symbol_file_open(&s->symbols, &(struct symbol_search){program}, err);
}

void symbolizer_close(struct symbolizer *s)
{
    symbol_file_close(&s->symbols);
    method_index_deinit(&s->index);
    vec_deinit(&s->places);
    free(s->names);
}

const char *symbolizer_name(struct symbolizer *s, const struct named_code *code)
{
    if (!s->names)
        s->names = memory_zeroed(name_table_code_count(&s->symbols.names), sizeof *s->names);
    if (!s->names[code->index]) {
        char name[NAME_SIZE_LIMIT];
        size_t length = name_table_code_name(&s->symbols.names, code->index, name);
        s->names[code->index] = arena_strndup(&s->symbols.arena, name, length);
    }
    return s->names[code->index];
}

static bool locate(const struct name_table *names, uint64_t vaddr, bool is_exact,
                   struct place_in_code *out)
{
    *out = (struct place_in_code){vaddr};
    if (!name_table_find_code(names, vaddr, &out->code))
        return false;
    (is_exact ? name_table_find_line : name_table_find_call_line)(names, vaddr, &out->source);
    return true;
}

void symbolizer_find_address(struct symbolizer *s, uint64_t vaddr, bool is_exact)
{
    struct place_in_code place;
    s->places.count = 0;
    if (locate(&s->symbols.names, vaddr, is_exact, &place))
        vec_push(&s->places, place);
}

/* A process may hold several NativeAOT libraries, and a file may have been renamed. */
static bool is_this_module(const struct symbolizer *s, const char *module)
{
    const struct name_table *names = &s->symbols.names;
    const char *rest = text_after(s->program_name, module);
    bool is_same = rest && (!*rest || *rest == '.');
    for (uint32_t i = 1; !is_same && i <= name_table_assembly_count(names); i++)
        is_same = name_table_assembly_is_own(names, i) &&
                  text_equal(name_table_assembly(names, i), module);
    return is_same;
}

/* The index cannot tell Größe from Grüße, or Run_0 from an overload of Run. A C# name can, unless
 * the compiler made the method up; those are never overloaded. */
static bool has_name(const struct indexed_method *method, const char *name, const char *logged)
{
    const char *dot = strrchr(logged, '.'), *member = dot ? dot : logged;
    size_t length = strcspn(member, "[");
    if (strchr(member, '>')) /* as in <Run>b__3_0 and <.ctor>b__0 */
        return !method->is_renumbered;
    if (!strchr(name, '.'))
        return true; /* it has no C# name */
    for (const char *p = name; (p = strchr(p, '.')); p++)
        if (strncmp(p, member, length) == 0 && strchr("(<", p[length]))
            return true;
    return false;
}

/* Drops those that do not fit, unless that would be all: the two spellings differ in rare cases. */
static void keep_fitting(candidate_list *candidates)
{
    size_t kept = 0;
    vec_each (candidate, candidates)
        if (candidate->fits)
            candidates->items[kept++] = *candidate;
    candidates->count = kept ? kept : candidates->count;
}

static void keep_overload(candidate_list *candidates, const parameter_list *logged)
{
    vec_each (c, candidates)
        c->fits = !c->is_overload || c->parameters.count == logged->count;
    keep_fitting(candidates);
    for (size_t i = 0; i < logged->count; i++) {
        if (signature_may_be_generic(logged->items[i]))
            continue;
        vec_each (c, candidates)
            c->fits = !c->is_overload || (i < c->parameters.count &&
                                          text_equal(c->parameters.items[i], logged->items[i]));
        keep_fitting(candidates);
    }
}

static void gather(struct symbolizer *s, const struct log_frame *frame, struct arena *arena,
                   candidate_list *out)
{
    const struct name_table *names = &s->symbols.names;
    parameter_list parameters = {0};
    for (const struct indexed_method *m = method_index_find(&s->index, frame->name); m;
         m = m->next) {
        struct candidate c = {0};
        const char *name = symbolizer_name(s, &m->body);
        if (!has_name(m, name, frame->name))
            continue;
        if (!locate(names, m->body.start + frame->offset, frame->is_fault, &c.place) ||
            c.place.code.method_start != m->body.start)
            c.place.vaddr = 0; /* too short, but it still counts when overloads are compared */
        c.is_overload = signature_from_name(arena, name, &parameters);
        c.parameters.count = c.is_overload ? parameters.count : 0;
        c.parameters.items =
            arena_copy(arena, parameters.items, c.parameters.count, sizeof(char *));
        vec_push(out, c);
    }
    signature_from_log(arena, frame->parameters, &parameters);
    keep_overload(out, &parameters);
    vec_deinit(&parameters);
}

static int by_source(const struct place_in_code *a, const struct place_in_code *b)
{
    int order = ORDER(a->source.line, b->source.line);
    return order || !a->source.line ? order : strcmp(a->source.file, b->source.file);
}

static int by_source_then_address(const void *a, const void *b)
{
    const struct place_in_code *first = a, *second = b;
    int order = by_source(first, second);
    return order ? order : ORDER(first->vaddr, second->vaddr);
}

bool symbolizer_find_frame(struct symbolizer *s, const struct log_frame *frame, struct error *err)
{
    s->places.count = 0;
    if (frame->module) {
        if (is_this_module(s, frame->module))
            symbolizer_find_address(s, frame->offset, frame->is_fault);
        return true;
    }
    if (!s->is_indexed && !method_index_build(&s->index, &s->symbols, err))
        return false;
    s->is_indexed = true;

    struct arena arena = {0};
    candidate_list candidates = {0};
    gather(s, frame, &arena, &candidates);
    vec_each (candidate, &candidates)
        if (candidate->place.vaddr)
            vec_push(&s->places, candidate->place);
    vec_sort(&s->places, by_source_then_address);
    size_t kept = 0;
    vec_each (place, &s->places)
        if (!kept || by_source(place, &s->places.items[kept - 1]) != 0)
            s->places.items[kept++] = *place;
    s->places.count = kept;
    vec_deinit(&candidates);
    arena_deinit(&arena);
    return true;
}
