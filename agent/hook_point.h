/* hook_point.h: the places where the agent joins the runtime, at link time.
 *
 * The linker's --wrap sends each call that crosses an object file to our wrapper. A wrapper that
 * nothing calls is discarded, so one object serves every version of the runtime, and a symbol that
 * was renamed is silently not wrapped. NEEDS leaves a record for `aotsym fix` to check that by. */
#pragma once

#include <stdint.h>

#include "clr/link_names.h"

/* Opens the definition of wrap_NAME, and declares real_NAME. */
#define WRAPPER(symbol, type, name, ...)                                                           \
    type real_##name(__VA_ARGS__) __asm__("__real_" symbol);                                       \
    type wrap_##name(__VA_ARGS__) __asm__("__wrap_" symbol);                                       \
    type wrap_##name(__VA_ARGS__)

/* Ends the declaration of a function or variable of the runtime, whose address is then NULL in a
 * runtime that lacks it. */
#define FROM_RUNTIME(symbol) __asm__(symbol) __attribute__((weak))

/* Says that `feature` works only if the program meets each of the conditions in `symbols`, which
 * have spaces between them. A condition is met by any of its choices, which have `|` between them:
 * `a` if the symbol is defined, `!a` if it is not, and `=8.0.` if the runtime's version begins so.
 */
#define NEEDS(feature, symbols)                                                                    \
    __asm__(".pushsection .aotsym.seams, \"\", %progbits\n"                                        \
            ".ascii \"" feature "\\t" symbols "\\n\"\n"                                            \
            ".popsection")
#define WRAPPED(symbol) "__wrap_" symbol

static inline void *pointer_to(uint64_t address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}
