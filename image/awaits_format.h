/* awaits_format.h: the section of a repaired symbol file that describes its async methods.
 *
 * After a u32 version comes a record for each compiled MoveNext:
 *
 *   string  the state machine's type
 *   uleb    the address of the code
 *   uleb    the number of awaits, each: uleb state, uleb line, string file
 *
 * Strings end in a zero. An empty file is that of the await before. Each method that is compiled as
 * runtime async has a record too, with an empty type and no awaits. */
#pragma once

#define AWAITS_SECTION ".aotsym.awaits"

enum { AWAITS_VERSION = 1 };
