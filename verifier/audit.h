/* audit.h: the program under verification, and how a check objects to it. */
#pragma once

#include <inttypes.h>

#include "base/map.h"
#include "image/frames.h"
#include "sourcelink/sources.h"
#include "verifier/findings.h"
#include "verifier/info.h"
#include "verifier/method_tables.h"

/* A symbol, in an array that is sorted by address. */
struct audit_symbol {
    struct extent extent; /* may be empty */
    const struct symbol *symbol;
    bool is_own; /* it seems to be the user's code */
};

struct audit {
    const struct image *image;
    struct findings *findings;
    struct debug_info info;
    struct frames frames;   /* from .eh_frame */
    struct sources sources; /* empty without sound Source Link */

    struct method_tables method_tables;

    /* Indexes, by address. */
    struct intmap static_blocks;      /* see checks/statics.c */
    VEC(struct info_claim) functions; /* one for each extent of each live function */
    VEC(struct audit_symbol) code_symbols;

    /* gold writes an offset into the dropped code where other linkers write 0 or 1. */
    uint64_t tombstone_limit;

    struct buffer scratch;
};

/* Builds the index of symbols, and then, once the DWARF is loaded, that of functions. */
void audit_index_symbols(struct audit *audit);
void audit_index_functions(struct audit *audit);
void audit_deinit(struct audit *audit);

/* A copy for another thread, which shares all but the findings. Joining adds those to the
 * original's, so the report depends on the order of the joins, and not on that of the threads. */
struct audit audit_fork(const struct audit *audit);
void audit_join(struct audit *audit, struct audit *fork);

/* Each records a finding: about an entry, about the code at an address, or about something that
 * only has a name. `vaddr` may be 0. */
void flag_entry(struct audit *audit, enum rule_id rule, const struct info_entry *entry,
                uint64_t vaddr, const char *format, ...) __attribute__((format(printf, 5, 6)));
void flag_code(struct audit *audit, enum rule_id rule, uint64_t vaddr, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
void flag_named(struct audit *audit, enum rule_id rule, const char *subject, uint64_t vaddr,
                const char *format, ...) __attribute__((format(printf, 5, 6)));

/* Formats an extent in a finding. */
#define EXTENT_FORMAT "%#" PRIx64 "..%#" PRIx64
#define EXTENT_OF(holder) (holder).start, (holder).end

static inline bool audit_is_managed(const struct audit *audit, const struct info_entry *entry)
{
    return entry->tag && info_unit(&audit->info, entry)->is_managed;
}

/* Each gives what holds `vaddr`, or NULL. */
const struct info_claim *audit_function_at(const struct audit *audit, uint64_t vaddr);
const struct line_sequence *audit_sequence_at(const struct audit *audit, uint64_t vaddr);
const struct info_line_row *audit_row_at(const struct audit *audit, uint64_t vaddr);
/* The last code symbol that starts at or before `vaddr`, or NULL. */
const struct audit_symbol *audit_symbol_before(const struct audit *audit, uint64_t vaddr);
/* The rows that start inside `extent`, in however many sequences. */
struct info_run audit_rows_in(const struct audit *audit, struct extent extent);

/* Whether `start` is a value that the linker writes for an address in code that it dropped. */
bool audit_is_tombstone(const struct audit *audit, uint64_t start);
/* Whether an extent that starts at a tombstone falls under the rule about dead code. */
bool audit_minds_dead_code(const struct audit *audit, struct extent extent);
