/* note.h: ELF notes, in a core file or in a module's memory. */
#pragma once

#include "base/cursor.h"

struct note {
    const char *owner;
    uint32_t type;
    struct bytes contents;
};

/* False at the end, and at a note that is cut short; the cursor has then failed. */
static inline bool note_next(struct cursor *c, struct note *out)
{
    if (!cursor_left(c))
        return false;
    uint64_t owner_size = cursor_u32(c), size = cursor_u32(c);
    out->type = cursor_u32(c);
    struct bytes owner = cursor_bytes(c, (owner_size + 3) & ~3ULL);
    out->owner = owner.data && memchr(owner.data, 0, owner.size) ? (const char *)owner.data : "";
    out->contents = cursor_bytes(c, size);
    if (cursor_left(c))
        cursor_take(c, -size & 3);
    return !c->failed;
}
