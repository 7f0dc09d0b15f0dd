/* From the call, the search goes forward: the method that was called is certain, and so is the next
 * for as long as all jumps that can lead to the callee agree. A pointer ends that. If the callee
 * has no pointer, it was jumped to, and the search goes backward while only one method can have
 * done so. */
#include "stacks/tail_calls.h"

/* A search that is deeper or longer gives up, and takes the way to be possible. */
enum { SEARCH_DEPTH_LIMIT = 8, SEARCH_STEP_LIMIT = 256 };

struct search {
    const struct name_table *table;
    enum stack_detail detail;
    uint32_t goal;
    uint32_t path[SEARCH_DEPTH_LIMIT];
    size_t depth, steps;
};

static bool has_trait(const struct search *s, uint32_t method, enum method_trait trait)
{
    return call_table_traits(s->table, method) & trait;
}

/* Whether the stack would lack the method's frame even where it made an ordinary call. */
static bool is_hidden(const struct search *s, uint32_t method)
{
    return s->detail == STACK_IS_LOGGED && !has_trait(s, method, TRAIT_NEVER_HIDDEN);
}

static bool may_lead_to_goal(struct search *s, const struct table_call *call);

static bool may_reach_goal(struct search *s, uint32_t method)
{
    for (size_t i = 0; i < s->depth; i++)
        if (s->path[i] == method)
            return false; /* its ways out are being tried already */
    struct named_code body;
    if (s->depth == SEARCH_DEPTH_LIMIT || ++s->steps > SEARCH_STEP_LIMIT ||
        !has_trait(s, method, TRAIT_ALL_CALLS_LISTED) || !name_table_code(s->table, method, &body))
        return true;

    bool follows_calls = is_hidden(s, method), reaches = false;
    struct call_reader reader;
    call_reader_begin(&reader, s->table, &body, follows_calls);
    s->path[s->depth++] = method;
    for (struct table_call call; !reaches && call_reader_next(&reader, &call);)
        reaches = (call.is_jump || follows_calls) && may_lead_to_goal(s, &call);
    s->depth--;
    return reaches;
}

static bool may_lead_to_goal(struct search *s, const struct table_call *call)
{
    switch (call->kind) {
    case CALLEE_IS_METHOD:
        return call->callee == s->goal || may_reach_goal(s, call->callee);
    case CALLEE_IS_THROW:
        return s->goal == THROW_AS_CALLEE;
    case CALLEE_IS_NATIVE:
        if (s->goal == THROW_AS_CALLEE)
            return false; /* no exception passes through native code */
        break;
    case CALLEE_IS_POINTER:
        break;
    }
    return !has_trait(s, s->goal, TRAIT_NO_WAY_FROM_POINTER);
}

bool tail_calls_may_lead_to(const struct name_table *table, const struct table_call *call,
                            uint32_t method, enum stack_detail detail)
{
    return may_lead_to_goal(&(struct search){table, detail, method}, call);
}

/* The jumps by which one method may have left. */
struct exits {
    size_t count;
    struct table_call first;
    bool differ_in_callee, differ_in_source;
    bool all_pass_a_method; /* other than a stub, before they come to the goal */
};

static bool has_same_source(const struct name_table *table, uint64_t site, uint64_t other_site)
{
    struct code_names names = {table};
    struct code_frames frames, others;
    return frames_at(&names, site, ADDRESS_EXACT, &frames) &&
           frames_at(&names, other_site, ADDRESS_EXACT, &others) &&
           frames_have_same_source(&frames, &others);
}

static bool passes_a_method(const struct search *s, const struct table_call *jump)
{
    struct named_code callee;
    if (jump->kind == CALLEE_IS_POINTER)
        return has_trait(s, s->goal, TRAIT_NO_POINTER);
    return jump->kind == CALLEE_IS_METHOD && jump->callee != s->goal &&
           !is_hidden(s, jump->callee) && name_table_code(s->table, jump->callee, &callee) &&
           !callee.is_plumbing;
}

/* With `is_last`, only the jumps straight to the goal count. */
static struct exits find_exits(struct search *s, const struct named_code *body, bool is_last)
{
    struct exits exits = {.all_pass_a_method = true};
    struct call_reader reader;
    call_reader_begin(&reader, s->table, body, false);
    s->path[0] = body->index;
    s->depth = 1;
    s->steps = 0;
    for (struct table_call jump; call_reader_next(&reader, &jump);) {
        bool is_straight = jump.kind == CALLEE_IS_METHOD && jump.callee == s->goal;
        if (!jump.is_jump || !(is_last ? is_straight : may_lead_to_goal(s, &jump)))
            continue;
        exits.all_pass_a_method &= passes_a_method(s, &jump);
        if (!exits.count++) {
            exits.first = jump;
            continue;
        }
        exits.differ_in_callee |=
            jump.kind != exits.first.kind || jump.callee != exits.first.callee;
        exits.differ_in_source |= !has_same_source(s->table, jump.end - 1, exits.first.end - 1);
    }
    return exits;
}

