#include "metadata/generated.h"

enum { CHECKSUM_DIGITS = 64 };

static struct slice after_last(struct slice text, char c)
{
    const char *found = memrchr(text.text, c, text.size);
    return found ? slice_from(text, (size_t)(found - text.text) + 1) : text;
}

static struct generated parse_fsharp(struct slice name)
{
    struct slice line = after_last(name, '@');
    if (line.size + 1 >= name.size || !line.size || line.text[0] < '0' || line.text[0] > '9')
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
