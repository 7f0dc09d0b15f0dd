/* symbols.h: the symbol table, with the model's names added to those of the linker. */
#pragma once

#include "base/buffer.h"
#include "dwarfgen/model.h"

/* Starts zeroed. */
struct symbol_table {
    struct buffer entries; /* Elf64_Sym, local ones first */
    struct buffer names;
    size_t local_count, dropped_count;
};

void symbols_write(const struct model *model, struct symbol_table *out);
void symbols_deinit(struct symbol_table *table);
