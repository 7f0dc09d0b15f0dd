#include "image/demangle.h"

#include <stdlib.h>

#include "base/text.h"

/* The Itanium C++ ABI's demangler, from the compiler's support library. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

/* The length of `name` before its last pair of parentheses. */
static size_t before_parameters(const char *name)
{
    size_t depth = 0;
    for (const char *p = strrchr(name, ')'); p && p > name; p--) {
        depth += (size_t)((*p == ')') - (*p == '('));
        if (!depth)
            return (size_t)(p - name);
    }
    return strlen(name);
}

const char *demangle_native(struct arena *arena, const char *symbol)
{
    char *full = text_after(symbol, "_Z") ? __cxa_demangle(symbol, NULL, NULL, NULL) : NULL;
    const char *name = full ? arena_strndup(arena, full, before_parameters(full)) : symbol;
    free(full);
    return name;
}
