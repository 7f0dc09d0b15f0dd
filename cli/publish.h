/* publish.h: `aotsym publish`. */
#pragma once

#include "cli/command.h"

extern const struct command publish_command;
