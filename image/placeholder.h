/* placeholder.h: the functions that a repair invents for statements that have no code.
 *
 * Each lies in the padding between two methods, which never runs, so a breakpoint on one of its
 * lines never stops. It has an entry in the DWARF, but no symbol and no unwind record. */
#pragma once

#define PLACEHOLDER_NAME "<optimized away>"
