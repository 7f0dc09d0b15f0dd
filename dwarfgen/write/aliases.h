/* aliases.h: the shorter names under which a breakpoint finds the copies of an inlined method.
 *
 * A compiled method has a function symbol for each spelling of its name. In the middle of another
 * function such a symbol would mislead every profiler, and lldb would add the size of a prologue to
 * it. So each debugger gets something that the other readers pass over: gdb a symbol of another
 * type (symbols.c), and lldb an entry without code (inlinees.c). */
#pragma once

#include "dwarfgen/model.h"

enum { MOST_ALIASES = 7 };

struct aliases {
    struct slice items[MOST_ALIASES];
    size_t count;
};

/* Only the program's own methods have some: those of libraries would slow every debugger's start.
 */
struct aliases aliases_of(const struct inlinee *inlinee);

typedef VEC(uint64_t) copy_starts;

/* Sets the lowest address of each of the method's copies, by its number. Aliases stand there. */
void aliases_find_starts(const struct method *method, copy_starts *out);
