#include "symbolize/symbolizer.h"

#include <inttypes.h>

#include "base/text.h"
#include "symbolize/signature.h"

enum { ANSWER_SIZE_LIMIT = 8 << 20 };
/* A frame without an offset gets a list of at most this many lines. */
enum { CHOICE_LIMIT = 4 };

struct candidate {
    uint64_t start;
    bool is_overload;
    parameter_list parameters;
    bool fits;
};

typedef VEC(struct candidate) candidate_list;

bool symbolizer_open(struct symbolizer *s, const char *program, struct error *err)
{
    *s = (struct symbolizer){.program_name = path_file_name(program)};
    return logged_program_open(&s->program, program, err);
}

static void forget_answers(struct symbolizer *s)
{
    for (size_t i = 0; i < COUNT_OF(s->answers); i++)
        strmap_deinit(&s->answers[i]);
    arena_deinit(&s->answer_arena);
    s->answer_size = 0;
}

void symbolizer_close(struct symbolizer *s)
{
    forget_answers(s);
    logged_program_close(&s->program);
    method_index_deinit(&s->index);
    vec_deinit(&s->found);
    vec_deinit(&s->sites);
    free(s->names);
    free(s->inlinee_names);
}

static const char *name_of_code(struct symbolizer *s, const struct named_code *code)
{
    if (!s->names)
        s->names =
            memory_zeroed(name_table_code_count(&s->program.symbols.names), sizeof *s->names);
    if (!s->names[code->index]) {
        char name[NAME_SIZE_LIMIT];
        size_t length = name_table_code_name(&s->program.symbols.names, code->index, name);
        s->names[code->index] = arena_strndup(&s->program.symbols.arena, name, length);
    }
    return s->names[code->index];
}

const char *symbolizer_name(struct symbolizer *s, const struct code_frame *frame)
{
    if (!frame->is_inlined)
        return name_of_code(s, &frame->code);
    if (!s->inlinee_names)
        s->inlinee_names = memory_zeroed(name_table_inlinee_count(&s->program.symbols.names),
                                         sizeof *s->inlinee_names);
    if (!s->inlinee_names[frame->inlinee]) {
        char name[NAME_SIZE_LIMIT];
        size_t length = frame_name(frame, name);
        s->inlinee_names[frame->inlinee] = arena_strndup(&s->program.symbols.arena, name, length);
    }
    return s->inlinee_names[frame->inlinee];
}

static struct places answer(const struct symbolizer *s)
{
    return (struct places){s->found.items, s->found.count};
}

static void add_place(struct symbolizer *s, uint64_t vaddr, enum address_kind kind,
                      struct site site)
{
    struct place_in_code place; /* not zeroed, since a log may have millions of addresses */
    place.vaddr = vaddr;
    place.is_instruction = kind == ADDRESS_EXACT;
    place.site = site;
    if (frames_at(&(struct code_names){&s->program.symbols.names}, vaddr, kind, &place.frames))
        vec_push(&s->found, place);
}

struct places symbolizer_find_address(struct symbolizer *s, uint64_t vaddr, bool is_exact)
{
    s->found.count = 0;
    add_place(s, vaddr, is_exact ? ADDRESS_EXACT : ADDRESS_MAYBE_RETURN, (struct site){0});
    return answer(s);
}

/* An exception that passes a suspended method of runtime async gets a frame for it. Its address is
 * the start of the code that suspended the method, which no call precedes. */
static bool may_be_suspended(const struct symbolizer *s, const struct named_code *code,
                             struct site site, enum arrival arrival)
{
    return (arrival == ARRIVAL_CALL || arrival == ARRIVAL_CALL_OR_FAULT) &&
           site.starts_instruction && !site.follows_call &&
           !logged_program_writes_offsets(&s->program) &&
           (call_table_traits(&s->program.symbols.names, code->index) & TRAIT_ASYNC);
}

/* Adds a place for each way in which a frame can be at `vaddr`, and returns whether there is one.
 * `method_start` is that of the method which the frame names, or zero. */
