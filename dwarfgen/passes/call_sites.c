#include "dwarfgen/passes/call_sites.h"

#include "dwarfgen/passes/assignments.h"
#include "dwarfgen/passes/callee.h"
#include "dwarfgen/passes/il_flow.h"
#include "dwarfgen/passes/row_flow.h"
#include "dwarfgen/rows.h"

/* Each sweep takes what is known along one more backward jump. */
enum { SWEEP_LIMIT = 6 };

/* How often one method is called. If the counts agree, none of its calls was inlined, and none
 * comes from inlined code. */
struct tally {
    uint32_t in_code, in_il;
    uint64_t *sites;
};

/* The sets that jumps bring to an instruction: what all of them have, and what any has. */
struct arrivals {
    uint64_t *all, *any;
    unsigned count, certain_count;
};

struct judge {
    struct method_work *work;
    struct il_flow il;
    struct intmap tallies;       /* by `method` */
    struct callee *site_callees; /* for each site */
    uint64_t *possible, *likely; /* sets to work in */
    uint64_t *next;              /* the sites that can come next, at the current instruction */
    register_set not_null;       /* there */
    bool is_fresh;               /* nothing that can fault or call has come since the last row */

    /* For each instruction. */
    struct callee *callees;
    const struct line_row **rows; /* the compiler's row for a statement that starts there */
    struct flow_line *lines;
    struct arrivals **arrivals;
    bool *is_shared; /* it begins an epilogue or a throw, which many statements may jump to */
    struct site_line *verdicts;
};

static uint64_t *new_set(struct judge *j)
{
    return arena_array(&j->work->scratch, uint64_t, j->il.words);
}

static void clear_set(const struct judge *j, uint64_t *set)
{
    memset(set, 0, j->il.words * sizeof *set);
}

static bool is_empty(const struct judge *j, const uint64_t *set)
{
    return site_set_next(&j->il, set, 0) == j->il.sites.count;
}

static struct tally *tally_of(const struct judge *j, uint64_t method)
{
    return method ? intmap_get(&j->tallies, method).pointer : NULL;
}

static bool is_accounted_for(const struct tally *tally)
{
    return tally && tally->in_code == tally->in_il;
}

static void count_calls(struct judge *j)
{
    struct method_work *w = j->work;
    for (size_t i = 0; i < j->il.sites.count; i++) {
        const struct il_site *site = &j->il.sites.items[i];
        if (site->call)
            j->site_callees[i] = callee_named(site->call->callee, site->call->owner);
        else if (site->node->use.action == IL_THROW)
            j->site_callees[i].method = CALLEE_THROW;
        else
            continue;
        union map_value *slot = intmap_slot(&j->tallies, j->site_callees[i].method);
        if (!slot->pointer)
            slot->pointer = arena_copy(&w->scratch, &(struct tally){.sites = new_set(j)}, 1,
                                       sizeof(struct tally));
        struct tally *tally = slot->pointer;
        tally->in_il++;
        site_set_add(tally->sites, i);
    }
    for (size_t i = 0; i < w->code.insns.count; i++) {
        if (!insn_calls_out(w, &w->code.insns.items[i]))
            continue;
        j->callees[i] = callee_of(w, &w->code.insns.items[i]);
        struct tally *tally = tally_of(j, j->callees[i].method);
        if (tally)
            tally->in_code++;
    }
    for (size_t i = 0; i < j->il.sites.count; i++)
        j->il.sites.items[i].node->shows_in_code =
            is_accounted_for(tally_of(j, j->site_callees[i].method));
}

/* A statement is sure to show in the code if its line has a row for each of its statements. */
static void find_rows(struct judge *j)
{
    struct method_work *w = j->work;
    vec_each (row, &w->method->rows) {
        size_t i = code_index(&w->code, row->vaddr);
        j->is_shared[i] = row_epilogue_exit(w, row) != NULL;
        if (row_starts_statement(w, row))
            j->rows[i] = row;
    }
    struct line_set lines = statement_lines(w);
    struct il_node **points = j->il.points.items;
    for (size_t first = 0, end = 0; first < j->il.points.count; first = end) {
        while (end < j->il.points.count && points[end]->line == points[first]->line)
            end++;
        size_t row_count = line_set_count(lines, points[first]->line);
        for (size_t i = first; i < end; i++)
            points[i]->shows_in_code = row_count >= end - first;
    }
}

