/* lists.h: one unit's range lists and location lists, in the format of its DWARF version. */
#pragma once

#include "dwarfgen/span.h"
#include "dwarfgen/write/sections.h"

struct lists {
    struct sections *sections;
    unsigned version;
    uint64_t unit_base; /* the unit's DW_AT_low_pc */
    uint64_t list_base; /* what the open location list counts from */
    /* Where this unit's parts of the DWARF 5 sections start, plus one; zero until first used. */
    size_t loclists_header, rnglists_header;
};

/* Returns the list's offset, for DW_AT_ranges. */
uint64_t lists_ranges(struct lists *lists, const struct spans *spans);

/* Returns the list's offset, for DW_AT_location. */
uint64_t lists_locations_begin(struct lists *lists);
/* Adds an entry for a span that is not empty. Its expression ends the section for now. */
void lists_location(struct lists *lists, struct span span, struct bytes expression);
void lists_locations_end(struct lists *lists);
struct buffer *lists_location_section(const struct lists *lists);

/* Ends the unit at `unit_off` in `.debug_info`, and indexes its code in `.debug_aranges`. */
void lists_finish_unit(struct lists *lists, uint64_t unit_off, const struct spans *code);
