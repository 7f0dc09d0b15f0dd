#include "stacks/type_name.h"

#include "clr/method_table.h"

enum { DEPTH_LIMIT = 32 };

struct speller {
    const struct address_space *space;
    char *text;
    size_t length;
    char stored[NAME_SIZE_LIMIT]; /* the name that was last taken from a table */
};

static bool add(struct speller *s, const char *text, size_t length)
{
    if (length >= NAME_SIZE_LIMIT - s->length)
        return false;
    memcpy(s->text + s->length, text, length);
    s->length += length;
    return true;
}

static size_t load_stored(struct speller *s, uint64_t address)
{
    const struct module *module = address_space_module(s->space, address);
    return module && module->names
               ? name_table_type_name(module->names, address - module->bias, s->stored)
               : 0;
}

/* The next place for a type argument in a name such as Dictionary<,>.Entry, or NULL. */
static const char *next_gap(const char *name)
{
    for (const char *p = name; (p = strpbrk(p, "<,")); p++)
        if ((p[1] == ',' || p[1] == '>') && !(*p == '<' && (p == name || p[-1] == '.')))
            return p + 1; /* unlike in the closure class <>c */
    return NULL;
}

static bool spell(struct speller *s, uint64_t address, unsigned depth);

/* `field` holds the only argument, or points to a row of them. */
static bool spell_instance(struct speller *s, uint64_t definition, uint64_t field, unsigned depth)
{
    if (next_gap(next_gap(s->stored)) && !address_space_word(s->space, field, &field))
        return false;
    for (size_t done = 0;; field += 8) {
        const char *rest = s->stored + done, *gap = next_gap(rest);
        if (!gap)
            return add(s, rest, strlen(rest));
        uint64_t argument;
        done = (size_t)(gap - s->stored);
        if (!add(s, rest, (size_t)(gap - rest)) || !add(s, " ", gap[-1] == ',') ||
            !address_space_word(s->space, field, &argument) || !spell(s, argument, depth + 1))
            return false;
        load_stored(s, definition);
    }
}

static bool read_table(const struct address_space *space, uint64_t address,
                       struct clr_method_table *out)
{
    return space->read(space->context, address, out, sizeof *out);
}

/* Which optional fields come before the definition varies, but none of them is an open type. A
 * definition that has only the compiler's name does not tell how many arguments it takes. */
static bool spell_generic(struct speller *s, uint64_t field, unsigned depth)
{
    for (size_t i = 0; i < CLR_OPTIONAL_FIELD_LIMIT; i++, field += 8) {
        uint64_t definition;
        struct clr_method_table table;
        if (!address_space_word(s->space, field, &definition) || !load_stored(s, definition))
            continue;
        if (next_gap(s->stored))
            return spell_instance(s, definition, field + 8, depth);
        if (read_table(s->space, definition, &table) && clr_is_generic_definition(table.flags))
            return add(s, s->stored, strlen(s->stored)) && add(s, "<...>", strlen("<...>"));
    }
    return false;
}

/* C# puts an outer array's brackets before those of its elements. */
static bool add_brackets(struct speller *s, size_t name_start, uint32_t rank)
{
    size_t place = s->length, size = (size_t)rank + 1;
    while (place > name_start && strchr("[],", s->text[place - 1]))
        place--;
    if (!rank || size >= NAME_SIZE_LIMIT - s->length)
        return false;
    memmove(s->text + place + size, s->text + place, s->length - place);
    memset(s->text + place, ',', size);
    s->text[place] = '[';
    s->text[place + rank] = ']';
    s->length += size;
    return true;
}

static bool spell(struct speller *s, uint64_t address, unsigned depth)
{
    size_t start = s->length, length = load_stored(s, address);
    struct clr_method_table table;
    if (length)
        return add(s, s->stored, length);
    if (depth > DEPTH_LIMIT || !read_table(s->space, address, &table) ||
        !clr_is_built_at_run_time(table.flags))
        return false;

    enum clr_element_type element_type = clr_element_type_of(table.flags);
    if (element_type < CLR_ELEMENT_ARRAY || element_type > CLR_ELEMENT_POINTER)
        return clr_is_generic(table.flags) &&
               spell_generic(s, clr_optional_fields(address, &table), depth);
    if (!spell(s, table.related_type, depth + 1))
        return false;
    if (element_type >= CLR_ELEMENT_BYREF)
        return add(s, element_type == CLR_ELEMENT_BYREF ? "&" : "*", 1);
    return add_brackets(
        s, start,
        element_type == CLR_ELEMENT_VECTOR ? 1 : (table.base_size - CLR_VECTOR_BASE_SIZE) / 8);
}

size_t type_name(const struct address_space *space, uint64_t method_table,
                 char out[NAME_SIZE_LIMIT])
{
    struct speller s;
    s.space = space;
    s.text = out;
    s.length = 0;
    size_t length = spell(&s, method_table, 0) ? s.length : 0;
    out[length] = 0;
    return length;
}

bool type_is_built_at_run_time(const struct address_space *space, uint64_t method_table)
{
    struct speller s;
    struct clr_method_table table;
    s.space = space;
    for (unsigned depth = 0; depth <= DEPTH_LIMIT; depth++, method_table = table.related_type) {
        if (load_stored(&s, method_table))
            return depth > 0;
        if (!read_table(space, method_table, &table) || !clr_is_built_at_run_time(table.flags))
            return false;
    }
    return false;
}
