/* gzip.h: compression for pprof files and Sentry's requests. */
#pragma once

#include "base/buffer.h"

struct buffer gzip(struct bytes plain);