static bool add_readings(struct symbolizer *s, uint64_t vaddr, uint64_t method_start,
                         enum arrival arrival)
{
    struct named_code code;
    if (!name_table_find_code(&s->program.symbols.names, vaddr, &code) ||
        code.kind == CODE_FUNCTION || (method_start && code.method_start != method_start))
        return false;
    struct site site = logged_program_site(&s->program, &code, vaddr);
    struct site_readings readings = site_readings(site, arrival);
    readings.is_instruction |= may_be_suspended(s, &code, site, arrival);
    if (readings.is_return_address)
        add_place(s, vaddr, site.is_known ? ADDRESS_RETURN : ADDRESS_MAYBE_RETURN, site);
    if (readings.is_instruction)
        add_place(s, vaddr, ADDRESS_EXACT, site);
    return readings.is_return_address || readings.is_instruction;
}

/* The runtime leaves out the file's extension. */
bool symbolizer_is_named(const struct symbolizer *s, const char *module)
{
    const struct name_table *names = &s->program.symbols.names;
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
        if (strncmp(p, member, length) == 0 && strchr("(< ", p[length]))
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
    parameter_list parameters = {0};
    for (const struct indexed_method *m = method_index_find(&s->index, frame->name); m;
         m = m->next) {
        struct candidate c = {m->body.start};
        const char *name = name_of_code(s, &m->body);
        if (!has_name(m, name, frame->name))
            continue;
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
    struct source_line first = a->frames.physical.source, second = b->frames.physical.source;
    if (first.line != second.line || !first.line)
        return ORDER(first.line, second.line);
    return strcmp(first.file, second.file);
}

static int by_source_then_address(const void *a, const void *b)
{
    const struct place_in_code *first = a, *second = b;
    int order = by_source(first, second);
    return order ? order : ORDER(first->vaddr, second->vaddr);
}

static void merge_equal_places(struct symbolizer *s)
{
    vec_sort(&s->found, by_source_then_address);
    size_t kept = 0;
    s->sites.count = 0;
    vec_each (place, &s->found) {
        vec_push(&s->sites, place->is_instruction ? place->vaddr : place->vaddr - 1);
        if (kept && by_source(place, &s->found.items[kept - 1]) == 0)
            frames_keep_common(&s->found.items[kept - 1].frames, place->frames);
        else
            s->found.items[kept++] = *place;
    }
    s->found.count = kept;
}

/* Names are matched by their spelling, which can err, so this tries every method that is near. A
 * method that the program lacks may be another NativeAOT library's. */
static bool is_impossible(struct symbolizer *s, const struct log_frame *frame, enum arrival arrival)
{
    const struct indexed_method *first = method_index_find(&s->index, frame->name), *m = first;
    while (m && !add_readings(s, m->body.start + frame->offset, m->body.start, arrival))
        m = m->next;
    s->found.count = 0;
    return first && !m;
}

/* Each returns whether the frame is possible. */
static bool find_by_name(struct symbolizer *s, const struct log_frame *frame, enum arrival arrival)
{
    struct arena arena = {0};
    candidate_list candidates = {0};
    gather(s, frame, &arena, &candidates);
    vec_each (candidate, &candidates)
        add_readings(s, candidate->start + frame->offset, candidate->start, arrival);
    vec_deinit(&candidates);
    arena_deinit(&arena);
    return s->found.count || !is_impossible(s, frame, arrival);
}

static bool find_by_address(struct symbolizer *s, const struct log_frame *frame,
                            enum arrival arrival)
{
    struct named_code code;
    if (!frame->is_from_glibc)
        return add_readings(s, s->program.first_vaddr + frame->offset, 0, arrival);
    if (name_table_find_code(&s->program.symbols.names, frame->offset, &code) &&
        code.kind != CODE_FUNCTION)
        return add_readings(s, frame->offset, 0, arrival);
    /* A native function may end with a call, so that its return address is in the next one. */
    if (symbolizer_find_address(s, frame->offset - 1, true).count)
        s->found.items->vaddr = frame->offset;
    return true;
}

void frame_answer_copy(struct frame_answer *answer, struct arena *arena)
{
    struct places *places = &answer->places;
    struct site_list *sites = &answer->sites;
    places->items = arena_copy(arena, places->items, places->count, sizeof *places->items);
    sites->items = arena_copy(arena, sites->items, sites->count, sizeof *sites->items);
}

static void keep_answer(struct symbolizer *s, const char *text, enum arrival arrival,
                        struct frame_answer kept)
{
    struct arena *arena = &s->answer_arena;
    struct places *places = &kept.places;
    if (s->answer_size > ANSWER_SIZE_LIMIT)
        forget_answers(s);
    s->answer_size += strlen(text) + sizeof kept + places->count * sizeof *places->items +
                      kept.sites.count * sizeof *kept.sites.items;
    frame_answer_copy(&kept, arena);
    strmap_slot(&s->answers[arrival], arena_strdup(arena, text), strlen(text))->pointer =
        arena_copy(arena, &kept, 1, sizeof kept);
}

static bool prepare_index(struct symbolizer *s, struct error *err)
{
    s->is_indexed = s->is_indexed || method_index_build(&s->index, &s->program.symbols, err);
    return s->is_indexed;
}

bool symbolizer_find_frame(struct symbolizer *s, const struct log_frame *frame,
                           enum arrival arrival, struct frame_answer *out, struct error *err)
{
    const struct frame_answer *known =
        strmap_get(&s->answers[arrival], frame->text, strlen(frame->text)).pointer;
    if (known) {
        *out = *known;
        return true;
    }
    if (frame->name && !prepare_index(s, err))
        return false;
    s->found.count = 0;
    out->is_impossible = !(frame->name ? find_by_name : find_by_address)(s, frame, arrival);
    merge_equal_places(s);
    out->places = answer(s);
    out->sites = (struct site_list){s->sites.items, s->sites.count};
    keep_answer(s, frame->text, arrival, *out);
    return true;
}

/* Where the calls tell nothing, the sites are the methods' starts, which still serve the next
 * frame.
 */
static void find_by_calls(struct symbolizer *s, const struct log_frame *frame,
                          const struct link_target *target)
{
    struct arena arena = {0};
    candidate_list candidates = {0};
    site_vec calls = {0};
    bool is_certain = true;
    gather(s, frame, &arena, &candidates);
    vec_each (candidate, &candidates)
        is_certain = is_certain &&
                     links_find_calls(&s->program.symbols.names, candidate->start, target, &calls);
    s->found.count = 0;
    for (size_t i = 0; is_certain && i < calls.count; i++)
        add_place(s, calls.items[i], ADDRESS_EXACT, (struct site){0});
    merge_equal_places(s);
    vec_each (place, &s->found)
        place->vaddr++; /* the return address, as in other logs */
    bool has_line = s->found.count && vec_last(&s->found)->frames.physical.source.line;
    if (!s->found.count)
        vec_each (candidate, &candidates)
            vec_push(&s->sites, candidate->start);
    if (!has_line || s->found.count > CHOICE_LIMIT)
        s->found.count = 0;
    vec_deinit(&calls);
    vec_deinit(&candidates);
    arena_deinit(&arena);
}

bool symbolizer_find_caller(struct symbolizer *s, const struct log_frame *frame,
                            const struct link_target *target, struct frame_answer *out,
                            struct error *err)
{
    if (!prepare_index(s, err))
        return false;
    struct buffer key = {0};
    buffer_printf(&key, "%s\n%d%d", frame->text, target->is_throw, target->may_be_handler);
    vec_each (site, &target->callee)
        buffer_printf(&key, " %" PRIx64, *site);
    const char *text = buffer_cstring(&key);
    const struct frame_answer *known =
        strmap_get(&s->answers[ARRIVAL_CALL], text, key.size).pointer;
    if (known) {
        *out = *known;
    } else {
        find_by_calls(s, frame, target);
        *out = (struct frame_answer){answer(s), {s->sites.items, s->sites.count}};
        keep_answer(s, text, ARRIVAL_CALL, *out);
    }
    buffer_deinit(&key);
    return true;
}
