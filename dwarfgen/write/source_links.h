/* source_links.h: lists the files that the program's lines are in, with how each can be had.
 *
 * Safe to deinit while zeroed. */
#pragma once

#include "dwarfgen/model.h"
#include "sourcelink/section.h"

struct source_links {
    struct sources runtime; /* the native files that have a link, which the caller adds */
    struct source_sections sections;
    size_t linked_count, embedded_count;
};

/* The sections stay empty if no PDB knew any file. */
void source_links_write(const struct model *model, struct source_links *links);
void source_links_deinit(struct source_links *links);
