/* waits.h: what each thread waits for, and who holds that. For threads.c only. */
#pragma once

#include "inspect/threads.h"

/* Looks up the layouts that waits_read needs. */
void waits_prepare(struct target *target);
/* Fills each thread's `wait`. The threads' other members must be filled already. */
void waits_read(struct target *target, struct inspect_threads *threads, struct arena *arena);
