#include "symbolize/method_index.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/text.h"
#include "clr/builtin.h"
#include "clr/mangling.h"

/* Where the assembly is not known, it is taken to have at most this many words. */
enum { ASSEMBLY_WORD_LIMIT = 8 };

/* Appends the runs of ASCII letters and digits, each with a `_` after it. What stands between
 * `open` and `close` is left out. */
static void add_words(struct buffer *key, const char *text, char open, char close)
{
    size_t depth = 0;
    for (;; text++) {
        depth += *text == open;
        if (!depth && isalnum((unsigned char)*text))
            buffer_u8(key, (uint8_t)*text);
        else if (key->size && key->data[key->size - 1] != '_')
            buffer_u8(key, '_');
        depth -= depth && *text == close;
        if (!*text)
            return;
    }
}

static void add_key(struct method_index *index, const char *key, size_t size,
                    struct indexed_method method)
{
    union map_value *slot = strmap_slot(&index->methods, key, size);
    method.next = slot->pointer;
    slot->pointer = arena_copy(&index->arena, &method, 1, sizeof method);
}

/* Overloads, and names that the compiler's mangling makes equal, are numbered at the end. */
static void add_method(struct method_index *index, const char *key, const struct named_code *body)
{
    size_t size = strlen(key), shorter = size ? size - 1 : 0;
    add_key(index, key, size, (struct indexed_method){.body = *body});
    while (shorter && isdigit((unsigned char)key[shorter - 1]))
        shorter--;
    if (shorter && shorter + 1 < size && key[shorter - 1] == '_')
        add_key(index, key, shorter, (struct indexed_method){.body = *body, .is_renumbered = true});
}

/* The compiler has short names for some types of the namespace System, as Bool for Boolean. */
static const char *core_type_key(struct arena *arena, const char *key)
{
    for (size_t i = 0; i < BUILTIN_COUNT; i++) {
        const char *rest = builtins[i].mangled ? text_after(key, builtins[i].mangled) : NULL;
        if (rest && *rest == '_')
            return arena_printf(arena, "System_%s%s", builtins[i].name, rest);
    }
    return arena_printf(arena, "System_%s", key);
}

/* A symbol is its assembly, its type and its method, except that core types go by a short name.
 * That of a runtime-async body ends with the symbol of its method, whose name a log gives it. */
static void add_symbol(struct method_index *index, const char *symbol, const char *assembly,
                       const struct named_code *body, struct buffer *scratch)
{
    const char *variant = strstr(symbol, CLR_MANGLED_ASYNC_VARIANT);
    if (variant && !text_after(symbol, CLR_MANGLED_RESUME))
        symbol = text_after(variant, CLR_MANGLED_ASYNC_VARIANT);
    scratch->size = 0;
    add_words(scratch, symbol, '<', '>');
    const char *key = arena_strdup(&index->arena, buffer_cstring(scratch));
    const char *private_part = text_after(assembly, CLR_PRIVATE_ASSEMBLY);
    scratch->size = 0;
    buffer_text(scratch, private_part ? CLR_MANGLED_PRIVATE : "");
    add_words(scratch, private_part ? private_part : assembly, '<', '>');

    const char *rest = *assembly ? text_after(key, buffer_cstring(scratch)) : NULL;
    add_method(index, rest ? rest : core_type_key(&index->arena, key), body);
    for (size_t i = 0; !*assembly && i < ASSEMBLY_WORD_LIMIT && (key = strchr(key, '_')); i++)
        add_method(index, ++key, body);
}

bool method_index_build(struct method_index *index, const struct symbol_file *symbols,
                        struct error *err)
{
    symbol_list list = {0};
    struct buffer scratch = {0};
    bool ok = elf_file_symbols(&symbols->file, &list, err);
    vec_each (symbol, &list) {
        struct named_code code;
        if (!strchr(symbol->name, '.') && !text_after(symbol->name, "unbox_") &&
            name_table_find_code(&symbols->names, symbol->entry.st_value, &code) &&
            code.kind == CODE_METHOD && code.start == symbol->entry.st_value)
            add_symbol(index, symbol->name, name_table_assembly(&symbols->names, code.assembly),
                       &code, &scratch);
    }
    buffer_deinit(&scratch);
    vec_deinit(&list);
    return ok;
}

const struct indexed_method *method_index_find(const struct method_index *index, const char *name)
{
    struct buffer key = {0};
    add_words(&key, name, '[', ']'); /* a generic method's parameters */
    const struct indexed_method *found =
        key.size ? strmap_get(&index->methods, key.data, key.size).pointer : NULL;
    buffer_deinit(&key);
    return found;
}

void method_index_deinit(struct method_index *index)
{
    strmap_deinit(&index->methods);
    arena_deinit(&index->arena);
}
