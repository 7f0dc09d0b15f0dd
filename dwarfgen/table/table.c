#include "dwarfgen/table/table.h"

void table_write(const struct model *model, struct catalog *catalog, struct table_sections *out)
{
    (void)model, (void)catalog, (void)out;
}
void table_add_sections(const struct table_sections *table, struct rewrite *rewrite)
{
    (void)table, (void)rewrite;
}
void table_deinit(struct table_sections *table)
{
    (void)table;
}
