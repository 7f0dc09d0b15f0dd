/* landing.c: an instruction for each statement to stop at.
 *
 * A debugger shows one line for an address, and optimised code often starts several statements at
 * one: a caller's and its inlinee's first, or one that needed no code and the next. So in the
 * user's own code they share out the instructions nearby, in their order. None moves past an effect
 * that could be seen, and none takes an instruction that a stack trace can show. */
#include "dwarfgen/lines/placement.h"

/* How far a statement moves from where it should be, and how many others may make way for it. */
enum { DISTANCE_LIMIT = 16, PUSH_LIMIT = 8 };
/* The size of the IL of a property's getter or setter that only uses a field. */
enum { ACCESSOR_SIZE = 8 };

#define NO_INSN UINT32_MAX

/* The instructions that a start may have. */
struct window {
    uint32_t first, last;
    uint32_t insn; /* the one that it has, or NO_INSN */
};

struct landing {
    struct placement *p;
    struct window *windows; /* for each start */
    bool *is_taken;         /* for each instruction */
};

static struct window find_window(const struct placement *p, uint32_t insn)
{
    struct window window = {insn, insn, NO_INSN};
    while (window.first && insn - window.first < DISTANCE_LIMIT &&
           p->insns[window.first - 1].leads_on && !p->insns[window.first - 1].has_effect)
        window.first--;
    while (window.last - insn < DISTANCE_LIMIT && p->insns[window.last].leads_on &&
           !p->insns[window.last].has_effect)
        window.last++;
    return window;
}

static bool suits(const struct landing *l, size_t start, uint32_t insn)
{
    const struct insn_place *known = &l->p->insns[insn];
    const struct source_place *statement = l->p->starts.items[start].place;
    return !l->is_taken[insn] && (!known->can_be_seen || place_equals(known->place, statement));
}

static void take(struct landing *l, size_t start, uint32_t insn)
{
    if (l->windows[start].insn != NO_INSN)
        l->is_taken[l->windows[start].insn] = false;
    l->windows[start].insn = insn;
    l->is_taken[insn] = true;
}

/* The nearest start in that direction that has an instruction, or SIZE_MAX. */
static size_t neighbour(const struct landing *l, size_t start, int direction)
{
    for (size_t i = start + (size_t)direction, left = (size_t)4 * DISTANCE_LIMIT;
         i < l->p->starts.count && left; i += (size_t)direction, left--)
        if (l->windows[i].insn != NO_INSN)
            return i;
    return SIZE_MAX;
}

/* The part of a start's window that lies between its neighbours; it may be empty. */
static struct window room_of(const struct landing *l, size_t start)
{
    struct window room = l->windows[start];
    size_t before = neighbour(l, start, -1), after = neighbour(l, start, 1);
    if (before != SIZE_MAX && l->windows[before].insn >= room.first)
        room.first = l->windows[before].insn + 1;
    if (after != SIZE_MAX && l->windows[after].insn <= room.last) {
        room.last = l->windows[after].insn - 1;
        if (!l->windows[after].insn)
            return (struct window){1, 0};
    }
    return room;
}

/* Takes the first instruction that suits, from `from` on in that direction. */
static bool take_next(struct landing *l, size_t start, uint32_t from, int direction)
{
    struct window room = room_of(l, start);
    if (direction > 0 ? from < room.first : from > room.last)
        from = direction > 0 ? room.first : room.last;
    for (uint32_t i = from; i >= room.first && i <= room.last; i += (uint32_t)direction) {
        if (suits(l, start, i)) {
            take(l, start, i);
            return true;
        }
    }
    return false;
}

/* The neighbour in that direction, if its instruction is in this start's window; else SIZE_MAX. */
static size_t neighbour_in_way(const struct landing *l, size_t start, int direction)
{
    const struct window *window = &l->windows[start];
    size_t next = neighbour(l, start, direction);
    bool is_in_way = next != SIZE_MAX && l->windows[next].insn >= window->first &&
                     l->windows[next].insn <= window->last;
    return is_in_way ? next : SIZE_MAX;
}

