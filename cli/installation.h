/* installation.h: the files that are installed with the command, wherever the prefix was moved. */
#pragma once

#include "base/arena.h"

/* `relative` counts from the prefix, as in "share/aotsym/AotSym.targets". */
const char *installation_path(struct arena *arena, const char *relative);
