/* sharing.h: what a method's name may say about type arguments when one body serves several.
 *
 * That happens in two ways. All classes share the code that is compiled for __Canon, and the
 * compiler may fold bodies that come out the same. An argument that not all users of the body have
 * is replaced with its type parameter. */
#pragma once

#include "metadata/type.h"

/* Puts type parameters in place of the method's own __Canon arguments. */
void sharing_hide_canon(struct assembly_set *set, struct ecma_method *method);
/* Does so for all the method's other arguments, which are value types. */
void sharing_hide_values(struct assembly_set *set, struct ecma_method *method);
/* Does so for the arguments in which `other`, an instance of the same method, differs. With NULL,
 * for all. */
void sharing_hide_differences(struct assembly_set *set, struct ecma_method *method,
                              const struct ecma_method *other);
