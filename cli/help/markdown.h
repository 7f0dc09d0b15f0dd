/* markdown.h: the reference of all commands, docs/commands.md. */
#pragma once

void help_print_markdown(void);
