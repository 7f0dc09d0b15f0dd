/* builtin.h: the types of the core library that signatures, the mangler or C# treat specially. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct builtin {
    const char *name;     /* in the namespace System */
    uint8_t element_type; /* its code in signatures, or 0 */
    const char *mangled;  /* the compiler's short name, or NULL */
    const char *keyword;  /* or NULL */
};

enum { BUILTIN_COUNT = 19 };
extern const struct builtin builtins[BUILTIN_COUNT];
