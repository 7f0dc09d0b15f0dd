/* surroundings.h: lets an input stand in for a file. ASan guards its ends, as it does not those of
 * a mapping, and nothing is written to disk. */
#pragma once

#include "base/cursor.h"

/* Until the target returns, mapping a file of this name, in any folder, gives these bytes. */
void surroundings_replace(const char *name, struct bytes contents);
/* A block of its own, whose ends ASan guards. It lives until the target returns. */
struct bytes surroundings_copy(struct bytes bytes);
void surroundings_restore(void);
