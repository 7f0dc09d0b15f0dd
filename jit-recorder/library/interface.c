#include "jit-recorder/library/interface.h"

#include <stdio.h>
#include <string.h>

/* The slots are in the order of JIT_CALLBACKS. docs/new-dotnet.md says how to add a row. */
const struct jit_version jit_versions[] = {
    {"4bceb905-d550-4a5d-b1eb-276fff68d183", /* .NET 8 */
     170,
     {3,           4,  7,  8,  11,  12,  14,  35,  36,  37,
      JIT_NO_SLOT, 82, 92, 98, 100, 101, 113, 114, 138, JIT_NO_SLOT},
     .variable_size = 40,
     .variable_number_offset = 8,
     .has_call_offsets = true},
    {"d6218a78-9a34-4c6f-8db5-077a06022fae", /* .NET 9 */
     174,
     {4, 5, 9, 10, 13, 14, 16, 36, 37, 38, 41, 85, 95, 102, 104, 105, 118, 119, 143, JIT_NO_SLOT},
     .variable_size = 40,
     .variable_number_offset = 8,
     .has_call_offsets = true,
     .has_whole_links = true},
    {"7a8cbc56-9e19-4321-80b9-a0d2c578c945", /* .NET 10 */
     176,
     {4, 5, 9, 10, 13, 14, 16, 38, 39, 41, 44, 87, 97, 104, 106, 107, 120, 121, 144, JIT_NO_SLOT},
     .variable_size = 40,
     .variable_number_offset = 8,
     .has_whole_links = true},
    {"0d18a7df-af1f-4481-a72f-aa6cf8aa0a65", /* .NET 11 */
     184,
     {5, 6, 10, 11, 14, 15, 17, 38, 39, 41, 44, 87, 97, 104, 106, 107, 123, 124, 149, 18},
     .variable_size = 32,
     .variable_number_offset = 12,
     .has_whole_links = true},
    {0},
};

void jit_format_guid(const struct jit_guid *guid, char out[JIT_GUID_TEXT_SIZE])
{
    const uint8_t *rest = guid->rest;
    snprintf(out, JIT_GUID_TEXT_SIZE, "%08x-%04x-%04x-%02x%02x-%02x%02x%02x%02x%02x%02x",
             guid->first, guid->second, guid->third, rest[0], rest[1], rest[2], rest[3], rest[4],
             rest[5], rest[6], rest[7]);
}

const struct jit_version *jit_find_version(const char *guid)
{
    for (const struct jit_version *version = jit_versions; version->guid; version++)
        if (strcmp(version->guid, guid) == 0)
            return version;
    return NULL;
}
