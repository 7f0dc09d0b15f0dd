#include "agent/method_name.h"

#include <string.h>

/* Readers always print a dot after the namespace, so the name divides at one: the last that is
 * outside brackets and before the parameters, or failing that any. */
struct name_parts name_parts_of(const char *name)
{
    size_t length = strlen(name), dot = 0, name_end = length;
    int depth = 0;
    for (size_t i = 0; i < length; i++) {
        if (name[i] == '(' && !depth)
            name_end = i;
        if (name[i] == '.' && !depth && i && name[i - 1] != '.') {
            dot = i;
            name_end = length;
        }
        depth += (name[i] == '<' || name[i] == '(') - (depth && (name[i] == '>' || name[i] == ')'));
    }
    if (!dot && strchr(name, '.')) {
        dot = (size_t)(strchr(name, '.') - name);
        name_end = length;
    }
    return (struct name_parts){dot, dot ? dot + 1 : 0, name_end};
}
