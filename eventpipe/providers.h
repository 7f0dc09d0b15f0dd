/* providers.h: which events to ask a runtime for, to get the views that a pipeline is to show. */
#pragma once

#include "eventpipe/ipc.h"
#include "eventpipe/nettrace_source.h"

/* Adds to `request`, which holds the user's own providers, and gives `options->views` its default.
 * `rate` is in samples a second, or zero for the default. */
void providers_choose(struct session_request *request, struct pipeline_options *options,
                      double rate, struct arena *arena);
/* Once the trace has been read, warns of each of the user's providers that gave no event. */
void providers_warn_of_silence(const struct session_request *request,
                               const struct nettrace_source *source);
