#include "dwarfgen/passes/assignments.h"

#include "base/search.h"

static int by_subject(const void *a, const void *b)
{
    const struct il_use *first = a, *second = b;
    int order = ORDER(first->action, second->action);
    order = order ? order : ORDER(first->index, second->index);
    return order ? order : ORDER(first->il_offset, second->il_offset);
}

static int by_number(const void *a, const void *b)
{
    return ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Reads the IL the first time that it is needed. */
static bool has_uses(struct method_work *w)
{
    if (!w->has_scanned_il && w->source && w->source->point_count) {
        struct cursor code = cursor_at(w->source->il, 0);
        for (struct il_use use; il_next_use(&code, &use);)
            if (use.action < IL_RETURN)
                vec_push(&w->il_uses, use);
        vec_sort(&w->il_uses, by_subject);
        w->has_il = !code.failed && w->source->il.size;
    }
    w->has_scanned_il = true;
    return w->has_il;
}

static size_t first_use(const struct method_work *w, struct il_use key)
{
    return first_index(i, w->il_uses.count, by_subject(&w->il_uses.items[i], &key) >= 0);
}

/* Hidden IL counts towards the line before it, as its machine code does. */
static uint32_t line_at(const struct method_source *source, uint32_t il_offset)
{
    size_t next = first_index(i, source->point_count, source->points[i].il_offset > il_offset);
    return source->points[next ? next - 1 : 0].line;
}

/* Adds the lines of one kind of use within a stretch of IL, and returns how many there are. */
static size_t add_lines(struct method_work *w, struct il_use from, uint32_t il_end,
                        struct line_set *set)
{
    size_t first = first_use(w, from),
           count = first_use(w, (struct il_use){from.action, from.index, il_end}) - first;
    if (!set || !count)
        return count;
    uint32_t *lines = arena_array(&w->scratch, uint32_t, set->count + count);
    for (size_t i = 0; i < set->count + count; i++)
        lines[i] = i < count ? line_at(w->source, w->il_uses.items[first + i].il_offset)
                             : set->items[i - count];
    *set = (struct line_set){lines, set->count + count};
    vec_sort(set, by_number);
    return count;
}

struct assignments assignments_of(struct method_work *w, const struct variable *variable,
                                  size_t position)
{
    const struct source_local *local = variable->source;
    struct assignments found = {0};
    if (!(variable->is_parameter ||
          (local && !local->is_hoisted && local->il_start <= local->il_end)) ||
        !has_uses(w))
        return found;

    struct il_use store = {IL_STORE_ARGUMENT, (uint32_t)position, 0};
    if (local)
        store = (struct il_use){IL_STORE_LOCAL, local->slot, local->il_start};
    struct il_use address = {local ? IL_ADDRESS_LOCAL : IL_ADDRESS_ARGUMENT, store.index,
                             store.il_offset};
    uint32_t il_end = local ? local->il_end : UINT32_MAX;
    found.is_known = true;
    found.store_count = add_lines(w, store, il_end, &found.lines);
    found.is_addressed =
        add_lines(w, address, il_end, type_is_struct(variable->type) ? &found.lines : NULL) > 0;
    return found;
}

void line_set_sort(struct line_set *set)
{
    vec_sort(set, by_number);
}

bool line_set_has(struct line_set set, uint32_t line)
{
    return set.count && bsearch(&line, set.items, set.count, sizeof line, by_number);
}
