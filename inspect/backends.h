/* backends.h: what target.c shares with the core file and the live process. For inspect/ only. */
#pragma once

#include "inspect/target.h"

void target_init(struct target *target, enum target_kind kind, target_reader *read, void *context);

/* From the general registers as ptrace and a core's NT_PRSTATUS give them. None is known if the
 * bytes are too few. */
struct registers registers_from_kernel(enum arch arch, struct bytes bytes);

/* What the core file itself holds from `address` on, in one piece. */
struct bytes core_at(const struct core *core, uint64_t address);
void core_close(struct core *core);

void process_close(struct target *target);
