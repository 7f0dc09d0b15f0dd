#include "metadata/il_alignment.h"

#include <string.h>

enum { FIRST_SHORT_JUMP = 0x2b, LAST_SHORT_JUMP = 0x37, FIRST_LONG_JUMP = 0x38 };
enum { LEAVE = 0xdd, LEAVE_S = 0xde };

struct offset_pair {
    uint32_t given, original;
};

struct aligner {
    struct bytes given, original;
    uint32_t *offsets;
    VEC(struct offset_pair) pending;
};

static unsigned long_form(unsigned opcode)
{
    if (opcode >= FIRST_SHORT_JUMP && opcode <= LAST_SHORT_JUMP)
        return opcode - FIRST_SHORT_JUMP + FIRST_LONG_JUMP;
    return opcode == LEAVE_S ? LEAVE : opcode;
}

/* Dead code becomes a jump to itself, which .NET 8 pads with `nop`. */
static bool is_dead(struct il_use given, unsigned opcode, unsigned original_opcode)
{
    return (given.action == IL_JUMP && given.index == given.il_offset) ||
           (opcode == IL_OP_NOP && original_opcode != IL_OP_NOP);
}

static void add_targets(struct aligner *a, struct il_use given, struct il_use original)
{
    if (given.action == IL_BRANCH || given.action == IL_JUMP || given.action == IL_LEAVE)
        vec_push(&a->pending, (struct offset_pair){given.index, original.index});
    for (uint32_t i = 0; given.action == IL_SWITCH && i < given.index && i < original.index; i++)
        vec_push(&a->pending, (struct offset_pair){il_switch_target(a->given, given, i),
                                                   il_switch_target(a->original, original, i)});
}

/* Pairs instructions up to the end of the block. False if they differ. */
static bool follow(struct aligner *a, struct offset_pair start)
{
    struct cursor given = cursor_at(a->given, start.given);
    struct cursor original = cursor_at(a->original, start.original);
    while (cursor_left(&given) && a->offsets[given.pos] == IL_UNALIGNED) {
        struct il_use ours, theirs;
        unsigned opcode, their_opcode;
        if (!il_next_instruction(&given, &ours, &opcode) ||
            !il_next_instruction(&original, &theirs, &their_opcode))
            return false;
        if (is_dead(ours, opcode, their_opcode))
            return true;
        /* The getter of a resource string is replaced with the string. */
        if (long_form(opcode) != long_form(their_opcode) &&
            !(opcode == IL_OP_LDSTR && their_opcode == IL_OP_CALL))
            return false;
        a->offsets[ours.il_offset] = theirs.il_offset;
        add_targets(a, ours, theirs);
        if (!il_action_goes_on(ours.action))
            break;
    }
    return true;
}

static bool follow_pending(struct aligner *a)
{
    while (a->pending.count)
        if (!follow(a, a->pending.items[--a->pending.count]))
            return false;
    return true;
}

/* Clauses whose `try` is dead are removed, and the others keep their order. */
static void add_handlers(struct aligner *a, const struct record_il *given, size_t index,
                         struct il_clauses originals)
{
    const struct record_clause *clause = &given->clauses[index];
    size_t earlier = 0;
    for (size_t i = 0; i < index; i++)
        earlier += given->clauses[i].try_start == clause->try_start;
    for (struct il_clause original; il_next_clause(&originals, &original);) {
        if (original.try_start != a->offsets[clause->try_start] || earlier--)
            continue;
        vec_push(&a->pending, (struct offset_pair){clause->handler_start, original.handler_start});
        vec_push(&a->pending, (struct offset_pair){clause->filter_start, original.filter_start});
        return;
    }
}

/* A clause comes before those around it, so going backwards reaches each `try` before it is needed,
 * unless only another handler leads there. A second round is for those. */
static bool follow_handlers(struct aligner *a, const struct record_il *given,
                            struct il_clauses originals)
{
    enum { ROUNDS = 2 };
    for (unsigned round = 0; round < ROUNDS; round++) {
        for (size_t i = given->clause_count; i-- > 0;) {
            const struct record_clause *clause = &given->clauses[i];
            if (clause->try_start >= a->given.size || clause->handler_start >= a->given.size ||
                a->offsets[clause->handler_start] != IL_UNALIGNED)
                continue;
            add_handlers(a, given, i, originals);
            if (!follow_pending(a))
                return false;
        }
    }
    return true;
}

uint32_t *il_align(const struct record_il *given, struct bytes original, struct il_clauses clauses,
                   struct arena *arena)
{
    struct aligner a = {given->code, original, arena_array(arena, uint32_t, given->code.size)};
    memset(a.offsets, 0xff, given->code.size * sizeof *a.offsets);
    vec_push(&a.pending, (struct offset_pair){0, 0});
    bool is_aligned = follow_pending(&a) && follow_handlers(&a, given, clauses);
    vec_deinit(&a.pending);
    return is_aligned ? a.offsets : NULL;
}
