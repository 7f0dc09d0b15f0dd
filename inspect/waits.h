/* waits.h: what each thread waits for, and who holds that. For threads.c only. */
#pragma once

#include "inspect/threads.h"

void waits_prepare(struct target *target);
/* Fills each thread's `wait`, given the rest. */
void waits_read(struct target *target, struct inspect_threads *threads, struct arena *arena);
