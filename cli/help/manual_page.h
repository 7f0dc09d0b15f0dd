/* manual_page.h: aotsym(1), in roff with the man macros. */
#pragma once

void help_print_manual_page(void);
