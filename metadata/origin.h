/* origin.h: tells the program's own assemblies from those of packages and the SDK.
 *
 * The response file lists them all alike, so the folder in which each lies decides. */
#pragma once

#include "metadata/assembly_set.h"

/* Sets `is_own` on each assembly. */
void origin_mark_own(struct assembly_set *set);
