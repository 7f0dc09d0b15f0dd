#include "dwarfgen/passes/source_text.h"

#include "base/mapping.h"
#include "sourcelink/sources.h"

struct source_text {
    bool was_tried;
    struct mapping mapping;
    VEC(size_t) line_starts; /* with one more for the end */
};

static void open_source(struct source_text *file, const struct source *source)
{
    struct error ignored;
    if (!source || !source->checksum.kind || *source->path != '/' ||
        !mapping_open(&file->mapping, source->path, &ignored))
        return;
    struct bytes text = file->mapping.bytes;
    if (text.size > SOURCE_SIZE_LIMIT || !checksum_matches(&source->checksum, text))
        return;
    vec_push(&file->line_starts, 0);
    for (size_t pos = 0; pos < text.size; pos++)
        if (text.data[pos] == '\n' || pos + 1 == text.size)
            vec_push(&file->line_starts, pos + 1);
}

struct source_texts source_texts_new(const struct model *model)
{
    return (struct source_texts){model,
                                 memory_zeroed(model->files.count + 1, sizeof(struct source_text))};
}

void source_texts_free(struct source_texts *texts)
{
    for (size_t i = 0; i < texts->model->files.count; i++) {
        mapping_close(&texts->items[i].mapping);
        vec_deinit(&texts->items[i].line_starts);
    }
    free(texts->items);
}

struct slice source_texts_line(struct source_texts *texts, uint32_t file, uint32_t line)
{
    struct source_text *text = &texts->items[file];
    if (!text->was_tried)
        open_source(text, texts->model->sources.items[file]);
    text->was_tried = true;
    if (!line || line >= text->line_starts.count)
        return slice_of("");
    const size_t *starts = text->line_starts.items;
    return (struct slice){(const char *)text->mapping.bytes.data + starts[line - 1],
                          starts[line] - starts[line - 1]};
}
