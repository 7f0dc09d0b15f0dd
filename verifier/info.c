#include "verifier/info.h"

#include "base/search.h"

void info_deinit(struct debug_info *info)
{
    vec_deinit(&info->units);
    vec_deinit(&info->entries);
    vec_deinit(&info->offsets);
    vec_deinit(&info->extents);
    vec_deinit(&info->places);
    vec_deinit(&info->operations);
    vec_deinit(&info->line_tables);
    vec_deinit(&info->paths);
    arena_deinit(&info->arena);
    vec_deinit(&info->rows);
    vec_deinit(&info->sequences);
    vec_deinit(&info->address_table);
}

uint32_t info_find(const struct debug_info *info, uint64_t offset)
{
    const uint32_t *offsets = info->offsets.items;
    /* Most references lead not far back, so the search widens from the end. */
    size_t count = info->offsets.count, reach = 64;
    while (reach < count && offsets[count - reach] > offset)
        reach *= 8;
    size_t start = reach < count ? count - reach : 0;
    size_t index = start + first_index(i, count - start, offsets[start + i] >= offset);
    return index < count && offsets[index] == offset ? (uint32_t)index : 0;
}

const struct info_entry *info_enclosing(const struct debug_info *info,
                                        const struct info_entry *entry, unsigned tag)
{
    while (entry->tag != tag && entry != info_entry(info, 0))
        entry = info_entry(info, entry->parent);
    return entry;
}

size_t info_count_children(const struct debug_info *info, const struct info_entry *entry,
                           unsigned tag)
{
    size_t count = 0;
    child_each (child, info, entry)
        count += child->tag == tag;
    return count;
}

bool info_covers(const struct debug_info *info, const struct info_entry *entry,
                 struct extent extent)
{
    return entry->extents.count &&
           extents_cover(&info->extents.items[entry->extents.first], entry->extents.count, extent);
}

bool extents_cover(const struct extent *own, size_t count, struct extent extent)
{
    size_t before = count_up_to(own, count, sizeof *own, extent.start);
    uint64_t reached = extent.start;
    for (size_t i = before ? before - 1 : 0; i < count && own[i].start <= reached; i++) {
        reached = own[i].end > reached ? own[i].end : reached;
        if (reached >= extent.end)
            return true;
    }
    return false;
}

size_t count_up_to(const void *items, size_t count, size_t item_size, uint64_t vaddr)
{
    return first_index(i, count, *(const uint64_t *)((const char *)items + i * item_size) > vaddr);
}

int extent_order(const void *a, const void *b)
{
    const struct extent *x = a, *y = b;
    return x->start != y->start ? ORDER(x->start, y->start) : ORDER(x->end, y->end);
}
