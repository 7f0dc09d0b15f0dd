/* members.h: what a class declares and the compiler's DWARF does not say.
 *
 * Results live in the assembly set's arena. */
#pragma once

#include "metadata/speller.h"

/* Whether [StackTraceHidden] is on that method of the type, or on the type. */
bool members_is_hidden(const struct definition *definition, uint32_t method_row);

/* Both need a definition that is in an assembly. */
const struct class_members *members_read(struct assembly_set *set, struct definition *definition);
struct thread_statics members_thread_statics(struct speller *speller, struct ecma_type *type);
