/* continuations.h: the objects in which .NET 11's runtime async keeps its suspended methods.
 *
 * A continuation holds one method's saved values, the place of its await, and the continuation of
 * its caller. One task, a RuntimeAsyncTask, stands for such a list. The list may start with
 * continuations that the runtime made for itself, which have no place, but hold what is awaited. */
#pragma once

#include "inspect/stack.h"

/* Offsets are zero where the program has no runtime async, or the symbols lack them. */
struct continuations {
    struct target *target;
    uint64_t caller_offset, info_offset, site_offset;
};

/* Looks the offsets up. For a program that is known to have continuations. */
void continuations_init(struct continuations *continuations, struct target *target);

/* The address in a method's code that stands for the await which this ResumeInfo describes, or
 * zero. It is not a return address: its own line is that of the await. */
uint64_t continuations_site(const struct continuations *continuations, uint64_t resume_info);

/* Appends the frames of the methods that wait in `first` and in its callers, innermost first. The
 * runtime's own helpers are left out. */
void continuations_add_frames(const struct continuations *continuations, uint64_t first,
                              named_frame_list *out);

/* True for the frames between an await and what it awaits, and for those that resume a method. */
bool continuations_is_helper(const struct named_frame *frame);
