#include "verifier/naming.h"

#include <ctype.h>

#include "base/text.h"

/* Longer names are cut in reports, which keeps a damaged string table from costing much time. */
enum { DESCRIPTION_LIMIT = 1024 };

const struct info_entry *naming_source(const struct debug_info *info,
                                       const struct info_entry *entry)
{
    for (int i = 0; i < NESTING_LIMIT && !entry->name && entry->origin; i++)
        entry = info_entry(info, entry->origin);
    return entry;
}

const char *naming_demangle(const char *linkage_name)
{
    const char *digits = linkage_name ? text_after(linkage_name, "_Z") : NULL;
    if (!digits || !isdigit((unsigned char)*digits))
        return NULL;
    char *name;
    unsigned long length = strtoul(digits, &name, 10);
    return length == strlen(name) ? name : NULL;
}

void naming_qualify(const struct debug_info *info, const struct info_entry *entry,
                    struct buffer *out)
{
    const struct info_entry *parent = info_entry(info, entry->parent);
    if (parent->parent && parent->name) {
        naming_qualify(info, parent, out);
        buffer_text(out, ".");
    }
    buffer_text(out, entry->name ? entry->name : "");
}

static void add_name(struct buffer *out, const char *name)
{
    buffer_add(out, name, strnlen(name, DESCRIPTION_LIMIT));
}

void naming_describe(const struct debug_info *info, const struct info_entry *entry,
                     struct buffer *out)
{
    const struct info_entry *function = info_enclosing(info, entry, DW_TAG_subprogram);
    const char *function_name = naming_source(info, function)->name;
    const struct info_entry *named = naming_source(info, entry);
    if (function_name) {
        const char *demangled = naming_demangle(function_name);
        add_name(out, demangled ? demangled : function_name);
        if (entry != function && named->name) {
            buffer_text(out, ": ");
            add_name(out, named->name);
        }
        return;
    }
    while (!named->name && named->parent)
        named = info_entry(info, named->parent);
    if (named->name)
        naming_qualify(info, named, out);
    else
        buffer_text(out, ".debug_info");
}
