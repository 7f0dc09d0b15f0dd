#include "dwarfgen/lines/call_match.h"

/* Which IL calls are taken to be sure to show in the code. Each is tried in turn, until the flows
 * agree: a virtual call can be resolved to an intrinsic, and vanish. */
enum strictness { SHOW_ALL, SHOW_DIRECT, SHOW_NONE };

/* In a method with more steps, a call that the order does not place is left to the marks. */
enum { SEARCH_LIMIT = 4096 };

struct matcher {
    const struct marks *marks;
    const struct code_blocks *blocks;
    struct steps *steps;
    struct arena *scratch;
    struct call_match *match;
    struct bits set, room;
    step_list *possible; /* for each instruction, the sites that the order of calls allows */
    struct intmap il_names, code_names; /* the definitions and names that each side calls */
    bool has_pointer_call;
    struct bits before_return;
};

static uint64_t name_key(const struct matcher *m, uint32_t definition)
{
    return m->steps->work->program->join->callees[definition].name | (uint64_t)1 << 62;
}

static void note_il_calls(struct matcher *m, bool *has_unknown, bool *has_virtual)
{
    vec_each (step, &m->steps->steps) {
        if (step->action != IL_CALL || step->is_dead || step->is_inlined)
            continue;
        *has_virtual |= callee_fits(m->steps, (struct callee){CALLEE_POINTER}, step);
        *has_unknown |= step->operand == RECORD_UNKNOWN && !step->is_virtual;
        if (step->operand == RECORD_UNKNOWN)
            continue;
        /* A P/Invoke has no IL and may be expanded, but only the IL calls its stub. */
        bool has_il = m->steps->work->program->join->callees[step->operand].has_il;
        /* AsyncHelpers.Await is an intrinsic too, and its mark tells it from the others. */
        bool is_await = step->is_marked && m->steps->work->method->identity->is_runtime_async;
        if (!step->may_expand || step->is_virtual || !has_il || is_await)
            intmap_slot(&m->il_names, step->is_virtual ? name_key(m, step->operand) : step->operand)
                ->number = 1;
    }
}

/* What the IL does not name is a helper, as is an intrinsic: the JIT also calls those on its own.
 */
static void find_callees(struct matcher *m)
{
    bool has_unknown = false, has_virtual = false;
    note_il_calls(m, &has_unknown, &has_virtual);
    for (size_t i = 0; i < m->steps->work->code.insns.count; i++) {
        struct callee callee = callee_of(m->steps, m->blocks, i);
        bool is_in_il = callee.definition != RECORD_UNKNOWN &&
                        (intmap_get(&m->il_names, callee.definition).number ||
                         intmap_get(&m->il_names, name_key(m, callee.definition)).number);
        if (is_in_il && (callee.kind == CALLEE_METHOD || callee.kind == CALLEE_HELPER)) {
            callee.kind = CALLEE_METHOD;
            intmap_slot(&m->code_names, callee.definition)->number = 1;
            intmap_slot(&m->code_names, name_key(m, callee.definition))->number = 1;
        } else if (callee.kind == CALLEE_METHOD) {
            callee.kind = has_unknown ? CALLEE_UNKNOWN : CALLEE_HELPER;
        } else if (callee.kind == CALLEE_POINTER && !has_virtual) {
            callee.kind = CALLEE_HELPER;
        }
        m->has_pointer_call |= callee.kind == CALLEE_POINTER;
        m->match->callees[i] = callee;
    }
}

static bool must_show(const struct matcher *m, const struct il_step *step,
                      enum strictness strictness)
{
    if (step->action != IL_CALL || step->is_dead || step->is_inlined || step->may_expand ||
        strictness == SHOW_NONE)
        return false;
    if (!step->is_virtual)
        return intmap_get(&m->code_names, step->operand).number || step->may_be_inlined;
    return strictness == SHOW_ALL &&
           (m->has_pointer_call || step->may_be_inlined ||
            (step->operand != RECORD_UNKNOWN &&
             intmap_get(&m->code_names, name_key(m, step->operand)).number));
}

