/* table_format.h: what the name table's reader and writer share. See docs/name-table.md. */
#pragma once

enum { TABLE_VERSION = 1, TABLE_BLOCK_LENGTH = 16 };

#define NAMES_MAGIC "AOTN"
#define LINES_MAGIC "AOTL"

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

    PART_LINES, /* the first of the lines section */
    PART_FILES,
    PART_COUNT
};

/* The low bits of an entry's first number, whose high bits are its distance from the last one. */
enum { CODE_KIND_MASK = 3, CODE_IS_PLUMBING = 4, CODE_HAS_ASSEMBLY = 8, CODE_FLAG_BITS = 4 };
enum { LINE_IS_NONE = 1, LINE_HAS_FILE = 2, LINE_FOLLOWS_CALL = 4, LINE_FLAG_BITS = 3 };
enum { FRAME_ROLE_MASK = 3, FRAME_FLAG_BITS = 2 };
