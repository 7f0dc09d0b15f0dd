/* hydration.h: the data that a NativeAOT program unpacks at start-up, MethodTables among it.
 *
 * The file holds only a stream of commands (dotnet/runtime, DehydratedData.cs). Pointers are left
 * zero here, since no rule follows them. */
#pragma once

#include "base/cursor.h"

/* Replays the commands into `out`, which starts zeroed, and stops when that is full or the stream
 * makes no sense. Returns how many bytes of `out` are then known. */
size_t hydration_replay(struct cursor *commands, uint8_t *out, size_t size);
