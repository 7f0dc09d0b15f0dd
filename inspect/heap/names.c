#include "inspect/heap/names.h"

#include <ctype.h>

#include "base/text.h"

/* The C# compiler's own names, such as <Add>d__3 and <>c, start with a bracket. */
static bool opens_arguments(const char *name, const char *at)
{
    return *at == '<' && at > name && !strchr(".<(, ", at[-1]);
}

/* Copies `name` without spaces. Argument lists are kept, reduced to their commas, or dropped. */
enum arguments { ARGUMENTS_KEPT, ARGUMENTS_EMPTIED, ARGUMENTS_DROPPED };

static char *reduce(struct arena *arena, const char *name, enum arguments arguments)
{
    char *result = arena_alloc(arena, strlen(name) + 1, 1), *next = result;
    size_t depth = 0;
    for (const char *at = name; *at; at++) {
        bool is_outer = depth == 0;
        if (depth ? strchr("<([", *at) != NULL
                  : arguments != ARGUMENTS_KEPT && opens_arguments(name, at))
            depth++;
        else if (depth && strchr(">)]", *at))
            depth--;
        bool is_punctuation = is_outer || depth == 0 || (depth == 1 && *at == ',');
        if (*at != ' ' &&
            ((is_outer && depth == 0) || (arguments == ARGUMENTS_EMPTIED && is_punctuation)))
            *next++ = *at;
    }
    return result;
}

const char *name_definition(struct arena *arena, const char *name)
{
    return reduce(arena, name, ARGUMENTS_EMPTIED);
}

static bool ends_at_dot(const char *name, const char *tail)
{
    size_t skipped = strlen(name) - strlen(tail);
    return text_ends_with(name, tail) && (skipped == 0 || name[skipped - 1] == '.');
}

/* "Order" of "Shop.Order[]", and "List" of "System.Collections.Generic.List<int>". */
static const char *last_word(char *name)
{
    char *end = name + strlen(name);
    while (end > name && ispunct((unsigned char)end[-1]))
        *--end = 0;
    char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

enum name_match name_match(const char *name, const char *asked)
{
    struct arena arena = {0};
    const char *whole = reduce(&arena, name, ARGUMENTS_KEPT);
    const char *wanted = reduce(&arena, asked, ARGUMENTS_KEPT);
    const char *word = last_word(reduce(&arena, asked, ARGUMENTS_DROPPED));
    enum name_match match = MATCH_NONE;
    if (text_equal(whole, wanted))
        match = MATCH_EXACT;
    else if (ends_at_dot(whole, wanted) || ends_at_dot(name_definition(&arena, name), wanted) ||
             ends_at_dot(reduce(&arena, name, ARGUMENTS_DROPPED), wanted))
        match = MATCH_PARTIAL;
    else if (*word && strcasestr(name, word))
        match = MATCH_SIMILAR;
    arena_deinit(&arena);
    return match;
}
