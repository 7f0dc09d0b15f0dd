/* words.h: packs names into a few bytes each.
 *
 * Neighbouring names mostly differ in one stretch, and a few thousand words, such as "Get" and
 * ".Value", spell all of them. The commonest words get the shortest numbers, so all names are
 * added before any is written. Names are borrowed. A zeroed packer is empty. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "base/vec.h"

struct name_edit {
    uint32_t kept, dropped, word_count;
};

/* Names as edits of the one before. */
struct name_list {
    VEC(struct name_edit) edits;
    VEC(uint32_t) words;
    const char *last;
    size_t last_length;
};

struct word {
    const char *text;
    uint32_t length, uses, number;
};

struct word_packer {
    VEC(struct word) words;
    struct strmap indexes; /* into `words`, plus one */
};

void words_add_name(struct word_packer *packer, struct name_list *list, const char *name);
/* Numbers the words and writes them. */
void words_write(struct word_packer *packer, struct buffer *out);
/* Then writes a list, and releases it. */
void words_write_names(const struct word_packer *packer, struct name_list *list,
                       struct buffer *out);
void words_deinit(struct word_packer *packer);
