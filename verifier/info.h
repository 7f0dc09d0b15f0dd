/* info.h: a file's DWARF as plain arrays, which load/ fills through libdwarf and the checks read.
 *
 * It keeps only what some rule needs. Entries are in file order and refer to each other by index;
 * index 0 is an empty entry that stands for "none". Names are borrowed from the image. */
#pragma once

#include <dwarf.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/vec.h"

/* How deep entries may nest, and how long a chain of types or origins is followed. */
enum { NESTING_LIMIT = 256 };

/* A run of items in one of the arrays of `struct debug_info`. */
struct info_run {
    uint32_t first, count;
};

/* Declares `item` as a pointer to each element of `vec` that `run` covers. */
#define run_each(item, vec, run)                                                                   \
    for (__typeof__((vec)->items[0]) *item = (run).count ? (vec)->items + (run).first : NULL;      \
         item && item < (vec)->items + (run).first + (run).count; item++)

struct extent {
    uint64_t start, end; /* start < end */
};

/* One step of a location expression. Every DW_OP_reg<n> is held as DW_OP_regx, and every
 * DW_OP_breg<n> as DW_OP_bregx. */
struct info_operation {
    int64_t operand; /* the first one that is not a register */
    uint32_t reg;
    uint8_t code;
};

struct info_place {
    struct extent extent; /* all addresses, for a plain expression */
    struct info_run operations;
};

struct info_entry {
    const char *name; /* of a managed method, the linkage name if it has one; may be NULL */
    union {
        uint64_t size;           /* a type's, if `has_size` */
        uint64_t offset;         /* a member's or base's, if `has_offset` */
        uint64_t length;         /* a subrange's, if `has_length` */
        uint64_t object_pointer; /* a function's */
        uint64_t vaddr; /* if `has_vaddr`: where a call site returns to, or a lone DW_AT_low_pc */
    };
    uint32_t unit, parent;
    uint32_t end; /* the index after its last descendant */
    uint32_t type;
    /* Its specification or abstract origin, a callee, or a declared managed class's definition. */
    uint32_t origin;
    uint32_t file, line;     /* of its declaration; for an inlined call, of that call */
    struct info_run extents; /* sorted */
    struct info_run places;  /* the location; of a function, the frame base */
    uint16_t tag;
    bool has_size : 1, has_offset : 1, has_length : 1, has_computed_length : 1;
    bool has_location_list : 1, is_declaration : 1, is_artificial : 1, is_bit_field : 1;
    bool is_float : 1, has_vaddr : 1, has_call_file : 1, has_call_line : 1, is_tail_call : 1;
    bool has_bounds : 1;  /* it states its extents, though they may be empty or dead */
    bool lists_calls : 1; /* a function says which calls have a call site entry */
    bool is_dead : 1; /* it, or the function around it, describes code that the linker dropped */
};

struct unit {
    uint32_t root;
    uint32_t line_table; /* index, where 0 is an empty table */
    uint16_t version;
    bool is_managed, is_from_gcc, is_assembly, has_range_list;
};

struct info_line_table {
    uint64_t offset;               /* in .debug_line */
    uint64_t first_file, file_end; /* the valid indexes */
    uint32_t unit_root;            /* of the compile unit that owns it, or 0 */
    struct info_run paths;         /* of its files, if that unit is managed */
    bool is_unreadable;
};

struct info_line_row {
    uint64_t vaddr;
    uint32_t line;
    uint32_t file : 31, is_prologue_end : 1;
};

struct line_sequence {
    struct extent extent;
    struct info_run rows; /* without the one that ends it */
    uint32_t line_table;
};

/* An extent with the entry that claims it. */
struct info_claim {
    struct extent extent;
    uint32_t entry;
};

struct debug_info {
    VEC(struct unit) units;
    VEC(struct info_entry) entries;
    VEC(uint32_t) offsets; /* of each entry; .debug_types counts as following .debug_info */
    VEC(struct extent) extents;
    VEC(struct info_place) places;
    VEC(struct info_operation) operations;
    VEC(struct info_line_table) line_tables;
    VEC(const char *) paths;
    VEC(struct info_line_row) rows;       /* in the order of their sequences */
    VEC(struct line_sequence) sequences;  /* live ones, by address */
    VEC(struct info_claim) address_table; /* .debug_aranges; the entries are unit roots */
    struct arena arena;
};

void info_deinit(struct debug_info *info);

static inline struct info_entry *info_entry(const struct debug_info *info, uint64_t index)
{
    return &info->entries.items[index];
}

static inline uint32_t info_index(const struct debug_info *info, const struct info_entry *entry)
{
    return (uint32_t)(entry - info->entries.items);
}

static inline const struct unit *info_unit(const struct debug_info *info,
                                           const struct info_entry *entry)
{
    return &info->units.items[entry->unit];
}

/* The root of the compile unit that a sequence belongs to, or the empty entry. */
static inline const struct info_entry *info_owner(const struct debug_info *info,
                                                  const struct line_sequence *sequence)
{
    return info_entry(info, info->line_tables.items[sequence->line_table].unit_root);
}

/* The path of a file in a managed unit's table, or NULL. */
static inline const char *info_file_path(const struct debug_info *info, uint32_t line_table,
                                         uint32_t file)
{
    const struct info_line_table *table = &info->line_tables.items[line_table];
    uint64_t index = file - table->first_file;
    return index < table->paths.count ? info->paths.items[table->paths.first + index] : NULL;
}

static inline const char *info_path(const struct debug_info *info,
                                    const struct line_sequence *sequence,
                                    const struct info_line_row *row)
{
    return info_file_path(info, sequence->line_table, row->file);
}

/* The path of the file in which a managed entry is called, if it is an inlined call with a line. */
static inline const char *info_call_path(const struct debug_info *info,
                                         const struct info_entry *entry)
{
    return entry->tag == DW_TAG_inlined_subroutine && entry->has_call_file && entry->line
               ? info_file_path(info, info_unit(info, entry)->line_table, entry->file)
               : NULL;
}

/* Declares `child` as a pointer to each direct child of `holder`. */
#define child_each(child, info, holder)                                                            \
    for (const struct info_entry *child = (holder) + 1; child < info_entry(info, (holder)->end);   \
         child = info_entry(info, child->end))

/* The index of the entry that starts at `offset`, or 0. */
uint32_t info_find(const struct debug_info *info, uint64_t offset);
/* The entry itself or the nearest one above it with this tag; else the empty entry. */
const struct info_entry *info_enclosing(const struct debug_info *info,
                                        const struct info_entry *entry, unsigned tag);
size_t info_count_children(const struct debug_info *info, const struct info_entry *entry,
                           unsigned tag);
/* Whether the entry's extents, taken together, cover `extent`. */
bool info_covers(const struct debug_info *info, const struct info_entry *entry,
                 struct extent extent);
/* True if these sorted extents, taken together, cover `extent`. */
bool extents_cover(const struct extent *own, size_t count, struct extent extent);

/* For arrays whose items begin with an address, and are sorted by it: how many of them begin at or
 * before `vaddr`. */
size_t count_up_to(const void *items, size_t count, size_t item_size, uint64_t vaddr);
#define vec_count_up_to(vec, vaddr)                                                                \
    count_up_to((vec)->items, (vec)->count, sizeof *(vec)->items, vaddr)
/* The qsort comparison that gives that order, for items that begin with an extent. */
int extent_order(const void *a, const void *b);
