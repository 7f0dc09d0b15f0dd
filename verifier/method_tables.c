#include "verifier/method_tables.h"

#include <xxhash.h>

#include "base/text.h"
#include "image/static_data.h"
#include "verifier/hydration.h"

/* The flags of a MethodTable (dotnet/runtime, MethodTable.Constants.cs). */
#define HAS_COMPONENT_SIZE(flags) ((flags) >> 31)
#define ELEMENT_TYPE(flags) ((flags) >> 26 & 0x1f)
#define KIND(flags) ((flags) >> 16 & 3)
enum { KIND_GENERIC_DEFINITION = 3, ELEMENT_STRUCT = 0x10, ELEMENT_CLASS = 0x14 };

enum { HYDRATED_SIZE_LIMIT = 1 << 30 };

/* A C++ class outside any namespace has a vtable symbol of the same shape. Its unit is not managed,
 * so no type is looked up under its name. */
const char *method_table_mangled_name(const char *symbol)
{
    const char *name = method_table_type(symbol);
    const char *unboxed = name ? text_after(name, "Boxed_") : NULL;
    return unboxed ? unboxed : name;
}

const char *method_table_typeof_name(const char *symbol)
{
    const char *name = text_after(symbol, "typeof(");
    return name && text_ends_with(name, ")") ? name : NULL;
}

/* The stream starts with a relative pointer to its destination, which runs to a section's end.
 * Where its symbol has a size, as since .NET 11, the length of header and commands comes next. */
static bool hydrate(struct method_tables *tables, const Elf64_Sym *symbol)
{
    const struct elf_file *binary = tables->image->binary;
    struct cursor stream = cursor_at(elf_file_at(binary, symbol->st_value), 0);
    tables->hydrated_vaddr = symbol->st_value + (uint64_t)(int32_t)cursor_u32(&stream);
    uint64_t length = symbol->st_size ? cursor_u32(&stream) : 0;
    vec_each (section, &binary->sections) {
        uint64_t offset = tables->hydrated_vaddr - section->header.sh_addr;
        uint64_t size = section->header.sh_size - offset;
        if (section->header.sh_type == SHT_NOBITS && !(section->header.sh_flags & SHF_TLS) &&
            offset < section->header.sh_size && size <= HYDRATED_SIZE_LIMIT) {
            tables->hydrated = memory_zeroed(size, 1);
            bool is_exact = hydration_replay(&stream, tables->hydrated, size) == size &&
                            (!symbol->st_size || stream.pos == length);
            tables->hydrated_size = is_exact ? size : 0;
            return is_exact;
        }
    }
    return false;
}

/* Stands for the name, which then need not stay in memory. */
static uint64_t name_key(const char *name, size_t length)
{
    return XXH3_64bits(name, length) >> 1;
}

void method_tables_init(struct method_tables *tables, const struct image *image)
{
    *tables = (struct method_tables){.image = image};
    vec_each (symbol, &image->symbols) {
        uint64_t vaddr = symbol->entry.st_value;
        const char *name = method_table_typeof_name(symbol->name);
        if (name)
            intmap_slot(&tables->by_name, name_key(name, strlen(name) - 1))->number = vaddr;
        name = method_table_mangled_name(symbol->name);
        if (name)
            intmap_slot(&tables->by_name, name_key(name, strlen(name)))->number = vaddr;
        if (!tables->hydrated && text_equal(symbol->name, "__dehydrated_data"))
            tables->is_stream_unreadable = !hydrate(tables, &symbol->entry);
    }
}

void method_tables_deinit(struct method_tables *tables)
{
    intmap_deinit(&tables->by_name);
    free(tables->hydrated);
    *tables = (struct method_tables){0};
}

bool method_tables_find(const struct method_tables *tables, const char *type_name,
                        struct method_table *out)
{
    uint64_t vaddr = intmap_get(&tables->by_name, name_key(type_name, strlen(type_name))).number;
    if (!vaddr)
        return false;
    struct bytes hydrated = {tables->hydrated, tables->hydrated_size};
    struct cursor c = cursor_at(hydrated, vaddr - tables->hydrated_vaddr);
    if (!cursor_left(&c))
        c = cursor_at(elf_file_at(tables->image->binary, vaddr), 0);
    uint32_t flags = cursor_u32(&c);
    *out = (struct method_table){
        .vaddr = vaddr,
        .component_size = HAS_COMPONENT_SIZE(flags) ? flags & UINT16_MAX : 0,
        .base_size = cursor_u32(&c),
        .is_class = ELEMENT_TYPE(flags) == ELEMENT_CLASS,
        .is_struct = ELEMENT_TYPE(flags) == ELEMENT_STRUCT,
    };
    return !c.failed && KIND(flags) != KIND_GENERIC_DEFINITION;
}
