#include "cli/shared_options.h"

const struct option_spec pid_option = {"pid", "PID", "a running process", 'p',
                                       .number = {"a process id", 1, INT32_MAX}};

const struct option_spec plumbing_option = {
    "plumbing", NULL, "also show exception dispatch, stubs and the native runtime"};

const struct option_spec text_or_json_option = {"format", "FORMAT", "by default text",
                                                .choices = CHOICES("text", "json")};
