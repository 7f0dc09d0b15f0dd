#include "metadata/generated.h"

enum { CHECKSUM_DIGITS = 64 };

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static struct slice after_last(struct slice text, char c)
{
    const char *found = memrchr(text.text, c, text.size);
    return found ? slice_from(text, (size_t)(found - text.text) + 1) : text;
}

static struct generated parse_fsharp(struct slice name)
{
    struct slice line = after_last(name, '@');
    if (line.size + 1 >= name.size || !line.size || !is_digit(line.text[0]))
        return (struct generated){.kind = GENERATED_NOT};
    return (struct generated){GENERATED_FSHARP_CLOSURE,
                              slice_before(name, name.size - line.size - 1), line};
}

struct generated generated_parse(struct slice name)
{
    size_t end = slice_starts_with(name, "<") ? slice_closing(name, 0) : name.size;
    if (end == name.size)
        return parse_fsharp(name);

    struct slice origin = {name.text + 1, end - 1}, rest = slice_from(name, end + 1);
    enum generated_kind kind = GENERATED_NOT;
    if (!origin.size) {
        if (slice_starts_with(rest, "c__DisplayClass"))
            kind = GENERATED_CLOSURE;
        else if (slice_skip(&rest, "c"))
            kind = GENERATED_LAMBDA_HOLDER;
    } else if (slice_skip(&rest, "b__")) {
        kind = GENERATED_LAMBDA;
        rest = after_last(rest, '_');
    } else if (slice_skip(&rest, "g__")) {
        kind = GENERATED_LOCAL_FUNCTION;
        rest.size = slice_find(rest, '|');
    } else if (slice_skip(&rest, "5__")) {
        kind = GENERATED_HOISTED_LOCAL;
    } else if (slice_equals(rest, "j__TPar")) {
        kind = GENERATED_ANONYMOUS_TYPE_PARAMETER;
    } else if (slice_skip(&rest, "d")) {
        kind = GENERATED_STATE_MACHINE;
    } else if (slice_equals(rest, "$")) {
        kind = GENERATED_TOP_LEVEL;
    } else if (slice_skip(&rest, "F") && rest.size > CHECKSUM_DIGITS) {
        rest = slice_from(rest, CHECKSUM_DIGITS);
        kind = slice_skip(&rest, "__") ? GENERATED_FILE_LOCAL : GENERATED_NOT;
    }
    return (struct generated){kind, origin, rest};
}

/* F# writes "Id@" behind a property, and "id@12" for a value that has a namesake. */
static struct slice fsharp_field_name(struct slice field)
{
    size_t at = slice_find(field, '@'), end = at + 1;
    while (end < field.size && is_digit(field.text[end]))
        end++;
    return at && end == field.size ? slice_before(field, at) : field;
}

struct slice generated_field_name(struct slice field)
{
    size_t end = slice_starts_with(field, "<") ? slice_closing(field, 0) : field.size;
    if (end == field.size)
        return fsharp_field_name(field);
    struct slice origin = {field.text + 1, end - 1}, kind = slice_from(field, end + 1);
    bool is_users = slice_equals(kind, "k__BackingField") || slice_equals(kind, "i__Field") ||
                    slice_equals(kind, "P");
    /* That of an explicit interface property has dots in it, and could not be typed either way. */
    return is_users && origin.size && slice_find(origin, '.') == origin.size ? origin : field;
}
