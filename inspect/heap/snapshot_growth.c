#include "inspect/heap/print.h"
#include "inspect/heap/snapshot.h"

enum { BEFORE, NOW };

struct change {
    const char *name;
    struct heap_amount amounts[2];
    uint64_t retained[2];
};

struct comparison {
    bool knows_live;
    struct strmap by_name; /* the index of each change, plus 1 */
    VEC(struct change) changes;
    struct change total;
};

static void add_row(struct comparison *c, const struct census_row *row, size_t when)
{
    union map_value *slot = strmap_slot(&c->by_name, row->name, strlen(row->name));
    if (!slot->number) {
        vec_push(&c->changes, (struct change){row->name});
        slot->number = c->changes.count;
    }
    struct change *sums[] = {&c->changes.items[slot->number - 1], &c->total};
    struct heap_amount amount = c->knows_live ? row->live : row->all;
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        sums[i]->amounts[when].count += amount.count;
        sums[i]->amounts[when].size += amount.size;
    }
    sums[0]->retained[when] = c->knows_live ? row->retained : 0;
}

static int64_t growth(const struct change *change)
{
    return (int64_t)(change->amounts[NOW].size - change->amounts[BEFORE].size);
}

static int compare_changes(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    return growth(a) != growth(b) ? ORDER(growth(b), growth(a)) : strcmp(a->name, b->name);
}

static bool differs(const struct change *change)
{
    return growth(change) || change->amounts[NOW].count != change->amounts[BEFORE].count;
}

#define COLUMNS "%11s %15s %15s %11s %15s  %s"

static void print_change(const struct change *change, bool has_retained, struct buffer *out)
{
    struct heap_amount before = change->amounts[BEFORE], now = change->amounts[NOW];
    print_line(out, COLUMNS, figure_change(before.count, now.count).text,
               figure_change(before.size, now.size).text,
               has_retained ? figure_change(change->retained[BEFORE], change->retained[NOW]).text
                            : "-",
               figure(now.count).text, figure(now.size).text, change->name);
}

void snapshot_print_growth(const struct snapshot *before, const struct census *now, size_t top,
                           struct buffer *out)
{
    struct comparison c = {before->knows_live && now->knows_live, .total = {"in all"}};
    vec_each (row, &before->rows)
        add_row(&c, row, BEFORE);
    vec_each (row, &now->rows)
        add_row(&c, row, NOW);
    vec_sort(&c.changes, compare_changes);

    print_line(out, c.knows_live ? "Changes in what is alive, the largest growth first:"
                                 : "Changes, garbage included, the largest growth first:");
    print_line(out, COLUMNS, "Objects", "Bytes", "Retained", "Objects now", "Bytes now", "Type");
    size_t count = 0;
    vec_each (change, &c.changes)
        if (differs(change) && count++ < top)
            print_change(change, c.knows_live, out);
    print_change(&c.total, false, out);
    print_rest(out, count, top, "types that changed");
    vec_deinit(&c.changes);
    strmap_deinit(&c.by_name);
}
