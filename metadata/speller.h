/* speller.h: the one place where C# names are made. docs/names.md shows the results.
 *
 * Results live as long as the assembly set. */
#pragma once

#include "base/buffer.h"
#include "metadata/type.h"

/* gdb demangles no name that is much longer. */
enum { LONGEST_METHOD_NAME = 1000 };

/* Starts as {.set = set}. */
struct speller {
    struct assembly_set *set;
    struct buffer text; /* a stack: whoever adds to it takes that off again */
    struct intmap short_names, qualified_names, full_names;
};

void speller_deinit(struct speller *speller);

/* Of the definitions that share a name, the first to claim it is written plainly, and later ones
 * with their namespace or assembly. Spelling a definition claims its name too. */
void speller_claim(struct speller *speller, struct definition *definition);

const struct managed_type *spell_type(struct speller *speller, struct ecma_type *type);
/* Fills in the names and positions of `out`. With a `role`, the name is that of a stub for the
 * method, or for its owner if the method has no name. False if its assembly proves damaged. */
bool spell_method(struct speller *speller, const struct ecma_method *method, const char *role,
                  struct managed_method *out);

/* What the two halves of the speller share. Each adds to `text`. */

/* Replaces what tools would take for a symbol version or a C++ scope, or could not print. */
void speller_add_identifier(struct speller *speller, struct slice name);
/* Appends a name likewise, and also replaces the character `unwanted` in it. */
void speller_add_replacing(struct speller *speller, struct slice name, char unwanted);
/* A type as it is written among arguments or parameters. */
void speller_add_brief(struct speller *speller, struct ecma_type *type);
/* A type and those that enclose it, without a namespace and never as a keyword. */
void speller_add_path(struct speller *speller, struct ecma_type *type);
/* The arguments of a named type or a list from `first` on, in brackets, if there are any. */
void speller_add_arguments(struct speller *speller, struct ecma_type *type, size_t first);
/* Moves the text from `start` on into the arena. */
const char *speller_take(struct speller *speller, size_t start);
