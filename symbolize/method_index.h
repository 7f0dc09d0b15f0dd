/* method_index.h: finds methods by the names that the runtime writes into stack traces.
 *
 * Those are metadata names, such as Shop.Order.<>c.<Run>b__3_0, which the C# names of the name
 * table do not keep. The compiler's own symbols do, but for punctuation. */
#pragma once

#include "base/map.h"
#include "image/symbol_file.h"

struct method_index {
    struct arena arena;
    struct strmap methods; /* by key, to a list */
};

struct indexed_method {
    const struct indexed_method *next;
    struct named_code body;
    bool is_renumbered; /* it matches only if its symbol's last number just avoids a clash */
};

bool method_index_build(struct method_index *index, const struct symbol_file *symbols,
                        struct error *err);
/* Every method that may have this name: overloads, instances, and those that differ only in
 * punctuation or letters beyond ASCII. */
const struct indexed_method *method_index_find(const struct method_index *index, const char *name);
void method_index_deinit(struct method_index *index);
