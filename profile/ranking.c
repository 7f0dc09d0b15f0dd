#include "profile/ranking.h"

#include "profile/rowsets.h"

struct line_key {
    uint32_t function, file, line;
};

struct line_sum {
    struct line_key key;
    const struct profile_location *location;
    double self, total;
};

struct group {
    uint32_t key;
    uint32_t last_total; /* so that recursion counts once */
    double best;         /* of its lines */
    struct ranked ranked;
};

struct ranker {
    const struct profile *profile;
    enum rank_by by;
    struct rowset groups, lines, paths;
};

static struct line_key line_key_of(const struct profile_location *location)
{
    return (struct line_key){location->function, location->file, location->line};
}

static struct group *group_of(struct ranker *r, uint32_t key)
{
    return rowset_need_row(&r->groups, &key, sizeof key, sizeof(struct group));
}

static void add_frame(struct ranker *r, const struct profile_location *location, uint32_t total_row,
                      bool is_newest)
{
    const struct total *total = rowset_row(&r->profile->totals, total_row);
    struct group *group = group_of(r, location->function);
    if (group->last_total == total_row)
        return;
    group->last_total = total_row;
    struct line_key key = line_key_of(location);
    struct line_sum *line = rowset_need_row(&r->lines, &key, sizeof key, sizeof *line);
    line->location = location;
    line->total += total->amount.value;
    amount_add(&group->ranked.total, &total->amount);
    if (is_newest) {
        line->self += total->amount.value;
        amount_add(&group->ranked.self, &total->amount);
    }
}

static void add_stack(struct ranker *r, const struct total *total, const uint32_t *frames,
                      size_t count)
{
    struct {
        struct line_key line;
        uint32_t newer;
    } step = {0};
    for (size_t i = 0; i < count; i++) {
        step.line = line_key_of(profile_location(r->profile, frames[i]));
        step.newer = rowset_need(&r->paths, &step, sizeof step, sizeof step);
    }
    struct ranked *ranked = &group_of(r, step.newer)->ranked;
    ranked->stack = total->key.stack;
    amount_add(&ranked->self, &total->amount);
    amount_add(&ranked->total, &total->amount);
}

static void add_total(struct ranker *r, uint32_t row)
{
    const struct total *total = rowset_row(&r->profile->totals, row);
    uint32_t frames[STACK_DEPTH_LIMIT];
    size_t count = profile_frames(r->profile, total->key.stack, frames);
    if (r->by == RANK_BY_STACK) {
        add_stack(r, total, frames, count);
        return;
    }
    for (size_t i = 0; i < count && (i == 0 || r->by != RANK_BY_TYPE); i++)
        add_frame(r, profile_location(r->profile, frames[i]), row, i == 0);
}

static void choose_lines(struct ranker *r)
{
    rowset_each (const struct line_sum, line, &r->lines) {
        struct group *group = group_of(r, line->key.function);
        double value = r->by == RANK_BY_SELF ? line->self : line->total;
        if (!group->ranked.location || (line->key.line && value > group->best)) {
            group->ranked.location = line->location;
            group->best = line->key.line ? value : 0;
        }
    }
}

static int compare_ranked(const void *left, const void *right, void *context)
{
    const struct ranked *a = left, *b = right;
    int by_self = ORDER(b->self.value, a->self.value);
    int by_total = ORDER(b->total.value, a->total.value);
    if (by_self || by_total)
        return (*(enum rank_by *)context == RANK_BY_TOTAL && by_total) || !by_self ? by_total
                                                                                   : by_self;
    return a->location ? ORDER(a->location, b->location) : ORDER(a->stack, b->stack);
}

void ranking_init(struct ranking *ranking, const struct profile *profile, enum view view,
                  enum rank_by by, size_t limit)
{
    struct ranker r = {profile, by};
    *ranking = (struct ranking){0};
    rowset_each (const struct total, total, &profile->totals) {
        if (view_includes(view, total)) {
            amount_add(&ranking->all, &total->amount);
            add_total(&r, total_row);
        }
    }
    choose_lines(&r);
    rowset_each (const struct group, group, &r.groups)
        if ((by == RANK_BY_SELF ? group->ranked.self : group->ranked.total).samples)
            vec_push(&ranking->rows, group->ranked);
    ranking->count = ranking->rows.count;
    if (ranking->count)
        qsort_r(ranking->rows.items, ranking->count, sizeof(struct ranked), compare_ranked, &by);
    ranking->rows.count = ranking->count < limit ? ranking->count : limit;
    rowset_deinit(&r.groups);
    rowset_deinit(&r.lines);
    rowset_deinit(&r.paths);
}

void ranking_deinit(struct ranking *ranking)
{
    vec_deinit(&ranking->rows);
}
