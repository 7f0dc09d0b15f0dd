/* elf_notes.h: the notes of one PT_NOTE segment, from a file, a core file or a module's memory. */
#pragma once

#include "base/cursor.h"

/* Borrows from the segment. */
struct elf_note {
    const char *owner;
    uint32_t type;
    struct bytes contents;
};

/* Reads the next note. The cursor must have begun at the segment's first byte, and `alignment` is
 * the segment's p_align. False at the end, and at a note that is cut short, where the cursor fails.
 */
bool elf_note_next(struct cursor *c, uint64_t alignment, struct elf_note *out);
/* The GNU build id among a segment's notes; empty if there is none. */
struct bytes elf_notes_build_id(struct bytes notes, uint64_t alignment);
