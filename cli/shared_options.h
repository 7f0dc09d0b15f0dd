/* shared_options.h: the options that several commands take, so that they read alike in each. */
#pragma once

#include "base/options.h"

extern const struct option_spec pid_option, plumbing_option, text_or_json_option;

static inline bool arguments_want_json(const struct arguments *arguments)
{
    return arguments_choice(arguments, &text_or_json_option) == 1;
}
