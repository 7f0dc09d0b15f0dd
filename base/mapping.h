/* mapping.h: a regular file, mapped read-only. Safe to close while zeroed. */
#pragma once

#include <sys/types.h>

#include "base/cursor.h"
#include "base/error.h"

struct mapping {
    struct bytes bytes;
    mode_t mode;
};

bool mapping_open(struct mapping *mapping, const char *path, struct error *err);
/* Hands back the pages under `part` of a mapping. They are read again if they are touched. */
void mapping_evict(const struct mapping *mapping, struct bytes part);
void mapping_close(struct mapping *mapping);