/* False if the call fits none of the steps ahead. */
static bool pass_any_site(struct matcher *m, struct callee callee, struct bits ahead)
{
    bool fits = callee.kind == CALLEE_UNKNOWN;
    bits_copy(m->room, ahead);
    if (callee.kind != CALLEE_UNKNOWN)
        bits_clear(ahead);
    bits_each (step, m->room) {
        if (callee_fits(m->steps, callee, &m->steps->steps.items[step])) {
            steps_add_after(m->steps, step, ahead);
            fits = true;
        }
    }
    return fits;
}

static void seed_block(struct matcher *m, size_t block)
{
    struct bits ahead = m->match->ahead[block];
    enum block_entry entry = m->blocks->items[block].entry;
    bits_clear(ahead);
    if (entry == BLOCK_IS_STRAY || !m->match->follows_order)
        bits_fill(ahead, m->steps->steps.count);
    else if (entry == BLOCK_BEGINS_METHOD)
        steps_add_from(m->steps, 0, ahead);
    else if (entry == BLOCK_BEGINS_FUNCLET)
        vec_each (handler, &m->steps->handlers)
            steps_add_from(m->steps, *handler, ahead);
}

/* False if some call fits nothing that can come there. */
static bool follow_forwards(struct matcher *m)
{
    size_t count = m->blocks->count;
    bool *is_pending = arena_array(m->scratch, bool, 2 * count), *disagrees = is_pending + count;
    for (size_t i = 0; i < count; i++) {
        seed_block(m, i);
        is_pending[i] = m->blocks->items[i].entry != BLOCK_FOLLOWS && m->match->follows_order;
    }
    for (bool needs_sweep = true; needs_sweep;) {
        needs_sweep = false;
        for (size_t i = 0; i < count; i++) {
            if (!is_pending[i])
                continue;
            is_pending[i] = disagrees[i] = false;
            bits_copy(m->set, m->match->ahead[i]);
            for (uint32_t k = m->blocks->items[i].first; k < m->blocks->items[i].end; k++)
                if (callee_is_named(m->match->callees[k]))
                    disagrees[i] |= !pass_any_site(m, m->match->callees[k], m->set);
            graph_each (next, m->blocks->graph.after, i) {
                bool has_grown = bits_join(m->match->ahead[*next], m->set);
                is_pending[*next] |= has_grown;
                needs_sweep |= has_grown && *next <= i;
            }
        }
    }
    return !memchr(disagrees, true, count);
}

void call_match_pass(const struct call_match *match, const struct steps *steps, size_t insn,
                     struct bits ahead)
{
    if (!callee_is_named(match->callees[insn]) || !match->follows_order)
        return;
    if (match->callees[insn].kind != CALLEE_UNKNOWN)
        bits_clear(ahead);
    vec_each (site, &match->sites[insn])
        steps_add_after(steps, *site, ahead);
}

static step_list list_fitting(struct matcher *m, struct callee callee, struct bits set)
{
    step_list list = {m->steps->stack, 0};
    bits_each (step, set)
        if (callee_fits(m->steps, callee, &m->steps->steps.items[step]))
            list.items[list.count++] = (uint32_t)step;
    list.items = arena_copy(m->scratch, list.items, list.count, sizeof *list.items);
    return list;
}

static void list_sites(struct matcher *m)
{
    struct mark_cursor cursor = mark_cursor_new(m->marks);
    for (size_t i = 0; i < m->blocks->count; i++) {
        bits_copy(m->set, m->match->ahead[i]);
        mark_cursor_enter(&cursor, i);
        for (uint32_t k = m->blocks->items[i].first; k < m->blocks->items[i].end; k++) {
            struct callee callee = m->match->callees[k];
            mark_cursor_pass(&cursor, k);
            if (!callee_is_named(callee))
                continue;
            bool is_anywhere = !m->match->follows_order && m->steps->steps.count > SEARCH_LIMIT;
            bool is_bounded = is_anywhere || callee.kind == CALLEE_UNKNOWN;
            m->match->sites[k] =
                list_fitting(m, callee, is_bounded ? mark_cursor_region(&cursor) : m->set);
            if (callee.kind != CALLEE_UNKNOWN)
                call_match_pass(m->match, m->steps, k, m->set);
            else if (m->match->follows_order)
                pass_any_site(m, callee, m->set);
        }
    }
}

