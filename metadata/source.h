/* source.h: gathers what an assembly and its PDB say about one method's body. */
#pragma once

#include "metadata/type.h"

/* Room for one result at a time. A zeroed reader is ready for use. */
struct source_reader {
    struct method_source source;
    VEC(const char *) parameters;
    sequence_points points;
    source_locals locals;
    VEC(struct source_await) awaits;
};

/* `method` is a row of MethodDef. The result is valid until the next call, and NULL for bad input.
 */
const struct method_source *source_read(struct source_reader *reader, struct assembly_set *set,
                                        struct definition *owner, uint32_t method);
void source_reader_deinit(struct source_reader *reader);
