#include "dwarfgen/write/awaits.h"

#include "base/text.h"
#include "sourcelink/sources.h"

/* The line table may have moved the method's file off a path that two assemblies share. */
static const char *path_of(const struct model *model, const struct method *method,
                           const char *document)
{
    const struct source *source = method->rows.count ? model->sources.items[method->file] : NULL;
    return source && text_equal(source->path, document) ? model->files.items[method->file]
                                                        : document;
}

static void write_record(const struct model *model, const struct method *method,
                         const struct method_source *source, struct buffer *out)
{
    buffer_string(out, method->identity->owner->full_name);
    buffer_uleb(out, method->code.start);
    buffer_uleb(out, source->await_count);
    const char *file = "";
    for (size_t i = 0; i < source->await_count; i++) {
        const struct sequence_point *point = &source->points[source->awaits[i].point];
        buffer_uleb(out, source->awaits[i].state);
        buffer_uleb(out, point->line);
        buffer_string(
            out, text_equal(point->document, file) ? "" : path_of(model, method, point->document));
        file = point->document;
    }
}

/* The line table has the lines of its awaits, so a reader only needs to know what it is. */
static void write_runtime_async(const struct method *method, struct buffer *out)
{
    buffer_string(out, "");
    buffer_uleb(out, method->code.start);
    buffer_uleb(out, 0);
}

void awaits_write(const struct model *model, struct catalog *catalog, struct buffer *out)
{
    buffer_u32(out, AWAITS_VERSION);
    vec_each (method, &model->methods) {
        const struct managed_method *identity = (*method)->identity;
        if (identity && identity->is_runtime_async)
            write_runtime_async(*method, out);
        if (!identity || !identity->owner || identity->is_stub ||
            !text_equal(identity->name, "MoveNext"))
            continue;
        const struct method_source *source = catalog_source(catalog, identity);
        if (source && source->is_async)
            write_record(model, *method, source, out);
    }
}
