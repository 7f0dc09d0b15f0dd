#include "stacks/function_index.h"

#include <elf.h>
#include <stdlib.h>

#include "base/search.h"
#include "stacks/elf_bytes.h"

struct indexed_function {
    uint64_t start;
    uint32_t size, name_off;
    bool is_global;
};

static int compare_functions(const void *left, const void *right)
{
    const struct indexed_function *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->name_off > b->name_off) - (a->name_off < b->name_off);
}

/* Sets the index's strings, and returns the entries that refer to them. */
static struct bytes open_table(struct function_index *index, struct bytes file, const char *table,
                               const char *strings)
{
    *index = (struct function_index){.strings = elf_bytes_section(file, strings)};
    return elf_bytes_section(file, table);
}

void function_index_init(struct function_index *index, struct bytes file, struct bytes debug_file)
{
    struct bytes symbols = open_table(index, debug_file, ".symtab", ".strtab");
    if (!symbols.size)
        symbols = open_table(index, file, ".symtab", ".strtab");
    if (!symbols.size)
        symbols = open_table(index, file, ".dynsym", ".dynstr");
    size_t count = symbols.size / sizeof(Elf64_Sym);
    if (!count || !(index->functions = malloc(count * sizeof *index->functions)))
        return;
    for (size_t i = 0; i < count; i++) {
        Elf64_Sym symbol;
        memcpy(&symbol, symbols.data + i * sizeof symbol, sizeof symbol);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size &&
            symbol.st_shndx != SHN_UNDEF)
            index->functions[index->count++] =
                (struct indexed_function){symbol.st_value, (uint32_t)symbol.st_size, symbol.st_name,
                                          ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL};
    }
    qsort(index->functions, index->count, sizeof *index->functions, compare_functions);
}

void function_index_deinit(struct function_index *index)
{
    free(index->functions);
    *index = (struct function_index){0};
}

static int rank_of(const struct indexed_function *function, const char *name)
{
    enum { IS_GLOBAL = 1, IS_PUBLIC = 2 };
    return (*name != '_' ? IS_PUBLIC : 0) | (function->is_global ? IS_GLOBAL : 0);
}

bool function_index_find(const struct function_index *index, uint64_t vaddr,
                         struct function_symbol *out)
{
    const struct indexed_function *functions = index->functions;
    size_t end = first_index(i, index->count, functions[i].start > vaddr);
    int best_rank = -1;
    for (size_t i = end; i-- > 0 && functions[i].start == functions[end - 1].start;) {
        const struct indexed_function *function = &functions[i];
        struct cursor c = cursor_at(index->strings, function->name_off);
        const char *name = cursor_string(&c);
        int rank = rank_of(function, name);
        if (vaddr - function->start >= function->size || !*name || rank < best_rank ||
            (rank == best_rank && strcmp(name, out->name) >= 0))
            continue;
        best_rank = rank;
        *out = (struct function_symbol){name, function->start, function->start + function->size};
    }
    return best_rank >= 0;
}
