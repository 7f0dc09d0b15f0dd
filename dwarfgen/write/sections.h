/* sections.h: the DWARF sections being written, all in the 32-bit format. Starts zeroed. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"

enum debug_section {
    DEBUG_INFO,
    DEBUG_TYPES,
    DEBUG_ABBREV,
    DEBUG_STR,
    DEBUG_LINE,
    DEBUG_LOC,
    DEBUG_LOCLISTS,
    DEBUG_RANGES,
    DEBUG_RNGLISTS,
    DEBUG_ARANGES,
    DEBUG_FRAME,
    DEBUG_SECTION_COUNT,
};

extern const char *const debug_section_names[DEBUG_SECTION_COUNT];

struct sections {
    struct buffer of[DEBUG_SECTION_COUNT];
    struct intmap strings; /* by their hash, their offset plus one */
    struct known_string {
        const char *text;
        uint64_t offset;
    } * recent; /* by their address in memory */
};

/* The offset in `.debug_str` of a whole copy of `text`, which must stay as it is, and where it is,
 * during further calls. */
uint64_t sections_string(struct sections *sections, const char *text);
/* Adds a string like the function above, for text that the caller will not keep. */
uint64_t sections_passing_string(struct sections *sections, const char *text, size_t length);
/* Lets the texts so far go away. */
void sections_forget_texts(struct sections *sections);
void sections_deinit(struct sections *sections);

/* A record starts with its own length. `record_begin` returns the position for `record_end`. */
static inline size_t record_begin(struct buffer *b)
{
    buffer_u32(b, 0);
    return b->size - 4;
}

static inline void record_end(struct buffer *b, size_t start)
{
    buffer_patch_u32(b, start, b->size - start - 4);
}
