/* symbols.h: the symbol table, with the model's names added to those of the linker. */
#pragma once

#include "dwarfgen/model.h"
#include "image/rewrite.h"

/* Starts zeroed, but for `file`. The names are too many to hold, and are streamed into that. */
struct symbol_table {
    struct rewrite *file;
    struct buffer leading, locals, globals; /* Elf64_Sym, in the order of the table */
    struct buffer names;                    /* those that are not yet in the file */
    uint64_t written_size;
    size_t dropped_count;
    bool has_failed;
    struct error err;
};

/* The linker's symbols come first, and need only the model's labels and frames. */
void symbols_carry(const struct model *model, struct symbol_table *table);
/* Adds the model's symbols. Also reports a failure of symbols_carry. */
bool symbols_write(const struct model *model, struct symbol_table *table, struct error *err);
void symbols_add_sections(struct symbol_table *table);
void symbols_deinit(struct symbol_table *table);
