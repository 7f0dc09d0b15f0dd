/* signature.h: compares the parameters in a log with those in an overload's C# name.
 *
 * A log has `Int32&` and List`1 where C# has `ref int` and `List<string>`. Both are brought to a
 * form that keeps only what the log tells: Int32& and List. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/vec.h"

typedef VEC(const char *) parameter_list;

/* Reads the parameters of a log's frame. `text` is what stands between the parentheses. */
void signature_from_log(struct arena *arena, const char *text, parameter_list *out);
/* Reads the parameters of a C# name. False if it has none, as when the method is not overloaded. */
bool signature_from_name(struct arena *arena, const char *name, parameter_list *out);

/* Whether a log's parameter may be a type parameter, for which an instance has any type. */
bool signature_may_be_generic(const char *parameter);
