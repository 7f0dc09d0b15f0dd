/* managed.h: reads objects on the garbage-collected heap.
 *
 * Objects stand still for a thread that is in the runtime's cooperative mode, as one that throws or
 * allocates is, and for any thread between managed_heap_hold and managed_heap_release. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Keeps collections from starting until managed_heap_release. False, with nothing to release, while
 * a collection may be moving objects. */
bool managed_heap_hold(void);
void managed_heap_release(void);
/* A hook calls these two around each suspension of the program's threads. Suspensions may
 * overlap. */
void managed_suspension_begins(void);
void managed_suspension_ends(void);

/* The address of the object's MethodTable. */
uint64_t managed_type_of(uint64_t object);
/* The size of an object of this type, with its header and padding. `length` is ignored unless the
 * type is an array's or a string's. */
uint64_t managed_size(uint64_t method_table, uint64_t length);

/* The 32 bits after the references with which an object's fields begin; zero if there are none. */
uint32_t managed_int_after_references(uint64_t object);

struct managed_text {
    const uint16_t *units;
    uint32_t length;
};

/* The characters of a string; empty if `object` is anything else. */
struct managed_text managed_text_of(uint64_t object);
/* The name of the `System.Threading.Thread` among the thread statics under `root`, or empty. */
struct managed_text managed_thread_name(uint64_t root);
