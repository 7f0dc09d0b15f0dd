/* row_marks.h: marks from the compiler's own rows. Results live in the work's scratch arena. */
#pragma once

#include "dwarfgen/passes/pass.h"

/* What stands in for a method's record, where it has none. */
struct stand_in {
    struct record_body body;
    struct record_node node;
    struct record_il il;
    struct node_source source;
};

/* NULL without IL, and for a method from several files. */
struct stand_in *row_marks_stand_in(struct method_work *w);
/* The method's record, with a mark of its own for each row that has none. The JIT records nothing
 * for an inlinee's statement that has no IL offset, but still gives it the row of the call. */
const struct record_body *row_marks_complete(struct method_work *w, const struct node_source *own);