/* The JIT merges the calls of a helper that only throws, and may leave one statement's row there.
 */
static void find_throw_blocks(struct judge *j)
{
    const struct code *code = &j->work->code;
    bool leads_to_throw = false;
    for (size_t i = code->insns.count; i-- > 0;) {
        const struct insn *insn = &code->insns.items[i];
        if (insn->flow != FLOW_NEXT)
            leads_to_throw = insn->flow == FLOW_CALL &&
                             (i + 1 == code->insns.count || insn[1].flow == FLOW_TRAP);
        j->is_shared[i] |= leads_to_throw;
    }
}

/* The one line of these sites, if they have one. A cleanup follows whichever statement left its
 * block, so the line before it in the IL counts only if the code agrees. */
static struct site_line common_line(const struct judge *j, const uint64_t *set, uint32_t row_line)
{
    struct site_line found = {0};
    site_set_each (site, &j->il, set) {
        const struct il_node *node = j->il.sites.items[site].node;
        uint32_t line = node->is_cleanup && node->line != row_line ? 0 : node->line;
        found.line = !found.is_judged || line == found.line ? line : 0;
        found.is_judged = true;
        found.may_keep_row |= line == row_line;
    }
    return found;
}

static bool can_make(const struct judge *j, size_t site, const struct callee *callee)
{
    const struct il_node *node = j->il.sites.items[site].node;
    if (node->use.action == IL_RETURN || node->use.action == IL_ACCESS)
        return false;
    if (callee->is_builder && j->site_callees[site].type == callee->type)
        return true; /* its AwaitUnsafeOnCompleted is inlined, and calls another of that name */
    if (node->shows_in_code) /* a `new` allocates, and a generic call may look its method up */
        return callee->is_helper && !callee->is_check && node->use.action == IL_CALL;
    return callee->is_helper || node->use.action == IL_CALL ||
           (callee->method && j->site_callees[site].method == callee->method);
}

/* For a call that the IL does not account for. A likeness of names is too weak to change a line,
 * but confirms the one that the call has. */
static struct site_line judge_by_place(struct judge *j, const struct callee *callee,
                                       uint32_t row_line)
{
    enum likeness best = LIKE_IN_KIND;
    clear_set(j, j->likely);
    site_set_each (site, &j->il, j->next) {
        if (!can_make(j, site, callee))
            continue;
        site_set_add(j->possible, site);
        enum likeness match = callee_likeness(callee, &j->site_callees[site]);
        if (match > best)
            clear_set(j, j->likely);
        if (match >= best) {
            site_set_add(j->likely, site);
            best = match;
        }
    }
    struct site_line verdict = common_line(j, j->possible, row_line);
    uint32_t likely_line = common_line(j, j->likely, row_line).line;
    if (likely_line && (likely_line == row_line || callee->is_builder))
        verdict.line = likely_line;
    return verdict;
}

static struct site_line judge_by_name(struct judge *j, const struct tally *tally, uint32_t row_line)
{
    for (size_t i = 0; i < j->il.words; i++)
        j->possible[i] = j->next[i] & tally->sites[i];
    if (is_empty(j, j->possible)) /* the JIT moved it into a later statement */
        memcpy(j->possible, tally->sites, j->il.words * sizeof *j->possible);
    struct site_line verdict = common_line(j, j->possible, row_line);
    verdict.is_direct = !j->il.sites.items[site_set_next(&j->il, j->possible, 0)].node->is_cleanup;
    return verdict;
}

/* After a call, only what follows one of its possible sites can come; or more of an inlined one. */
static void pass_call(struct judge *j, uint32_t line)
{
    clear_set(j, j->next);
    site_set_each (site, &j->il, j->possible) {
        const struct il_node *node = j->il.sites.items[site].node;
        if (line && node->line != line)
            continue;
        il_flow_after(&j->il, node, j->next);
        if (!node->shows_in_code)
            site_set_add(j->next, site);
    }
}

static struct site_line judge_call(struct judge *j, size_t index)
{
    const struct callee *callee = &j->callees[index];
    const struct tally *tally = tally_of(j, callee->method);
    uint32_t row_line = j->lines[index].line;
    clear_set(j, j->possible);
    struct site_line verdict = is_accounted_for(tally) ? judge_by_name(j, tally, row_line)
                                                       : judge_by_place(j, callee, row_line);
    if (j->rows[index] && !j->is_shared[index]) /* the statement begins with this call */
        verdict.line = row_line;
    if (verdict.is_judged &&
        (is_accounted_for(tally) || !(callee->is_helper || callee->is_builder)))
        pass_call(j, verdict.line);
    return verdict;
}

