/* layout.h: the blocks and rows of a nettrace stream, as its reader and its writer both see them.
 *
 * A stream is a series of blocks, and an event block is a series of rows. Versions 4 and 5 wrap
 * each block in a FastSerialization object, and both call themselves 4. Version 6 has a word of
 * size and kind before each. See NetTraceFormat*.md in microsoft/perfview. */
#pragma once

#include "base/cursor.h"

#define NETTRACE_MAGIC "Nettrace"
/* Follows the magic in version 4: a string with its 32-bit length. */
#define SERIALIZATION_MAGIC "\x14\0\0\0!FastSerialization.1"

/* The tags of FastSerialization. A null ends the stream. */
enum { TAG_NULL = 1, TAG_BEGIN = 5, TAG_END = 6 };
/* The versions of its objects: the first, and all the others. */
enum { TRACE_OBJECT_VERSION = 4, BLOCK_OBJECT_VERSION = 2 };

/* Numbered as in version 6. */
enum block_kind {
    BLOCK_END,
    BLOCK_TRACE,
    BLOCK_EVENTS,
    BLOCK_METADATA,
    BLOCK_SEQUENCE_POINT,
    BLOCK_STACKS,
    BLOCK_THREADS,
    BLOCK_REMOVED_THREADS,
    BLOCK_LABELS,
    BLOCK_UNKNOWN, /* or above */
};

/* The type of the object that holds such a block in version 4, or NULL if it has no such blocks. */
static inline const char *block_type_name(enum block_kind kind)
{
    static const char *const names[BLOCK_UNKNOWN] = {
        [BLOCK_TRACE] = "Trace",
        [BLOCK_EVENTS] = "EventBlock",
        [BLOCK_METADATA] = "MetadataBlock",
        [BLOCK_SEQUENCE_POINT] = "SPBlock",
        [BLOCK_STACKS] = "StackBlock",
    };
    return kind < BLOCK_UNKNOWN ? names[kind] : NULL;
}

/* A block borrows its bytes. */
struct block {
    enum block_kind kind;
    uint64_t stream_off;
    /* What precedes a block that was read: in version 4 the object's tags and type, and in version
     * 6 the word. The first block's opening begins with the start of the stream. */
    struct bytes opening;
    struct bytes content;
};

/* A block of rows begins with its header's size, its flags, and the times of its first and last. */
enum { ROWS_HEADER_SIZE = 20, ROWS_ARE_COMPRESSED = 1 };

/* A compressed row begins with these flags. A field that it leaves out is as in the row before. */
enum {
    ROW_HAS_METADATA = 1,
    ROW_HAS_CAPTURE = 2, /* the sequence number, the capturing thread and the processor */
    ROW_HAS_THREAD = 4,
    ROW_HAS_STACK = 8,
    ROW_HAS_ACTIVITY = 16, /* in version 6, a label list */
    ROW_HAS_RELATED_ACTIVITY = 32,
    ROW_IS_SORTED = 64,
    ROW_HAS_SIZE = 128,
};

enum { ACTIVITY_ID_SIZE = 16 };

/* An event, or in a metadata block of version 4 a type of event, with its ids unresolved. */
struct row {
    uint32_t metadata_id, sequence, processor, stack_id, label_id;
    uint64_t thread, capture_thread; /* ids in version 4, and indexes in 6 */
    uint64_t ticks;
    uint8_t activities[2][ACTIVITY_ID_SIZE]; /* of version 4: its own, and the related one */
    bool is_sorted;
    struct bytes payload;
};