/* Keeps the sites from which what the code does next can be reached, unless none can. */
static void keep_leading_on(struct matcher *m, step_list *sites, struct bits behind)
{
    size_t kept = 0;
    vec_each (site, sites)
        if (m->steps->steps.items[*site].action == IL_CALL &&
            bits_has(behind, step_after_call(*site)))
            sites->items[kept++] = *site;
    sites->count = kept ? kept : sites->count;
}

/* The steps from which the end of a block can be reached. Anything may follow a call that does not
 * return, but a failed check says nothing of where the IL goes on. */
static void seed_end(struct matcher *m, size_t index, const struct bits *behind, struct bits out)
{
    const struct method_work *w = m->steps->work;
    const struct code_block *block = &m->blocks->items[index];
    const struct insn *last = &w->code.insns.items[block->end - 1];
    bits_clear(out);
    graph_each (next, m->blocks->graph.after, index)
        bits_join(out, behind[*next]);
    if (graph_neighbours(m->blocks->graph.after, index).count ||
        (block->only_throws && callee_is_check(m->match->callees[block->first])))
        return;
    if (last->flow > FLOW_BRANCH && last->flow != FLOW_TRAP &&
        last->vaddr < w->method->frames.items->end && !w->method->identity->is_runtime_async)
        bits_copy(out, m->before_return);
    else
        bits_fill(out, m->steps->steps.count);
}

static void pass_block_backwards(struct matcher *m, size_t index, const struct bits *behind,
                                 bool drops_sites)
{
    seed_end(m, index, behind, m->set);
    for (uint32_t k = m->blocks->items[index].end; k-- > m->blocks->items[index].first;) {
        struct callee callee = m->match->callees[k];
        if (callee.kind == CALLEE_UNKNOWN)
            bits_fill(m->set, m->steps->steps.count);
        if (!callee_is_named(callee) || callee.kind == CALLEE_UNKNOWN)
            continue;
        if (drops_sites)
            keep_leading_on(m, &m->match->sites[k], m->set);
        bits_clear(m->set);
        vec_each (site, &m->match->sites[k])
            steps_add_before(m->steps, *site, m->set);
    }
}

static void follow_backwards(struct matcher *m)
{
    struct bits *behind = arena_array(m->scratch, struct bits, m->blocks->count);
    for (size_t i = 0; i < m->blocks->count; i++)
        behind[i] = bits_new(m->scratch, m->steps->steps.count);
    m->before_return = bits_new(m->scratch, m->steps->steps.count);
    for (uint32_t i = 0; i < m->steps->nodes.items->end_step; i++)
        if (m->steps->steps.items[i].action == IL_RETURN)
            steps_add_before(m->steps, i, m->before_return);

    for (bool needs_sweep = true; needs_sweep;) {
        needs_sweep = false;
        for (size_t i = m->blocks->count; i-- > 0;) {
            pass_block_backwards(m, i, behind, false);
            if (bits_join(behind[i], m->set))
                graph_each (before, m->blocks->graph.before, i)
                    needs_sweep |= *before >= i;
        }
    }
    for (size_t i = m->blocks->count; i-- > 0;) {
        pass_block_backwards(m, i, behind, true);
        bits_copy(behind[i], m->set);
    }
}

static bool has_choice(const struct matcher *m)
{
    for (size_t i = 0; i < m->steps->work->code.insns.count; i++)
        if (m->match->sites[i].count > 1)
            return true;
    return false;
}

static step_list list_within(struct matcher *m, step_list sites, struct bits set)
{
    step_list list = {arena_array(m->scratch, uint32_t, sites.count), 0};
    vec_each (site, &sites)
        if (bits_has(set, *site))
            list.items[list.count++] = *site;
    return list;
}

/* Where the order and the marks point to different calls, either may be right. */
static step_list add_marked(struct matcher *m, size_t insn, struct bits region)
{
    bits_copy(m->set, region);
    vec_each (site, &m->possible[insn])
        bits_add(m->set, *site);
    return m->possible[insn] = list_fitting(m, m->match->callees[insn], m->set);
}

