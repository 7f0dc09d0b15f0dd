/* launch.h: `aotsym gdb` and `aotsym lldb`, which become the debugger with the extension loaded. */
#pragma once

#include "cli/command.h"

extern const struct command gdb_command, lldb_command;
