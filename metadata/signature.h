/* signature.h: types from signature blobs (ECMA-335 II.23.2).
 *
 * Custom modifiers and array bounds are dropped. A blob that cannot be read gives NULL and marks
 * its assembly as damaged. */
#pragma once

#include "metadata/type.h"

/* The type behind a TypeDef, TypeRef or TypeSpec token that mentions no type parameter. */
struct ecma_type *signature_type(struct assembly_set *set, struct assembly *assembly,
                                 uint32_t token);
/* A method's signature as a ECMA_TYPE_FUNCTION, with the type arguments of `context` put in. */
struct ecma_type *signature_method(struct assembly_set *set, struct assembly *assembly,
                                   struct cursor blob, const struct ecma_method *context);
/* The type arguments in a row of MethodSpec, as a ECMA_TYPE_LIST. */
struct ecma_type *signature_instantiation(struct assembly_set *set, struct assembly *assembly,
                                          uint32_t row);
/* The TypeDef or TypeRef token that a row of TypeSpec instantiates, or 0. */
uint32_t signature_generic_type(struct cursor blob);
/* How many parameters a method's signature declares. */
uint32_t signature_parameter_count(struct cursor *blob);

/* These two give NULL without marking damage, since a sound blob may pass the limits in type.h. */

/* The type in a row of Field, with the type arguments of `owner` put in. */
struct ecma_type *signature_field(struct assembly_set *set, struct assembly *assembly, uint32_t row,
                                  struct ecma_type *owner);
/* The types of a method's locals by slot, as a ECMA_TYPE_LIST, with its type arguments put in. */
struct ecma_type *signature_locals(struct assembly_set *set, const struct ecma_method *method);
