/* protocol.h: what passes between `aotsym verify` and its worker.
 *
 * The checks run in a program of their own for two reasons. libdwarf and libdw export different
 * functions under the same names, so one program cannot use both to read DWARF. And a damaged file
 * can make libdwarf crash or loop, which must not cost the user an answer.
 *
 * The worker is started as `verify-worker VERSION PROGRAM deep|plain`, with a zeroed file that
 * holds one `struct outcome` open as OUTCOME_FD. */
#pragma once

#include "base/error.h"
#include "verifier/findings.h"

enum { OUTCOME_FD = 3 };

struct outcome {
    struct findings findings;
    struct error err;
    bool is_finished, is_ok;
};
