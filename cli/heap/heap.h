/* heap.h: `aotsym heap`. */
#pragma once

#include "cli/command.h"

extern const struct command heap_command;
