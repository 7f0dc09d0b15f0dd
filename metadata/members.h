/* members.h: what a class declares and the compiler's DWARF does not say.
 *
 * Results live in the library's arena. */
#pragma once

#include "metadata/speller.h"

/* Both need a definition that is in an assembly. */
const struct class_members *members_read(struct library *library, struct definition *definition);
struct thread_statics members_thread_statics(struct speller *speller, struct type *type);