static struct site_line judge_return(struct judge *j, size_t index)
{
    clear_set(j, j->possible);
    site_set_each (site, &j->il, j->next)
        if (j->il.sites.items[site].node->use.action == IL_RETURN)
            site_set_add(j->possible, site);
    return common_line(j, j->possible, j->lines[index].line);
}

/* An instruction that faults is the newest frame of an exception. The first one after a row is
 * taken to be of that statement, if it can be. */
static struct site_line judge_fault(struct judge *j, size_t index, enum il_action kind)
{
    clear_set(j, j->possible);
    site_set_each (site, &j->il, j->next) {
        const struct il_node *node = j->il.sites.items[site].node;
        enum il_action action = node->use.action;
        bool is_inlined = action == IL_CALL && !node->shows_in_code;
        if (action == kind || is_inlined ||
            (kind == IL_ACCESS && (action == IL_CALL || action == IL_HELPER)))
            site_set_add(j->possible, site);
    }
    struct site_line verdict = common_line(j, j->possible, j->lines[index].line);
    if (j->rows[index] || (j->is_fresh && verdict.may_keep_row && kind == IL_ACCESS))
        verdict.line = j->lines[index].line;
    j->is_fresh = false;
    return verdict;
}

/* Keeps track of the registers that are known not to be null, within a block. */
static bool may_hit_null(struct judge *j, const struct insn *insn)
{
    enum { NULL_AREA_SIZE = 4096 };
    enum arch arch = j->work->arch;
    register_set frame =
        register_bit(stack_pointer_of(arch)) | register_bit(frame_pointer_of(arch));
    register_set base =
        insn->memory.access & (ACCESS_READ | ACCESS_WRITE) ? register_bit(insn->memory.base) : 0;
    bool may_hit = (base & ~(frame | j->not_null)) && !insn->memory.is_indexed &&
                   (uint32_t)insn->memory.displacement < NULL_AREA_SIZE;
    bool gives_address =
        insn->operation == OP_SET_ADDRESS ||
        (insn->operation == OP_ADD && (register_bit(insn->source) & (frame | j->not_null | base)));
    j->not_null =
        ((j->not_null | base) & ~insn->writes) | (gives_address ? register_bit(insn->dest) : 0);
    return may_hit;
}

static struct site_line judge_insn(struct judge *j, size_t index)
{
    const struct insn *insn = &j->work->code.insns.items[index];
    bool may_hit = may_hit_null(j, insn);
    if (insn_calls_out(j->work, insn)) {
        j->is_fresh = false;
        if (insn->allocates)
            j->not_null |= convention_of(j->work->arch).first_results;
        return judge_call(j, index);
    }
    if (insn->flow == FLOW_RETURN)
        return judge_return(j, index);
    if (insn->flow == FLOW_NEXT && (insn->divides || may_hit))
        return judge_fault(j, index, insn->divides ? IL_DIVIDE : IL_ACCESS);
    return (struct site_line){0};
}

/* The end of a switch's table is not known, so an edge from it may not exist. */
static void arrive(struct judge *j, size_t index, bool is_certain)
{
    struct arrivals *to = j->arrivals[index];
    if (!to) {
        to = j->arrivals[index] = arena_new(&j->work->scratch, struct arrivals);
        *to = (struct arrivals){new_set(j), new_set(j)};
    }
    for (size_t i = 0; i < j->il.words; i++) {
        to->any[i] = to->count ? to->any[i] | j->next[i] : j->next[i];
        if (is_certain)
            to->all[i] = to->certain_count ? to->all[i] & j->next[i] : j->next[i];
    }
    to->count++;
    to->certain_count += is_certain;
}

/* Code where ways meet belongs to a statement that all of them lead to, unless the JIT made one
 * block of several. Returns how many ways there are. */
static unsigned join(struct judge *j, size_t index, bool falls_in)
{
    struct arrivals *in = j->arrivals[index];
    if (!in || !in->count)
        return falls_in;
    if (falls_in)
        arrive(j, index, true);
    bool is_shared = j->is_shared[index] || !in->certain_count || is_empty(j, in->all);
    memcpy(j->next, is_shared ? in->any : in->all, j->il.words * sizeof *j->next);
    unsigned count = in->count;
    in->count = in->certain_count = 0;
    return count;
}

