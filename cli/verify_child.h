/* verify_child.h: has the worker program verify a file. verify_worker/protocol.h says why. */
#pragma once

#include "cli/verify_worker/protocol.h"

/* Returns findings for `verify_release`, or NULL on failure. */
const struct findings *verify_in_child(const char *path, bool deep, struct error *err);
void verify_release(const struct findings *findings);
