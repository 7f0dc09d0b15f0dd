/* links.h: what follows from two frames of a log standing next to each other.
 *
 * A frame may fit several instances of a generic method, so each has a list of sites. Only what
 * holds for all of them is answered. */
#pragma once

#include "base/vec.h"
#include "stacks/tail_calls.h"

/* Addresses within instructions, as in walk.h. */
struct site_list {
    uint64_t *items;
    size_t count;
};

typedef VEC(uint64_t) site_vec;

/* Finds the methods that left by a jump between two frames, as tail_calls_find does. */
void links_find_tail_calls(const struct name_table *table, struct site_list callee,
                           struct site_list caller, struct tail_calls *out);

/* What a frame led to: a throw, or else the frame above it. */
struct link_target {
    bool is_throw;
    struct site_list callee;
    bool may_be_handler; /* that is running, with the frames that threw beneath it */
};

/* For a frame without an offset: appends the site of each call that it can have made, in the method
 * that begins at `start`. False if the frame need not be at one of those. */
bool links_find_calls(const struct name_table *table, uint64_t start,
                      const struct link_target *target, site_vec *out);
