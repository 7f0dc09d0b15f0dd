#include "inspect/heap/symbols.h"

#include "base/text.h"

void symbols_each(const struct target *target, const char *prefix, symbol_visitor *visit,
                  void *context)
{
    const struct target_module *program = target->program;
    struct cursor symbols = cursor_at(elf_file_data(&program->symbols->file, ".symtab"), 0);
    struct bytes names = elf_file_data(&program->symbols->file, ".strtab");
    for (const uint8_t *entry; (entry = cursor_take(&symbols, sizeof(Elf64_Sym)));) {
        Elf64_Sym symbol;
        memcpy(&symbol, entry, sizeof symbol);
        struct cursor name = cursor_at(names, symbol.st_name);
        const char *rest = text_after(cursor_string(&name), prefix);
        if (rest)
            visit(context, rest, program->module.bias + symbol.st_value);
    }
}
