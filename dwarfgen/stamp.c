#include "dwarfgen/stamp.h"

#include <inttypes.h>

#include "base/text.h"

enum { STAMP_FORMAT = 1 };

static void parse_version(const char *text, unsigned out[3])
{
    char *end;
    for (int i = 0; i < 3; i++, text = end + (*end == '.'))
        out[i] = (unsigned)strtoul(text, &end, 10);
}

struct stamp stamp_make(uint64_t inputs, bool keep_unproven)
{
    struct stamp stamp = {.inputs = inputs, .keep_unproven = keep_unproven};
    parse_version(AOTSYM_VERSION, stamp.version);
    return stamp;
}

void stamp_write(const struct stamp *stamp, struct buffer *out)
{
    buffer_printf(out, "format %d\nversion %u.%u.%u\ninputs %016" PRIx64 "\nkeep-unproven %d\n",
                  STAMP_FORMAT, stamp->version[0], stamp->version[1], stamp->version[2],
                  stamp->inputs, stamp->keep_unproven);
    buffer_printf(out, "recorded %d\n", stamp->is_recorded);
}

bool stamp_read(const struct elf_file *file, struct stamp *out)
{
    const struct section *section = elf_file_section(file, STAMP_SECTION);
    *out = (struct stamp){0};
    if (!section)
        return false;

    struct buffer text = {0};
    buffer_add(&text, section->data.data, section->data.size);
    for (char *rest = (char *)buffer_cstring(&text), *line; (line = strsep(&rest, "\n"));) {
        if (text_after(line, "version "))
            parse_version(text_after(line, "version "), out->version);
        else if (text_after(line, "inputs "))
            out->inputs = strtoull(text_after(line, "inputs "), NULL, 16);
        else if (text_equal(line, "keep-unproven 1"))
            out->keep_unproven = true;
    }
    buffer_deinit(&text);
    return true;
}

enum stamp_verdict stamp_compare(const struct stamp *found, const struct stamp *wanted)
{
    for (int i = 0; i < 3; i++)
        if (found->version[i] != wanted->version[i])
            return found->version[i] < wanted->version[i] ? STAMP_OLDER : STAMP_CURRENT;
    if (wanted->inputs && found->inputs != wanted->inputs)
        return STAMP_OTHER_INPUTS;
    return found->keep_unproven == wanted->keep_unproven ? STAMP_CURRENT : STAMP_OTHER_OPTIONS;
}
