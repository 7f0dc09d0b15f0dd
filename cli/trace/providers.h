/* providers.h: what to ask a runtime for, to get the profiles that the options name. */
#pragma once

#include "cli/trace/options.h"

/* Adds to `options->session`, which has the user's own providers, and settles `options->views`. */
void providers_choose(struct trace_options *options);
