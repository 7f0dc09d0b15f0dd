/* thread_records.h: the runtime's list of `Thread` records, and which thread each describes. */
#pragma once

#include "inspect/target.h"

struct thread_record {
    uint64_t address; /* for fact_at(target, CLR_THREAD, ...) */
    uint64_t stack_low, stack_high;
    uint32_t id; /* the kernel's: as we see it if there is a `thread`, else as the process does */
    const struct target_thread *thread; /* NULL if the target has not stopped it */
};

struct thread_records {
    struct thread_record *items; /* by their stacks */
    size_t count;
    bool is_complete;
};

struct thread_records thread_records_read(struct target *target, struct arena *arena);
/* The record whose stack holds the address, or NULL. */
struct thread_record *thread_records_find(const struct thread_records *records, uint64_t sp);
