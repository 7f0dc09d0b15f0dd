/* resumption.c: what follows from the way that runtime async resumes a method.
 *
 * The resume stub calls the method's entry again, with the continuation in a hidden parameter and
 * with zeros for all declared ones. Right after its prologue the method tests that parameter. If it
 * is set, the method loads the variables that it still needs from there, and jumps back to its
 * await (dotnet/runtime, jit/async.cpp). All other variables keep those zeros. */
#include "dwarfgen/code/flow.h"
#include "dwarfgen/passes/claims.h"

/* The first branch forwards. A prologue's only other one is the loop that clears its frame. */
static struct dispatch dispatch_of(const struct method_work *w)
{
    const struct code *code = &w->code;
    size_t end = code_index(code, w->method->frames.items->end);
    for (size_t i = code_index(code, w->layouts[0].prologue_end); i + 1 < end; i++) {
        const struct insn *insn = &code->insns.items[i];
        if (insn->flow == FLOW_NEXT || (insn->flow == FLOW_BRANCH && insn->target < insn->vaddr))
            continue;
        size_t target = code_index(code, insn->target);
        if (target > i && target < end && insn->if_unequal)
            return (struct dispatch){i, .call = i + 1, .resumption = target};
        if (target > i && target < end && insn->if_equal)
            return (struct dispatch){i, .call = target, .resumption = i + 1};
        break;
    }
    return (struct dispatch){0};
}

/* The test counts as prologue, so a breakpoint on the method stops only in a true call. */
size_t find_dispatch(struct method_work *w)
{
    w->dispatch = w->method->is_resumable ? dispatch_of(w) : (struct dispatch){0};
    if (w->dispatch.call)
        w->layouts[0].prologue_end = code_address(&w->code, w->dispatch.call);
    return w->dispatch.call != 0;
}

enum write { WRITES_NOTHING, WRITES_PART, WRITES_ALL };

static enum write write_to(const struct method_work *w, const struct insn *insn,
                           const struct place *place, uint32_t value_size)
{
    if (place->reg != BASE_CFA) {
        register_set reg = register_bit(register_from_dwarf(w->arch, place->reg));
        return insn->writes & reg ? WRITES_ALL : WRITES_NOTHING;
    }
    int64_t start = frame_offset(w, insn);
    if (start == OFFSET_UNKNOWN || insn->memory.access == ACCESS_READ)
        return WRITES_NOTHING;
    bool is_address = insn->memory.access == ACCESS_ADDRESS; /* taken to fill what is there */
    int64_t end = start + (is_address ? 1 : insn->memory.size);
    int64_t size = place->kind == PLACE_INDIRECT ? 8 : place->size ? place->size : value_size;
    int64_t place_end = place->offset + (size ? size : 1);
    if (end <= place->offset || start >= place_end)
        return WRITES_NOTHING;
    return !is_address && start <= place->offset && end >= place_end ? WRITES_ALL : WRITES_PART;
}

/* The places of one variable, a bit each. One that finds no bit is never trusted. */
struct place_set {
    struct place items[64];
    size_t count;
};

static uint64_t bit_of(struct place_set *set, const struct place *place)
{
    size_t i = 0;
    while (i < set->count && memcmp(&set->items[i], place, sizeof *place) != 0)
        i++;
    if (i == COUNT_OF(set->items))
        return 0;
    set->items[i] = *place;
    set->count += i == set->count;
    return (uint64_t)1 << i;
}

/* Zero if one of them has none. */
static uint64_t bits_of(struct place_set *set, const struct location *location)
{
    uint64_t bits = 0;
    for (unsigned i = 0; i < location->count; i++) {
        uint64_t bit = bit_of(set, &location->places[i]);
        if (!bit)
            return 0;
        bits |= bit;
    }
    return bits;
}

/* Each has a word for every instruction. */
struct words {
    uint64_t *none, *written, *is_set;
};

/* Finds where each place was written since the resumption, on every way that comes from there. */
static bool follow_places(const struct method_work *w, const struct place_set *places,
                          uint32_t value_size, struct words words)
{
    const struct code *code = &w->code;
    uint64_t begun = 0;
    for (size_t i = 0; i < code->insns.count; i++) {
        const struct insn *insn = &code->insns.items[i];
        words.written[i] = 0;
        for (size_t p = 0; p < places->count; p++) {
            enum write write = write_to(w, insn, &places->items[p], value_size);
            begun |= (uint64_t)(write == WRITES_PART) << p;
            words.written[i] |= (uint64_t)(write == WRITES_ALL) << p;
        }
        /* A struct is copied in parts, and is whole by the next jump or call. */
        if (insn->flow != FLOW_NEXT && !insn->calls_barrier) {
            words.written[i] |= begun;
            begun = 0;
        }
    }
    struct must_problem problem = {.at_entry = UINT64_MAX,
                                   .given = words.none,
                                   .ends = words.none,
                                   .starts = words.written,
                                   .survives_exceptions = UINT64_MAX,
                                   .second_entry = w->dispatch.resumption};
    return flow_must_hold(code, &problem, words.is_set);
}

/* Up to the test, nothing tells a call from a resumption. */
static void keep_set_ranges(struct method_work *w, struct variable *variable, struct words words)
{
    const struct code *code = &w->code;
    struct place_set places = {0};
    vec_each (range, &variable->ranges)
        bits_of(&places, &range->location);
    bool is_known = w->dispatch.call && follow_places(w, &places, variable->type->size, words);

    VEC(struct located_span) kept = {0};
    struct spans set = {0};
    vec_each (range, &variable->ranges) {
        uint64_t bits = is_known ? bits_of(&places, &range->location) : 0;
        set.count = 0;
        for (size_t i = code_index(code, range->span.start),
                    end = code_index(code, range->span.end);
             bits && i < end; i++) {
            struct span insn = {code_address(code, i), code_address(code, i + 1)};
            if (i > w->dispatch.test && (words.is_set[i] & bits) == bits)
                spans_add(&set, span_overlap(insn, range->span));
        }
        vec_each (span, &set)
            vec_push(&kept, (struct located_span){*span, range->location});
    }
    array_assign(&variable->ranges, w->arena, &kept);
    variable->is_unbounded = false;
    vec_deinit(&kept);
    vec_deinit(&set);
}

/* Where the test was not found, no location can be trusted. */
size_t drop_unrestored_locations(struct method_work *w)
{
    if (!w->method->is_resumable)
        return 0;
    size_t length = w->code.insns.count, count = 0;
    uint64_t *all = arena_array(&w->scratch, uint64_t, 3 * length + 1);
    list_each (variable, w->method->variables) {
        if (!variable->ranges.count)
            continue;
        keep_set_ranges(w, variable, (struct words){all, all + length, all + 2 * length});
        count++;
    }
    return count;
}
