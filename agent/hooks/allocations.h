/* allocations.h: allocation samples, as .NET 10 draws them: each byte has the same small chance. */
#pragma once

#include "agent/subscriber.h"

/* The bytes that a sampled object of this size stands for. */
double allocation_weight(uint64_t size);
/* True on .NET 8 and 9, where the agent draws them, among the objects that end a thread's quantum
 * of memory. A loop that repeats exactly can keep ending it on the same small object. */
bool allocation_samples_are_biased(void);
/* Names a type for the runtime's own events. False if the type has no name. */
bool type_name_in_utf16(uint64_t method_table, uint16_t out[NAME_SIZE_LIMIT]);
