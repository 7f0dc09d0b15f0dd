#include "dwarfgen/write/source_links.h"

/* False if no PDB knew any of them. */
static bool list_managed(const struct model *model, struct sources *out)
{
    bool *is_used = memory_zeroed(model->files.count, sizeof *is_used), is_any_known = false;
    vec_each (method, &model->methods) {
        vec_each (row, &(*method)->rows)
            is_used[row->file] |= row->line != 0;
        vec_each (copy, &(*method)->copies)
            is_used[copy->call_file] |= copy->call_line != 0;
    }
    for (size_t i = 0; i < model->files.count; i++) {
        const struct source *known = model->sources.items[i];
        struct source file = known ? *known : (struct source){0};
        file.path = model->files.items[i];
        if (is_used[i])
            sources_add(out, file);
        is_any_known |= known != NULL;
    }
    free(is_used);
    return is_any_known;
}

void source_links_write(const struct model *model, struct source_links *links)
{
    struct sources all = {0};
    if (list_managed(model, &all)) {
        vec_each (file, &links->runtime.files)
            sources_add(&all, *file);
        vec_each (file, &all.files) {
            links->linked_count += file->url != NULL;
            links->embedded_count += file->is_embedded;
        }
        source_sections_write(&all, &links->sections);
    }
    sources_deinit(&all);
}

void source_links_deinit(struct source_links *links)
{
    sources_deinit(&links->runtime);
    source_sections_deinit(&links->sections);
}
