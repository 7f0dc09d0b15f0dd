/* inputs.h: the files of one compilation, and the checks that they belong together. */
#pragma once

#include "metadata/mstat.h"
#include "metadata/rsp.h"
#include "metadata/type.h"

/* Zeroed, it stands for a build of which nothing is known. */
struct inputs {
    struct assembly_set set;
    struct rsp rsp;
    struct assembly mstat_file; /* not open if the build wrote none */
    struct mstat mstat;
    VEC(const char *) embed_requests; /* the lines of NAME.embed; see catalog.h */
    struct intmap owners;             /* types, by their token in the .mstat */
};

/* Close them after a failure too. */
bool inputs_open(struct inputs *inputs, const char *rsp_path, struct error *err);
void inputs_close(struct inputs *inputs);
bool inputs_status(const struct inputs *inputs, struct error *err);
uint64_t inputs_digest(struct inputs *inputs);
/* The path of the compiler's object file, with another extension. */
const char *inputs_beside_object(struct inputs *inputs, const char *extension);

bool inputs_check_symbols(struct inputs *inputs, const struct code_symbol *symbols, size_t count,
                          struct error *err);
bool inputs_check_binary(struct inputs *inputs, struct bytes binary, struct error *err);

/* The rest leave a mismatch for `inputs_status` to report. */

/* Checks that the assembly was not built again after the compiler had read it. */
void inputs_vet_assembly(struct inputs *inputs, struct assembly *assembly);
/* The definition behind a row of the .mstat's TypeRef table; NULL for one that the compiler made.
 */
struct definition *inputs_listed_type(struct inputs *inputs, uint32_t row);
/* The owner that the .mstat gives a method; NULL for one that the compiler made. */
struct ecma_type *inputs_listed_owner(struct inputs *inputs, const struct mstat_method *listed);
/* Whether a folded method is another instance of the one that was kept. If so, `out` has its owner
 * and its type arguments. */
bool inputs_folded_instance(struct inputs *inputs, const struct mstat_method *kept,
                            const struct mstat_folded *folded, struct ecma_method *out);
/* Whether `found`, which may be NULL, is the method that the .mstat describes. */
bool inputs_vet_method(struct inputs *inputs, const struct mstat_method *listed,
                       const struct ecma_method *found);
