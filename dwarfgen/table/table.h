/* table.h: writes the name table of stacks/name_table.h. Safe to release while zeroed. */
#pragma once

#include "dwarfgen/model.h"
#include "image/rewrite.h"

struct table_sections {
    struct buffer names, lines;
};

void table_write(const struct model *model, struct catalog *catalog, struct table_sections *out);
void table_add_sections(const struct table_sections *table, struct rewrite *rewrite);
void table_deinit(struct table_sections *table);
