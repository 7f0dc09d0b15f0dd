/* load.h: fills `audit->info` from the symbol file, flagging whatever is malformed on the way. */
#pragma once

#include "verifier/audit.h"

/* Fails only if libdwarf cannot start on the file, or the file is beyond the size limit. */
bool load_debug_info(struct audit *audit, struct error *err);
