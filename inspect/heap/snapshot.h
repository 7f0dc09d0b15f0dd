/* snapshot.h: a heap's figures by type in a JSON file, and what has grown since.
 *
 * docs/leaks.md has the format. Safe to release while zeroed. */
#pragma once

#include "inspect/heap/census.h"

enum { SNAPSHOT_SIZE_LIMIT = 256 << 20 };

struct snapshot {
    VEC(struct census_row) rows;
    bool knows_live, is_complete;
    const char *program;
    struct arena arena;
};

bool snapshot_save(const struct census *census, const char *program, bool is_complete,
                   const char *path, struct error *err);
bool snapshot_load(struct snapshot *snapshot, const char *path, struct error *err);
void snapshot_deinit(struct snapshot *snapshot);

/* Compares what is alive if both know that, and otherwise all objects. */
void snapshot_print_growth(const struct snapshot *before, const struct census *now, size_t top,
                           struct buffer *out);
