/* names.h: how the names of types are compared. */
#pragma once

#include "base/arena.h"

/* The name without its type arguments: "Shop.Cart<,>.<Add>d__3<>". */
const char *name_definition(struct arena *arena, const char *name);

enum name_match {
    MATCH_NONE,
    MATCH_SIMILAR, /* it holds the last word of what was asked, in any case */
    MATCH_PARTIAL, /* without its namespace, or its type arguments, or both */
    MATCH_EXACT,
};

/* How well a type's full name fits what a user asked for. Spaces do not count. */
enum name_match name_match(const char *name, const char *asked);
