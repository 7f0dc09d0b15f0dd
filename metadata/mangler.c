#include "metadata/mangler.h"

#include "base/text.h"
#include "clr/mangling.h"

/* Assemblies whose names mangle alike. */
struct namesake {
    struct assembly *assembly;
    struct namesake *next;
};

/* A mangled name's entry holds its row, and above that the next number to try after it. */
#define NEXT_NUMBER(entry) ((uint32_t)((entry) >> 32))
#define ONE_NUMBER ((uint64_t)1 << 32)

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The compiler works on UTF-16, so a character of four bytes gives two underscores. */
static void add_sanitized(struct buffer *out, const char *text)
{
    size_t size = strlen(text);
    uint8_t *start = buffer_extend(out, 2 * size), *next = start;
    for (const char *c = text; *c; c++) {
        uint8_t byte = (uint8_t)*c, lower = byte | 0x20;
        if ((lower >= 'a' && lower <= 'z') || is_digit(*c))
            *next++ = byte;
        else if ((byte & 0xc0) != 0x80)
            *next++ = '_';
        if (byte >= 0xf0)
            *next++ = '_';
    }
    out->size -= 2 * size - (size_t)(next - start);
}

/* A name may not start with a digit. */
static void add_identifier(struct buffer *out, const char *text)
{
    if (is_digit(text[0]))
        buffer_u8(out, '_');
    add_sanitized(out, text);
}

static void add_assembly_prefix(struct buffer *out, const struct assembly *assembly)
{
    const char *private_name = text_after(assembly->name, CLR_PRIVATE_ASSEMBLY);
    if (private_name) {
        buffer_text(out, CLR_MANGLED_PRIVATE);
        add_sanitized(out, private_name);
    } else {
        add_identifier(out, assembly->name);
    }
}

static void add_type_path(struct buffer *out, const struct definition *definition)
{
    if (definition->enclosing) {
        add_type_path(out, definition->enclosing);
        buffer_u8(out, '_');
    } else if (is_digit(*(*definition->space ? definition->space : definition->name))) {
        buffer_u8(out, '_');
    }
    if (*definition->space) {
        add_sanitized(out, definition->space);
        buffer_u8(out, '_');
    }
    add_sanitized(out, definition->name);
}

static struct slice current_name(const struct mangler *mangler)
{
    return (struct slice){mangler->name.size ? (const char *)mangler->name.data : "",
                          mangler->name.size};
}

/* Gives `row` the current name, or if that is taken the first free one of NAME_0, NAME_1...
 * Returns the row that holds the plain name. */
static uint32_t assign_name(struct mangler *mangler, struct intmap *names, uint32_t row)
{
    uint64_t plain_key = slice_key(current_name(mangler), 0);
    size_t plain_size = mangler->name.size;
    union map_value *slot = intmap_slot(names, plain_key);
    uint32_t holder = slot->number ? (uint32_t)slot->number : row;
    while (slot->number) {
        union map_value *plain = intmap_slot(names, plain_key);
        mangler->name.size = plain_size;
        buffer_printf(&mangler->name, "_%u", NEXT_NUMBER(plain->number));
        plain->number += ONE_NUMBER;
        slot = intmap_slot(names, slice_key(current_name(mangler), 0));
    }
    slot->number = row;
    return holder;
}

static void index_assemblies(struct mangler *mangler)
{
    vec_each (assembly, &mangler->set->assemblies) {
        mangler->name.size = 0;
        add_assembly_prefix(&mangler->name, *assembly);
        if (mangler->longest_prefix < mangler->name.size)
            mangler->longest_prefix = mangler->name.size;
        union map_value *slot =
            intmap_slot(&mangler->by_prefix, slice_key(current_name(mangler), 0));
        struct namesake *namesake = arena_new(&mangler->set->arena, struct namesake);
        *namesake = (struct namesake){*assembly, slot->pointer};
        slot->pointer = namesake;
    }
}

/* All of an assembly's names start with the same prefix, which is left off. */
static void index_types(struct mangler *mangler, struct assembly *assembly)
{
    for (uint32_t row = 1; row <= ecma_row_count(&assembly->ecma, TABLE_TypeDef); row++) {
        const struct definition *definition = &assembly->definitions[row];
        if (definition->builtin && definition->builtin->mangled)
            continue;
        mangler->name.size = 0;
        add_type_path(&mangler->name, definition);
        assign_name(mangler, &assembly->mangled_types, row);
    }
}

static struct definition *find_in(struct mangler *mangler, struct assembly *assembly,
                                  struct slice path)
{
    if (!assembly_set_load(mangler->set, assembly))
        return NULL;
    if (!assembly->mangled_types.count)
        index_types(mangler, assembly);
    uint32_t row = (uint32_t)intmap_get(&assembly->mangled_types, slice_key(path, 0)).number;
    return row ? &assembly->definitions[row] : NULL;
}

struct definition *mangler_find_type(struct mangler *mangler, struct slice mangled)
{
    for (size_t i = 0; i < BUILTIN_COUNT; i++)
        if (builtins[i].mangled && slice_equals(mangled, builtins[i].mangled))
            return assembly_set_builtin(mangler->set, &builtins[i]);

    if (!mangler->by_prefix.count)
        index_assemblies(mangler);
    struct definition *found = NULL;
    for (size_t pos = 1; pos < mangled.size && pos <= mangler->longest_prefix; pos++) {
        if (mangled.text[pos] != '_')
            continue;
        uint64_t key = slice_key(slice_before(mangled, pos), 0);
        for (struct namesake *n = intmap_get(&mangler->by_prefix, key).pointer; n; n = n->next) {
            struct definition *match = find_in(mangler, n->assembly, slice_from(mangled, pos + 1));
            if (match && found)
                return NULL;
            found = match ? match : found;
        }
    }
    return found;
}

/* Methods whose names clash when mangled are overloads only if they were equal before. */
static void mark_overloads(struct assembly *assembly, struct intmap *clashed, uint32_t row)
{
    struct slice name = slice_of(ecma_string(&assembly->ecma, MethodDef_Name, row));
    union map_value *first = intmap_slot(clashed, slice_key(name, 0));
    if (!first->number)
        first->number = row;
    else if (first->number != row)
        assembly->is_overloaded[first->number] = assembly->is_overloaded[row] = true;
}

static void index_methods(struct mangler *mangler, struct definition *owner)
{
    struct assembly *assembly = owner->assembly;
    struct ecma_rows rows = ecma_list(&assembly->ecma, TypeDef_MethodList, owner->row);
    struct intmap clashed = {0};
    for (uint32_t at = rows.first; at < rows.end; at++) {
        uint32_t row = ecma_listed_row(&assembly->ecma, TypeDef_MethodList, at);
        mangler->name.size = 0;
        add_identifier(&mangler->name, ecma_string(&assembly->ecma, MethodDef_Name, row));
        uint32_t holder = assign_name(mangler, &owner->mangled_methods, row);
        if (holder != row) {
            mark_overloads(assembly, &clashed, holder);
            mark_overloads(assembly, &clashed, row);
        }
    }
    intmap_deinit(&clashed);
}

uint32_t mangler_find_method(struct mangler *mangler, struct definition *owner,
                             struct slice mangled)
{
    if (owner->assembly && !owner->mangled_methods.count)
        index_methods(mangler, owner);
    return (uint32_t)intmap_get(&owner->mangled_methods, slice_key(mangled, 0)).number;
}

void mangler_deinit(struct mangler *mangler)
{
    intmap_deinit(&mangler->by_prefix);
    buffer_deinit(&mangler->name);
}
