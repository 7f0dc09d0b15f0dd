/* signal_frame.h: the frame that the kernel puts under a signal handler.
 *
 * It is recognised by the trampoline's code, because musl, qemu and the arm64 vDSO give that no
 * usable unwind data. */
#pragma once

#include "stacks/address_space.h"
#include "stacks/registers.h"

bool signal_frame_is_at(const struct address_space *space, const struct module *module,
                        uint64_t pc);
/* Replaces the trampoline's registers with those of the code that was interrupted. */
bool signal_frame_leave(const struct address_space *space, struct registers *registers);

/* Where in a ucontext_t the integer registers lie, and what they are. */
size_t signal_context_offset(enum arch arch);
void signal_context_registers(enum arch arch, const void *saved, struct registers *out);
