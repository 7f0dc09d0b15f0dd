/* gcdump.h: a heap's live objects as a .gcdump, for PerfView, Visual Studio and dotnet-gcdump. */
#pragma once

#include "inspect/heap/heap.h"

/* The heap must have its graph. Fails if the file would pass the format's limit of 2 GiB. */
bool gcdump_save(const struct heap *heap, const char *path, const struct heap_progress *progress,
                 struct error *err);
