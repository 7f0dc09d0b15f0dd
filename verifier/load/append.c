/* append.c: joins two parts that were loaded apart, whose indexes each counted from their own
 * start. */
#include "verifier/load/loader.h"

enum { PIECE_COUNT = 32 * 1024 };

/* What is added to the later part's indexes. */
struct shifts {
    uint32_t unit, entry, extent, place, operation, line_table, path, row;
};

/* Index 0 is "none" in both parts. */
static uint32_t shifted(uint64_t index, uint32_t shift)
{
    return index ? (uint32_t)index + shift : 0;
}

/* Copies the items from `first` on, and releases them all: from the end and a piece at a time, so
 * that few are in memory twice. */
#define move_items(to, from, first)                                                                \
    do {                                                                                           \
        size_t moved = (from)->count - (first), size = sizeof *(to)->items;                        \
        vec_reserve(to, (to)->count + moved);                                                      \
        for (size_t left = moved, piece; left;) {                                                  \
            piece = left < PIECE_COUNT ? left : PIECE_COUNT;                                       \
            left -= piece;                                                                         \
            memcpy((to)->items + (to)->count + left, (from)->items + (first) + left,               \
                   piece * size);                                                                  \
            (from)->items = memory_resize((from)->items, (first) + left, size);                    \
        }                                                                                          \
        (to)->count += moved;                                                                      \
        vec_deinit(from);                                                                          \
    } while (0)

static void append_entries(struct debug_info *info, struct debug_info *later, struct shifts by)
{
    vec_each (unit, &later->units) {
        unit->root += by.entry;
        unit->line_table = shifted(unit->line_table, by.line_table);
    }
    vec_each (entry, &later->entries) {
        entry->unit += by.unit;
        entry->end += by.entry;
        entry->parent = shifted(entry->parent, by.entry);
        entry->type = shifted(entry->type, by.entry);
        entry->origin = shifted(entry->origin, by.entry);
        if (entry->tag == DW_TAG_subprogram)
            entry->object_pointer = shifted(entry->object_pointer, by.entry);
        entry->extents.first += by.extent;
        entry->places.first += by.place;
    }
    vec_each (place, &later->places)
        place->operations.first += by.operation;
    move_items(&info->units, &later->units, 0);
    move_items(&info->entries, &later->entries, 1);
    move_items(&info->offsets, &later->offsets, 1);
    move_items(&info->extents, &later->extents, 0);
    move_items(&info->places, &later->places, 0);
    move_items(&info->operations, &later->operations, 0);
}

static void append_lines(struct loader *l, struct debug_info *later, struct shifts by)
{
    struct debug_info *info = l->info;
    bool *is_owned = memory_zeroed(later->line_tables.count, sizeof *is_owned);
    for (size_t i = 1; i < later->line_tables.count; i++) {
        struct info_line_table table = later->line_tables.items[i];
        table.unit_root = shifted(table.unit_root, by.entry);
        table.paths.first += by.path;
        vec_push(&info->line_tables, table);
        is_owned[i] = table.unit_root && claim_line_table(l, (uint32_t)i + by.line_table);
    }
    vec_each (sequence, &later->sequences) {
        if (!is_owned[sequence->line_table])
            continue;
        sequence->line_table += by.line_table;
        sequence->rows.first += by.row;
        vec_push(&info->sequences, *sequence);
    }
    free(is_owned);
    move_items(&info->paths, &later->paths, 0);
    move_items(&info->rows, &later->rows, 0);
    arena_adopt(&info->arena, &later->arena);
}

void loader_append(struct loader *l, struct loader *later)
{
    const struct debug_info *info = l->info;
    struct shifts by = {
        .unit = (uint32_t)info->units.count,
        .entry = (uint32_t)info->entries.count - 1,
        .extent = (uint32_t)info->extents.count,
        .place = (uint32_t)info->places.count,
        .operation = (uint32_t)info->operations.count,
        .line_table = (uint32_t)info->line_tables.count - 1,
        .path = (uint32_t)info->paths.count,
        .row = (uint32_t)info->rows.count,
    };
    append_entries(l->info, later->info, by);
    append_lines(l, later->info, by);
    vec_each (reference, &later->pending_references)
        reference->from += by.entry;
    move_items(&l->pending_references, &later->pending_references, 0);
}
