/* trace.h: `aotsym trace`. */
#pragma once

#include "cli/command.h"

extern const struct command trace_command;
