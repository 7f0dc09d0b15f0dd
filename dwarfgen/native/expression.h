/* expression.h: copies a DWARF expression, pointing it at the new places of the entries it names.
 */
#pragma once

#include "dwarfgen/native/tree.h"
#include "dwarfgen/write/dies.h"

/* Replaces `out`. False if the expression cannot be understood or names an entry that is gone. */
bool expression_carry(const struct tree *tree, const struct native_unit *unit, struct bytes input,
                      struct expression *out);
