/* table_format.h: what the name table's reader and writer share. See docs/name-table.md. */
#pragma once

enum { TABLE_VERSION = 1, TABLE_BLOCK_LENGTH = 16 };

#define NAMES_MAGIC "AOTN"
#define LINES_MAGIC "AOTL"

/* Each section has a run of these parts. */
enum inlining_part {
    INLINING_CODE,
    INLINING_COPIES,
    INLINING_METHODS,
    INLINING_NAMES,
    INLINING_WORDS,
    INLINING_PART_COUNT
};

/* A section lists its parts in this order. New ones are added at the end of a section's list. */
enum table_part {
    PART_FACTS,
    PART_CODE,
    PART_CODE_NAMES,
    PART_TYPES,
    PART_TYPE_NAMES,
    PART_WORDS,
    PART_ASSEMBLIES,
    PART_OWN_ASSEMBLIES,
    PART_FRAMES,
    PART_FRAME_RULES,
    PART_TRAITS,
    PART_CALLS,
    PART_SOLE_JUMPERS,
    PART_INLINING, /* the first of the inlining_parts, as far as the user's methods need them */

    PART_LINES = PART_INLINING + INLINING_PART_COUNT, /* the first of the lines section */
    PART_FILES,
    PART_INLINED_LINES,
    PART_COPY_LINES,
    PART_PLAIN_CALLS,
    PART_ALL_INLINING, /* the first of the inlining_parts, which replace those above */
    PART_COUNT = PART_ALL_INLINING + INLINING_PART_COUNT
};

/* The low bits of an entry's first number, whose high bits are its distance from the last one. */
enum { CODE_KIND_MASK = 3, CODE_IS_PLUMBING = 4, CODE_HAS_ASSEMBLY = 8, CODE_FLAG_BITS = 4 };
enum { LINE_IS_NONE = 1, LINE_HAS_FILE = 2, LINE_FOLLOWS_CALL = 4, LINE_FLAG_BITS = 3 };
enum { FRAME_ROLE_MASK = 3, FRAME_FLAG_BITS = 2 };
enum { INLINED_HAS_COPY = 1, INLINED_FLAG_BITS = 1 };
enum { INLINEE_IS_PLUMBING = 1, INLINEE_FLAG_BITS = 1 };
enum { CALL_IS_JUMP = 1, CALL_IS_BY_POINTER = 2, CALL_FLAG_BITS = 2 };

/* The second number of a call that is not by pointer. From the last on, it counts code entries. */
enum { CALL_TO_NATIVE, CALL_TO_THROW, CALL_TO_FIRST_METHOD };
