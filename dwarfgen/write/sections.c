#include "dwarfgen/write/sections.h"

const char *const debug_section_names[DEBUG_SECTION_COUNT] = {
    [DEBUG_INFO] = ".debug_info",         [DEBUG_TYPES] = ".debug_types",
    [DEBUG_ABBREV] = ".debug_abbrev",     [DEBUG_STR] = ".debug_str",
    [DEBUG_LINE] = ".debug_line",         [DEBUG_LOC] = ".debug_loc",
    [DEBUG_LOCLISTS] = ".debug_loclists", [DEBUG_RANGES] = ".debug_ranges",
    [DEBUG_RNGLISTS] = ".debug_rnglists", [DEBUG_ARANGES] = ".debug_aranges",
    [DEBUG_FRAME] = ".debug_frame",
};

uint64_t sections_string(struct sections *sections, const char *text)
{
    size_t length = strlen(text);
    union map_value *slot = strmap_slot(&sections->strings, text, length);
    if (!slot->number) {
        slot->number = sections->of[DEBUG_STR].size + 1;
        buffer_add(&sections->of[DEBUG_STR], text, length + 1);
    }
    return slot->number - 1;
}

void sections_deinit(struct sections *sections)
{
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
        buffer_deinit(&sections->of[i]);
    strmap_deinit(&sections->strings);
}
