/* completion.h: `aotsym completion`. */
#pragma once

#include "cli/command.h"

extern const struct command completion_command;
