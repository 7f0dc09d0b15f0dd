#include "eventpipe/format/code_records.h"

#include "eventpipe/format/events.h"

struct name_parts name_parts_of(const char *name)
{
    size_t length = strlen(name), dot = 0, name_end = length;
    int depth = 0;
    for (size_t i = 0; i < length; i++) {
        bool is_separator = name[i] == '.' && i && name[i - 1] != '.'; /* unlike that of ".ctor" */
        if (name[i] == '(' && !depth)
            name_end = i;
        if (is_separator && !depth) {
            dot = i;
            name_end = length;
        }
        if (name[i] == '<' || name[i] == '(')
            depth++;
        else if (depth && (name[i] == '>' || name[i] == ')'))
            depth--;
    }
    if (!dot && strchr(name, '.')) {
        dot = (size_t)(strchr(name, '.') - name);
        name_end = length;
    }
    return (struct name_parts){dot, dot ? dot + 1 : 0, name_end};
}

void method_record_write(const struct method_record *method, struct sink *out)
{
    struct name_parts parts = name_parts_of(method->name);
    uint32_t flags = METHOD_JITTED;
    if (method->is_plumbing)
        flags |= METHOD_PLUMBING;
    if (method->is_native)
        flags |= METHOD_NATIVE;
    sink_u64(out, method->start);
    sink_u64(out, method->module_id);
    sink_u64(out, method->start);
    sink_u32(out, method->end - method->start);
    sink_u32(out, 0); /* the metadata token */
    sink_u32(out, flags);
    sink_utf16_part(out, method->name, parts.owner_end);
    sink_utf16_part(out, method->name + parts.name_start, parts.name_end - parts.name_start);
    sink_utf16(out, method->name + parts.name_end);
    sink_u16(out, CLR_INSTANCE);
}

void module_record_write(const struct module_record *module, struct sink *out)
{
    sink_u64(out, module->id);
    sink_u64(out, module->assembly_id);
    sink_u32(out, module->flags);
    sink_u32(out, 0); /* reserved */
    sink_utf16(out, module->path);
    sink_utf16(out, ""); /* the native image's path */
    sink_u16(out, CLR_INSTANCE);
}
