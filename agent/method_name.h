/* method_name.h: where a name divides into the three fields of a method's record. */
#pragma once

#include <stddef.h>

/* The namespace is the start, and the signature the rest. */
struct name_parts {
    size_t owner_end, name_start, name_end;
};

struct name_parts name_parts_of(const char *name);
