/* source_text.h: the lines of the model's source files, where those are at hand.
 *
 * A file is opened when it is first needed, and counts only if it has the PDB's checksum. */
#pragma once

#include "dwarfgen/model.h"

struct source_texts {
    const struct model *model;
    struct source_text *items;
};

struct source_texts source_texts_new(const struct model *model);
void source_texts_free(struct source_texts *texts);

/* With its line break. Empty if the file is not at hand, or has no such line. */
struct slice source_texts_line(struct source_texts *texts, uint32_t file, uint32_t line);
