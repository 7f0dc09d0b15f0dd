#include "dwarfgen/write/sections.h"

#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/memory.h"

enum { RECENT_COUNT = 8191 };

const char *const debug_section_names[DEBUG_SECTION_COUNT] = {
    [DEBUG_INFO] = ".debug_info",         [DEBUG_TYPES] = ".debug_types",
    [DEBUG_ABBREV] = ".debug_abbrev",     [DEBUG_STR] = ".debug_str",
    [DEBUG_LINE] = ".debug_line",         [DEBUG_LOC] = ".debug_loc",
    [DEBUG_LOCLISTS] = ".debug_loclists", [DEBUG_RANGES] = ".debug_ranges",
    [DEBUG_RNGLISTS] = ".debug_rnglists", [DEBUG_ARANGES] = ".debug_aranges",
    [DEBUG_FRAME] = ".debug_frame",
};

uint64_t sections_passing_string(struct sections *sections, const char *text, size_t length)
{
    struct buffer *b = &sections->of[DEBUG_STR];
    union map_value *slot = intmap_slot(&sections->strings, XXH3_64bits(text, length));
    if (!slot->number || strncmp((const char *)b->data + slot->number - 1, text, length + 1) != 0) {
        slot->number = b->size + 1;
        buffer_add(b, text, length + 1);
    }
    return slot->number - 1;
}

uint64_t sections_string(struct sections *sections, const char *text)
{
    if (!sections->recent)
        sections->recent = memory_zeroed(RECENT_COUNT, sizeof *sections->recent);
    struct known_string *known = &sections->recent[(uintptr_t)text % RECENT_COUNT];
    if (known->text != text)
        *known = (struct known_string){text, sections_passing_string(sections, text, strlen(text))};
    return known->offset;
}

void sections_forget_texts(struct sections *sections)
{
    free(sections->recent);
    sections->recent = NULL;
}

void sections_deinit(struct sections *sections)
{
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
        buffer_deinit(&sections->of[i]);
    intmap_deinit(&sections->strings);
    sections_forget_texts(sections);
}
