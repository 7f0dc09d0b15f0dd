/* demangle.h: a C++ symbol as a stack shows it. */
#pragma once

#include "base/arena.h"

/* "WKS::gc_heap::mark_phase", without parameter types. Any other symbol is returned as it is. */
const char *demangle_native(struct arena *arena, const char *symbol);