static void add_method(struct tail_calls *calls, const struct named_code *body,
                       const struct exits *exits)
{
    if (!body->is_plumbing)
        calls->items[calls->count++] =
            exits->differ_in_source ? (struct tail_call){body->start, ADDRESS_ANYWHERE}
                                    : (struct tail_call){exits->first.end - 1, ADDRESS_EXACT};
}

/* How the forward search ended. */
enum ending { END_KNOWS_NO_MORE, END_AT_POINTER, END_MISSES_FRAME };

/* Adds the oldest method first. */
static enum ending search_forward(struct search *s, struct table_call call, struct tail_calls *out)
{
    for (size_t step = 0; call.kind == CALLEE_IS_METHOD && call.callee != s->goal; step++) {
        struct named_code body;
        if (is_hidden(s, call.callee) || !name_table_code(s->table, call.callee, &body))
            return END_KNOWS_NO_MORE;
        struct exits exits = find_exits(s, &body, false);
        if (!exits.count)
            return END_KNOWS_NO_MORE;
        if (step == TAIL_CALL_LIMIT - 1)
            return body.is_plumbing ? END_KNOWS_NO_MORE : END_MISSES_FRAME;
        add_method(out, &body, &exits);
        if (exits.differ_in_callee)
            return exits.all_pass_a_method ? END_MISSES_FRAME : END_KNOWS_NO_MORE;
        call = exits.first;
    }
    return call.kind == CALLEE_IS_POINTER ? END_AT_POINTER : END_KNOWS_NO_MORE;
}

/* Adds the newest method first, up to `limit` of them. True if one is missing before them. */
static bool search_backward(struct search *s, size_t limit, struct tail_calls *out)
{
    for (size_t step = 0; has_trait(s, s->goal, TRAIT_NO_POINTER); step++) {
        if (has_trait(s, s->goal, TRAIT_NO_WAY_FROM_POINTER))
            return false; /* these frames do not follow each other */
        uint32_t jumper;
        struct named_code body;
        if (step == limit || !call_table_sole_jumper(s->table, s->goal, &jumper) ||
            !name_table_code(s->table, jumper, &body))
            return true;
        struct exits exits = find_exits(s, &body, true);
        if (!exits.count)
            return false;
        add_method(out, &body, &exits);
        s->goal = jumper;
    }
    return false;
}

/* A handler stands for its method, whose own frame an exception's stack may lack. */
static bool find_body(const struct name_table *table, uint64_t site, struct named_code *out)
{
    return name_table_find_code(table, site, out) && out->kind != CODE_FUNCTION &&
           (out->kind == CODE_METHOD || name_table_find_code(table, out->method_start, out));
}

bool tail_calls_find(const struct name_table *table, uint64_t callee_site, uint64_t caller_site,
                     enum stack_detail detail, struct tail_calls *out)
{
    struct table_call call;
    struct named_code callee;
    out->count = 0;
    if (!table || !call_table_find(table, caller_site + 1, &call) ||
        !find_body(table, callee_site, &callee))
        return false;

    struct search s = {table, detail, callee.index};
    struct tail_calls older = {0};
    enum ending ending = search_forward(&s, call, &older);
    /* In a log, the frame after an async method's may be that of its awaiter, with no line between
     * them to say so. */
    if (ending == END_AT_POINTER && detail == STACK_IS_LOGGED &&
        has_trait(&s, callee.index, TRAIT_ASYNC))
        ending = END_KNOWS_NO_MORE;
    size_t room = TAIL_CALL_LIMIT - 1 - older.count;
    if (ending == END_MISSES_FRAME || (ending == END_AT_POINTER && search_backward(&s, room, out)))
        out->items[out->count++] = (struct tail_call){0};
    while (older.count)
        out->items[out->count++] = older.items[--older.count];
    return out->count;
}

void tail_calls_relocate(struct tail_calls *calls, uint64_t bias)
{
    for (size_t i = 0; i < calls->count; i++)
        if (calls->items[i].vaddr)
            calls->items[i].vaddr += bias;
}
