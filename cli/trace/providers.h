/* providers.h: what to ask a runtime for, to get the profiles that the options name. */
#pragma once

#include "cli/trace/reading.h"

/* Adds to `options->session`, which has the user's own providers, and settles `options->views`. */
void providers_choose(struct trace_options *options);
/* Once the trace has been read: names each provider of --provider that gave nothing. */
void providers_warn_of_silence(const struct reading *reading);
