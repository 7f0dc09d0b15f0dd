#include "image/static_data.h"

#include <ctype.h>

#include "base/text.h"

/* dotnet/runtime, DehydratedData.cs. */
enum command {
    COPY,
    ZERO_FILL,
    RELATIVE_POINTER,
    POINTER,
    INLINE_RELATIVE_POINTERS,
    INLINE_POINTERS
};
enum { LONGEST_SHORT_PAYLOAD = 28, HYDRATED_SIZE_LIMIT = 1 << 30 };

static void replay(struct cursor *stream, uint64_t size, struct buffer *out)
{
    while (out->size < size && !stream->failed) {
        uint8_t byte = cursor_u8(stream);
        uint64_t payload = byte >> 3, zeroes = 0;
        if (payload > LONGEST_SHORT_PAYLOAD)
            payload = LONGEST_SHORT_PAYLOAD + cursor_uint(stream, payload - LONGEST_SHORT_PAYLOAD);

        enum command command = byte & 7;
        if (command == COPY) {
            struct bytes bytes = cursor_bytes(stream, payload);
            buffer_add(out, bytes.data, bytes.size);
        } else if (command == ZERO_FILL) {
            zeroes = payload;
        } else if (command == RELATIVE_POINTER || command == POINTER) {
            zeroes = command == POINTER ? 8 : 4;
        } else if (command == INLINE_RELATIVE_POINTERS || command == INLINE_POINTERS) {
            cursor_take(stream, payload * 4);
            zeroes = payload * (command == INLINE_POINTERS ? 8 : 4);
        } else {
            stream->failed = true;
        }
        memset(buffer_extend(out, zeroes), 0, zeroes);
    }
}

/* How many bytes its section has from `vaddr` on. That section's name differs between versions. */
static uint64_t room_at(const struct elf_file *file, uint64_t vaddr)
{
    vec_each (section, &file->sections) {
        const Elf64_Shdr *header = &section->header;
        if (header->sh_type == SHT_NOBITS && !(header->sh_flags & SHF_TLS) &&
            vaddr - header->sh_addr < header->sh_size)
            return header->sh_addr + header->sh_size - vaddr;
    }
    return 0;
}

/* The stream starts with a relative pointer to its destination. Since .NET 11 its symbol has a
 * size, and the offset at which the commands end comes next. */
bool static_data_init(struct static_data *data, const struct image *image,
                      const symbol_list *symbols, struct error *err)
{
    *data = (struct static_data){.image = image};
    const struct symbol *symbol = symbols_find(symbols, "__dehydrated_data");
    if (!symbol)
        return true;

    struct cursor stream = cursor_at(elf_file_at(image->binary, symbol->entry.st_value), 0);
    data->hydrated_vaddr = symbol->entry.st_value + (uint64_t)(int32_t)cursor_u32(&stream);
    bool states_end = symbol->entry.st_size != 0;
    uint32_t end = states_end ? cursor_u32(&stream) : 0;
    uint64_t size = room_at(image->binary, data->hydrated_vaddr);
    if (size <= HYDRATED_SIZE_LIMIT)
        replay(&stream, size, &data->hydrated);
    if (size && !stream.failed && data->hydrated.size == size && (!states_end || stream.pos == end))
        return true;
    static_data_deinit(data);
    return fail(err, ERR_UNSUPPORTED,
                "%s: its dehydrated data does not unpack to the size of its section: the file is "
                "damaged, or from a .NET that is newer than this aotsym",
                image->binary->path);
}

void static_data_deinit(struct static_data *data)
{
    buffer_deinit(&data->hydrated);
}

struct cursor static_data_at(const struct static_data *data, uint64_t vaddr)
{
    if (vaddr - data->hydrated_vaddr < data->hydrated.size)
        return cursor_at(buffer_bytes(&data->hydrated), vaddr - data->hydrated_vaddr);
    struct bytes bytes = elf_file_at(data->image->binary, vaddr);
    return cursor_at(bytes, bytes.size ? 0 : 1);
}

const char *method_table_type(const char *symbol)
{
    const char *length = text_after(symbol, "_ZTV");
    if (!length || !isdigit((unsigned char)*length))
        return NULL;
    return length + strspn(length, "0123456789");
}

/* Before .NET 11 the compiler's symbols had no type. A C++ vtable is an object in data that is
 * read-only once it is relocated. */
bool symbol_is_method_table(const struct elf_file *file, const struct symbol *symbol)
{
    const Elf64_Sym *entry = &symbol->entry;
    if (!method_table_type(symbol->name) || entry->st_shndx == SHN_UNDEF ||
        entry->st_shndx >= file->sections.count)
        return false;
    const char *section = file->sections.items[entry->st_shndx].name;
    return ELF64_ST_TYPE(entry->st_info) != STT_OBJECT || text_equal(section, ".hydrated") ||
           text_equal(section, ".data");
}
