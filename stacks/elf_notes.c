#include "stacks/elf_notes.h"

#include <elf.h>

/* The last note may lack its padding. */
static void skip_padding(struct cursor *c, uint64_t alignment)
{
    size_t step = alignment == 8 ? 8 : 4, excess = c->pos % step;
    if (excess && cursor_left(c))
        cursor_take(c, step - excess);
}

bool elf_note_next(struct cursor *c, uint64_t alignment, struct elf_note *out)
{
    if (!cursor_left(c))
        return false;
    uint32_t owner_size = cursor_u32(c), size = cursor_u32(c);
    out->type = cursor_u32(c);
    struct bytes owner = cursor_bytes(c, owner_size);
    bool is_terminated = owner.size && memchr(owner.data, 0, owner.size);
    out->owner = is_terminated ? (const char *)owner.data : "";
    skip_padding(c, alignment);
    out->contents = cursor_bytes(c, size);
    skip_padding(c, alignment);
    return !c->failed;
}

struct bytes elf_notes_build_id(struct bytes notes, uint64_t alignment)
{
    struct cursor c = cursor_at(notes, 0);
    for (struct elf_note note; elf_note_next(&c, alignment, &note);)
        if (note.type == NT_GNU_BUILD_ID && strcmp(note.owner, "GNU") == 0)
            return note.contents;
    return (struct bytes){0};
}
