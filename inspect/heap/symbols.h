/* symbols.h: the program's ELF symbols that start alike. */
#pragma once

#include "inspect/target.h"

/* `rest` is the name after the prefix, borrowed from the target. */
typedef void symbol_visitor(void *context, const char *rest, uint64_t address);
void symbols_each(const struct target *target, const char *prefix, symbol_visitor *visit,
                  void *context);
