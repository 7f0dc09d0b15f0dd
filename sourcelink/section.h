/* section.h: a program's source files in its ELF symbol file. docs/source.md has the format.
 *
 * The names start with ".debug" so that `strip` takes the sources out of an unstripped program, and
 * do not go on with "_" because dwz refuses a file with such a section that it does not know. */
#pragma once

#include "image/rewrite.h"
#include "sourcelink/sources.h"

#define LINKS_SECTION ".debug.aotsym.sourcelink"
#define EMBEDDED_SECTION ".debug.aotsym.embedded"

/* Safe to deinit while zeroed. */
struct source_sections {
    struct buffer links, embedded;
};

void source_sections_write(const struct sources *sources, struct source_sections *out);
/* The rewrite borrows the contents. */
void source_sections_add(const struct source_sections *sections, struct rewrite *rewrite);
void source_sections_deinit(struct source_sections *sections);

/* A file without the sections gives an empty list. The list borrows from the file. Errors name the
 * section, but not the file. */
bool source_sections_read(struct elf_file *file, struct sources *out, struct error *err);
