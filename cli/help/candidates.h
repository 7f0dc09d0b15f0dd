/* candidates.h: what the last of the words after `aotsym` could become.
 *
 * The first line of output tells the shell what to complete by itself: `files`, `folders`, or
 * `words` for nothing. Each further line is a whole word, a tab, and what it means. */
#pragma once

#include <stddef.h>

void candidates_print(char *const *words, size_t count);
