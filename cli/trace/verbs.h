/* verbs.h: what `aotsym trace` does. Each returns the exit code. */
#pragma once

#include "cli/trace/options.h"

/* For `convert` and `report`. */
int trace_read_file(struct trace_options *options);
int trace_collect(struct trace_options *options);
