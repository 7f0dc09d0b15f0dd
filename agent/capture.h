/* capture.h: takes the stack of a thread of this process. */
#pragma once

#include "agent/own_memory.h"
#include "eventpipe/format/events.h"
#include "stacks/registers.h"

struct agent_thread;

/* The frames of a thread, newest first. They end in a marker, FRAME_CUT or FRAME_TOO_DEEP, unless
 * they reach the thread's entry. */
struct captured_stack {
    size_t count;
    uint64_t frames[FRAME_LIMIT];
};

/* Unwinds the calling thread, from registers that it has or had. Async-signal-safe. */
void capture_own(struct agent_thread *thread, const struct registers *registers,
                 struct captured_stack *out);
/* Unwinds another thread from these registers, through its memory as that is now. */
void capture_other(const struct agent_thread *thread, const struct registers *registers,
                   struct captured_stack *out);
/* Unwinds the calling thread from the caller of this function. `limit` counts the marker too. */
void capture_here(struct agent_thread *thread, size_t limit, struct captured_stack *out);

/* Whether a signal found the thread blocked in a system call. Async-signal-safe. */
bool capture_is_waiting(const struct registers *registers);

enum frame_test { FRAME_IS_PLUMBING, FRAME_IS_NATIVE };

/* The index of the first frame from `start` on for which `test` gives `outcome`, or `count`. */
size_t stack_find(const struct captured_stack *stack, size_t start, enum frame_test test,
                  bool outcome);
/* Whether the frame is in a managed method whose name begins so. */
bool frame_name_begins(uint64_t frame, const char *prefix);
/* The index of the newest frame that is neither plumbing nor the agent's; zero if there is none. */
size_t stack_first_managed(const struct captured_stack *stack, size_t start);