static uint32_t first_line_in(const struct judge *j, const struct frame *frame)
{
    const struct code *code = &j->work->code;
    for (size_t i = code_index(code, frame->start), end = code_index(code, frame->end); i < end;
         i++)
        if (j->rows[i])
            return j->rows[i]->line;
    return 0;
}

/* Works out `next` for the start of an instruction. False if no way to it is known yet. */
static bool enter_insn(struct judge *j, size_t index, bool falls_in, const struct frame *begun)
{
    const struct line_row *row = j->rows[index];
    unsigned ways = join(j, index, falls_in && !begun);
    if (ways > 1 || !falls_in)
        j->not_null = 0;
    j->is_fresh = row || begun || (j->is_fresh && falls_in);
    if (!ways)
        clear_set(j, j->next);
    if (row)
        memcpy(j->possible, j->next, j->il.words * sizeof *j->next);
    if (row && !(ways > 1 && j->is_shared[index]))
        clear_set(j, j->next);
    if (begun == j->work->method->frames.items)
        il_flow_from_entry(&j->il, j->next);
    else if (begun)
        il_flow_from_handler(&j->il, first_line_in(j, begun), j->next);
    if (row)
        il_flow_from_line(&j->il, row->line, j->possible, j->next);
    return ways || row || begun;
}

/* Of the edges that funclets have, only those count by which a catch block resumes. */
static bool is_followed(const struct method_work *w, const struct edge *edge)
{
    struct frames frames = {(struct frame *)w->method->frames.items, w->method->frames.count, 0};
    uint64_t target = w->code.insns.items[edge->to].vaddr;
    const struct frame *frame = edge->is_exceptional ? frames_find(&frames, target) : NULL;
    return !frame || frame->start != target;
}

/* Returns how many jumps led back to where the sweep had been, and had something to tell there. */
static size_t sweep(struct judge *j)
{
    const struct method_work *w = j->work;
    const struct edge *edge = w->code.edges.items, *last_edge = edge + w->code.edges.count;
    const struct frame *frame = w->method->frames.items,
                       *last_frame = frame + w->method->frames.count;
    size_t backward = 0;
    bool falls_in = false;
    for (size_t i = 0; i < w->code.insns.count; i++) {
        const struct insn *insn = &w->code.insns.items[i];
        const struct frame *begun =
            frame < last_frame && frame->start <= insn->vaddr ? frame++ : NULL;
        bool is_reached = enter_insn(j, i, falls_in, begun);
        if (is_reached)
            j->verdicts[i] = judge_insn(j, i);
        for (; edge < last_edge && edge->from == i; edge++) {
            if (!is_reached || !is_followed(w, edge))
                continue;
            arrive(j, edge->to, insn->flow != FLOW_JUMP_INDIRECT);
            backward += edge->to <= i && (!j->rows[edge->to] || j->is_shared[edge->to]);
        }
        falls_in = is_reached && insn_falls_through(insn);
    }
    return backward;
}

struct site_line *call_sites_judge(struct method_work *w)
{
    struct judge j = {w};
    size_t count = w->code.insns.count;
    if (!count || !w->method->rows.count || !il_flow_read(w, &j.il))
        return NULL;
    j.site_callees = arena_array(&w->scratch, struct callee, j.il.sites.count);
    j.possible = new_set(&j);
    j.likely = new_set(&j);
    j.next = new_set(&j);
    j.callees = arena_array(&w->scratch, struct callee, count);
    j.rows = arena_array(&w->scratch, const struct line_row *, count + 1);
    j.arrivals = arena_array(&w->scratch, struct arrivals *, count);
    j.is_shared = arena_array(&w->scratch, bool, count + 1);
    j.verdicts = arena_array(&w->scratch, struct site_line, count);
    j.lines = row_flow_trace(w);

    count_calls(&j);
    find_rows(&j);
    find_throw_blocks(&j);
    il_flow_solve(w, &j.il);
    size_t before = 0, backward = sweep(&j);
    for (unsigned round = 1; backward > before && round < SWEEP_LIMIT; round++) {
        before = backward;
        backward = sweep(&j);
    }
    intmap_deinit(&j.tallies);
    return j.verdicts;
}
