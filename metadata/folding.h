/* folding.h: what is still certain of a body that the compiler kept in the place of equal ones.
 *
 * The symbols describe such a body as the one method that it came from, with that method's type
 * arguments. The .mstat lists its other users, since .NET 10. */
#pragma once

#include "metadata/inputs.h"
#include "metadata/speller.h"

typedef VEC(struct shared_variable) shared_variable_list;

/* Replaces each type argument of `method` that another user of its body may not have with the type
 * parameter. `listed` is its record in the .mstat, or NULL. */
enum code_users folding_hide_differences(struct inputs *inputs, const struct mstat_method *listed,
                                         struct ecma_method *method);
/* Adds " <shared with Shop.Order.Refund and 2 more>" to the full name in `names`. */
void folding_mark_name(struct inputs *inputs, struct speller *speller,
                       const struct mstat_method *listed, struct managed_method *names);
/* Appends the variables of a method that went through `folding_hide_differences`. */
void folding_list_variables(struct assembly_set *set, const struct ecma_method *method,
                            const struct method_source *source, shared_variable_list *out);
