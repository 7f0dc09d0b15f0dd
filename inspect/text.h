/* text.h: stacks, threads and exceptions as `aotsym stack` and both debuggers print them.
 *
 * Each function adds whole lines to `out`. Text from the program is made safe for a terminal.
 * Plumbing frames are left out unless `plumbing` is set. */
#pragma once

#include "inspect/death.h"

void text_stack(struct buffer *out, const struct named_stack *stack, bool plumbing);
/* An exception and its stack, then its inner exceptions. */
void text_exception(struct buffer *out, const struct exception *exception, bool plumbing);
/* The thread's heading, then its stack. */
void text_thread(struct buffer *out, const struct inspect_thread *thread, bool plumbing);
/* A line for each thread, without stacks. */
void text_thread_list(struct buffer *out, const struct inspect_threads *threads);
/* All of `aotsym stack`: the death if there is one, deadlocks, then equal stacks together. */
void text_report(struct buffer *out, const struct death *death,
                 const struct inspect_threads *threads, bool plumbing);