/* The calls of a method that only throws are merged whatever their statements. */
static void choose_by_marks(struct matcher *m)
{
    struct mark_cursor cursor = mark_cursor_new(m->marks);
    for (size_t i = 0; i < m->blocks->count; i++) {
        const struct code_block *block = &m->blocks->items[i];
        bool is_shared =
            block->only_throws && graph_neighbours(m->blocks->graph.before, i).count > 1;
        mark_cursor_enter(&cursor, i);
        for (uint32_t k = block->first; k < block->end; k++) {
            mark_cursor_pass(&cursor, k);
            m->possible[k] = m->match->sites[k];
            if (!m->possible[k].count || (is_shared && m->match->follows_order))
                continue;
            struct bits region = mark_cursor_region(&cursor);
            step_list marked = list_within(m, m->possible[k], region);
            m->match->sites[k] = marked.count ? marked : add_marked(m, k, region);
        }
    }
}

/* True if the step is a call or a throw in the code whenever it runs. */
static bool needs_code(const struct il_step *step)
{
    return step->action == IL_THROW ||
           (!step->may_be_inlined && !step->may_expand && step->operand != RECORD_UNKNOWN);
}

/* Of a step that needs code and has only this call to go to, and others that need none, the call is
 * that step's. */
static void drop_needless(struct matcher *m, step_list *sites, const uint32_t *call_counts)
{
    bool is_claimed = false;
    vec_each (site, sites)
        is_claimed |= call_counts[*site] == 1 && needs_code(&m->steps->steps.items[*site]);
    size_t kept = 0;
    vec_each (site, sites)
        if (!is_claimed || needs_code(&m->steps->steps.items[*site]))
            sites->items[kept++] = *site;
    sites->count = kept;
}

static void restore_merged(struct matcher *m)
{
    size_t insn_count = m->steps->work->code.insns.count;
    uint32_t *call_counts = arena_array(m->scratch, uint32_t, m->steps->steps.count);
    for (size_t k = 0; k < insn_count; k++)
        vec_each (site, &m->match->sites[k])
            call_counts[*site] += m->match->callees[k].kind != CALLEE_UNKNOWN;
    for (size_t k = 0; k < insn_count; k++) {
        step_list *sites = &m->match->sites[k];
        if (m->match->callees[k].kind == CALLEE_UNKNOWN)
            continue;
        for (size_t i = 0; sites->items != m->possible[k].items && i < m->possible[k].count; i++) {
            uint32_t site = m->possible[k].items[i];
            if (!call_counts[site] && needs_code(&m->steps->steps.items[site]))
                sites->items[sites->count++] = site;
        }
        drop_needless(m, sites, call_counts);
        vec_each (site, sites)
            m->steps->steps.items[*site].has_call = true;
    }
}

void call_match_run(const struct marks *marks, struct call_match *out)
{
    struct steps *steps = marks->steps;
    struct arena *scratch = &steps->work->scratch;
    size_t insn_count = steps->work->code.insns.count, step_count = steps->steps.count;
    *out = (struct call_match){arena_array(scratch, struct callee, insn_count),
                               arena_array(scratch, step_list, insn_count),
                               arena_array(scratch, struct bits, marks->blocks->count)};
    struct matcher m = {marks,
                        marks->blocks,
                        steps,
                        scratch,
                        out,
                        bits_new(scratch, step_count),
                        bits_new(scratch, step_count),
                        arena_array(scratch, step_list, insn_count)};
    for (size_t i = 0; i < marks->blocks->count; i++)
        out->ahead[i] = bits_new(scratch, step_count);

    find_callees(&m);
    enum strictness strictness = steps->nodes.items->recorded->has_uses ? SHOW_ALL : SHOW_NONE;
    do {
        vec_each (step, &steps->steps)
            step->must_show = must_show(&m, step, strictness);
        out->follows_order = strictness++ != SHOW_NONE;
    } while (!follow_forwards(&m));
    list_sites(&m);
    if (out->follows_order && has_choice(&m))
        follow_backwards(&m);
    choose_by_marks(&m);
    restore_merged(&m);
    intmap_deinit(&m.il_names);
    intmap_deinit(&m.code_names);
}
