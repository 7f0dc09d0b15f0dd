/* json.h: the report of `aotsym stack --format json`. docs/crashes.md has the format. */
#pragma once

#include "inspect/death.h"

void stack_print_json(const struct target *target, const struct death *death,
                      const struct inspect_threads *threads);