/* Moves a start one instruction or more, and those beyond it as needed. */
static bool push(struct landing *l, size_t start, int direction, unsigned depth)
{
    if (start == SIZE_MAX || depth == PUSH_LIMIT)
        return false;
    const struct window *window = &l->windows[start];
    if (window->insn == (direction > 0 ? window->last : window->first))
        return false;
    if (take_next(l, start, window->insn + (uint32_t)direction, direction))
        return true;
    return push(l, neighbour_in_way(l, start, direction), direction, depth + 1) &&
           take_next(l, start, window->insn + (uint32_t)direction, direction);
}

static void land(struct landing *l, size_t start)
{
    uint32_t wanted = l->p->starts.items[start].insn;
    const struct window *window = &l->windows[start];
    if (take_next(l, start, wanted, 1) || take_next(l, start, wanted, -1))
        return;
    for (int direction = 1; direction >= -1; direction -= 2) {
        if (push(l, neighbour_in_way(l, start, direction), direction, 0) &&
            take_next(l, start, window->first, 1))
            return;
    }
}

/* A stop that comes late is still on the statement's path. */
static void land_anywhere(struct landing *l, size_t start)
{
    uint32_t insn = l->windows[start].first;
    for (unsigned left = 2 * DISTANCE_LIMIT; left; left--, insn++) {
        if (suits(l, start, insn)) {
            take(l, start, insn);
            return;
        }
        if (!l->p->insns[insn].leads_on)
            return;
    }
}

/* True for the user's own statements, other than an inlined accessor's. The rest keep only an
 * instruction that is theirs already. */
static bool may_move(const struct placement *p, const struct statement_start *start)
{
    const struct step_node *node = &p->steps.nodes.items[start->place->node];
    if (!node->source->is_own)
        return false;
    bool is_accessor = start->place->caller && node->il && node->il->code.size <= ACCESSOR_SIZE &&
                       p->steps.steps.items[node->end_step - 2].action == IL_FIELD;
    return !is_accessor;
}

/* The compiler's own symbols have a row for these, so they must not come off worse. */
static bool is_own_and_marked(const struct placement *p, const struct statement_start *start)
{
    return start->is_marked && !start->place->caller && may_move(p, start);
}

/* Only the user's statements are kept where they have no instruction. */
static void settle(struct landing *l)
{
    struct placement *p = l->p;
    size_t kept = 0;
    for (size_t i = 0; i < p->starts.count; i++) {
        struct statement_start start = p->starts.items[i];
        if (l->windows[i].insn != NO_INSN)
            p->insns[start.insn = l->windows[i].insn].place = start.place;
        if (l->windows[i].insn != NO_INSN || may_move(p, &start))
            p->starts.items[kept++] = start;
    }
    p->starts.count = kept;
    vec_sort(&p->starts, statement_start_compare);
}

void placement_separate_starts(struct placement *p)
{
    struct method_work *w = p->steps.work;
    struct landing l = {p, arena_array(&w->scratch, struct window, p->starts.count),
                        arena_array(&w->scratch, bool, w->code.insns.count)};
    /* gdb moves a breakpoint in a prologue to its end. */
    for (size_t i = 0; i < w->method->frames.count; i++)
        for (size_t insn = code_index(&w->code, w->method->frames.items[i].start);
             insn < code_index(&w->code, w->layouts[i].prologue_end); insn++)
            l.is_taken[insn] = true;
    for (size_t i = 0; i < p->starts.count; i++)
        l.windows[i] = find_window(p, p->starts.items[i].insn);

    for (size_t i = 0; i < p->starts.count; i++)
        if (is_own_and_marked(p, &p->starts.items[i]))
            land(&l, i);
    for (size_t i = 0; i < p->starts.count; i++)
        if (may_move(p, &p->starts.items[i]) && l.windows[i].insn == NO_INSN)
            land(&l, i);
    for (size_t i = 0; i < p->starts.count; i++)
        if (may_move(p, &p->starts.items[i]) && l.windows[i].insn == NO_INSN)
            land_anywhere(&l, i);
    for (size_t i = 0; i < p->starts.count; i++) {
        const struct statement_start *start = &p->starts.items[i];
        if (!may_move(p, start) && !l.is_taken[start->insn] &&
            place_equals(p->insns[start->insn].place, start->place))
            take(&l, i, start->insn);
    }
    settle(&l);
}
