/* calls.h: the methods that a method's IL calls, by name. */
#pragma once

#include "metadata/source.h"

/* Fills that part of `reader->source`, which has its points and IL. */
void calls_read(struct source_reader *reader, struct ecma *ecma);
