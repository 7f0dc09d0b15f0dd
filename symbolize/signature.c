#include "symbolize/signature.h"

#include <ctype.h>

#include "base/text.h"
#include "clr/builtin.h"

static int nesting(char c)
{
    return (c == '(' || c == '<' || c == '[') - (c == ')' || c == '>' || c == ']');
}

/* The length of `text` up to the first of `stops` outside all brackets. */
static size_t span_outside(const char *text, const char *stops)
{
    size_t length = 0;
    for (int depth = 0; text[length] && (depth > 0 || !strchr(stops, text[length])); length++)
        depth += nesting(text[length]);
    return length;
}

/* The type's own name without arguments, then a mark for each array, pointer and reference. */
static const char *reduce(struct arena *arena, const char *type, bool is_reference)
{
    size_t end = strlen(type), mark_count = 0;
    char *marks = arena_alloc(arena, end + 2, 1);
    for (; end && strchr("[],*&", type[end - 1]); end--)
        if (type[end - 1] != '[' && type[end - 1] != ',')
            marks[mark_count++] = type[end - 1];
    const char *name = arena_strndup(arena, type, end);
    if (end && name[end - 1] == '?')
        name = "Nullable";
    while (name[span_outside(name, ".+")])
        name += span_outside(name, ".+") + 1;
    name = *name == '(' ? "ValueTuple" : arena_strndup(arena, name, strcspn(name, "<`"));
    for (size_t i = 0; i < BUILTIN_COUNT; i++)
        if (builtins[i].keyword && text_equal(name, builtins[i].keyword))
            name = builtins[i].name;
    return arena_printf(arena, "%s%s%s", name, is_reference ? "&" : "", marks);
}

static void read_list(struct arena *arena, const char *text, parameter_list *out)
{
    static const char *const modifiers[] = {"ref readonly ", "ref ", "in ", "out "};
    out->count = 0;
    while (*text && *text != ')') {
        const char *type = text;
        for (size_t i = 0; i < COUNT_OF(modifiers) && type == text; i++)
            type += text_after(text, modifiers[i]) ? strlen(modifiers[i]) : 0;
        const char *spelled = arena_strndup(arena, type, span_outside(type, " ,)"));
        vec_push(out, reduce(arena, spelled, type != text));
        text += span_outside(text, ",)"); /* past the parameter's name, if there is one */
        text += strspn(text, ", ");
    }
}

void signature_from_log(struct arena *arena, const char *text, parameter_list *out)
{
    read_list(arena, text, out);
}

bool signature_from_name(struct arena *arena, const char *name, parameter_list *out)
{
    size_t pos = strlen(name);
    if (!pos || name[pos - 1] != ')')
        return false;
    for (int depth = 0; pos && (depth += nesting(name[--pos])) != 0;)
        continue;
    read_list(arena, name + pos + 1, out);
    return true;
}

bool signature_may_be_generic(const char *parameter)
{
    return *parameter && (*parameter == 'T' ? !islower((unsigned char)parameter[1])
                                            : !isalpha((unsigned char)parameter[1]));
}
