/* dies.h: writes units of debugging entries, and the one abbreviation table that they share.
 *
 * Open an entry, add its attributes, write its children, close it. Abbreviations, and whether an
 * entry has children, follow from what was written. Entries refer to each other through labels,
 * which are numbers that the caller picks and may use before their entry is written. */
#pragma once

#include "base/arena.h"
#include "dwarfgen/write/lists.h"

enum { NO_LABEL = 0 };

enum patch_kind {
    PATCH_UNIT_U32,    /* the entry's offset in its unit */
    PATCH_UNIT_ULEB,   /* the same as a LEB128 number of PATCH_SIZE bytes */
    PATCH_SECTION_U32, /* its offset in the section */
};
enum { PATCH_SIZE = 4 };

/* A place that gets an entry's offset once it is known. */
struct patch {
    struct buffer *buffer;
    uint32_t pos, label, unit_off;
    enum patch_kind kind;
};

struct patches {
    struct patch *items;
    size_t count, capacity;
};

/* A DWARF expression. The positions of its patches count from its start. */
struct expression {
    struct buffer bytes;
    struct patches patches;
};

struct die_writer {
    struct sections *sections;
    struct lists lists; /* of the open unit */

    struct buffer *unit_section;
    size_t unit_off, abbrev_off;
    struct buffer shape, values; /* the abbreviation and attributes of the entry not yet written */
    size_t first_open_patch;
    struct strmap codes; /* by shape */
    struct arena shapes;
    VEC(uint32_t) offsets; /* by label */
    struct patches patches;
};

struct unit_header {
    unsigned version, type; /* DW_UT_ */
    uint64_t base;          /* the DW_AT_low_pc that its root will have, or zero */
    uint64_t id;            /* of a type or skeleton unit */
    uint32_t type_label;
};

/* Only one writer at a time may add to the sections. */
void dies_init(struct die_writer *w, struct sections *sections);
/* Fills in the references written so far, after which their labels can be used anew. */
void dies_resolve(struct die_writer *w);
/* Ends the abbreviation table. */
void dies_deinit(struct die_writer *w);

void dies_begin_unit(struct die_writer *w, struct unit_header header);
void dies_end_unit(struct die_writer *w, const struct spans *code);

void die_open(struct die_writer *w, unsigned tag, uint32_t label);
void die_close(struct die_writer *w);

void die_raw(struct die_writer *w, unsigned name, unsigned form, struct bytes value);
void die_flag(struct die_writer *w, unsigned name);
void die_unsigned(struct die_writer *w, unsigned name, uint64_t value);
void die_signed(struct die_writer *w, unsigned name, int64_t value);
void die_address(struct die_writer *w, unsigned name, uint64_t vaddr);
void die_section_offset(struct die_writer *w, unsigned name, uint64_t offset);
/* `text` must outlive the sections' string table. */
void die_string(struct die_writer *w, unsigned name, const char *text);
/* To an entry of the same unit, or of any. */
void die_passing_string(struct die_writer *w, unsigned name, struct buffer *text);
void die_reference(struct die_writer *w, unsigned name, uint32_t label);
void die_far_reference(struct die_writer *w, unsigned name, uint32_t label);
void die_expression(struct die_writer *w, unsigned name, const struct expression *expression);
/* DW_AT_low_pc and DW_AT_high_pc for one span, else DW_AT_ranges. */
void die_code(struct die_writer *w, const struct spans *spans);

/* An entry of the location list that lists_locations_begin opened. */
void dies_location(struct die_writer *w, struct span span, const struct expression *expression);

void expression_clear(struct expression *expression);
void expression_deinit(struct expression *expression);
