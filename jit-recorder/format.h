/* format.h: what the writer and the reader of a record agree on. docs/record.md has the layout. */
#pragma once

#define RECORD_MAGIC "AOTSYMJR"

enum {
    RECORD_MAGIC_SIZE = sizeof RECORD_MAGIC - 1,
    /* Raise it with any change to what a record holds. The tests then publish anew. */
    RECORD_VERSION = 1,
    /* The kind of a use or a mapping is in the low bits of its first number. */
    RECORD_KIND_BITS = 2,
    /* The deepest nesting of types, which a caller may therefore walk by recursion. */
    RECORD_MAX_TYPE_DEPTH = 256,
};

/* In the file's order. An entry refers only to earlier tables, and a type to earlier types. */
enum record_table {
    RECORD_ASSEMBLIES,
    RECORD_TYPES,
    RECORD_DEFINITIONS,
    RECORD_METHODS,
    RECORD_ILS,
    RECORD_BODIES,
    RECORD_TABLE_COUNT,
};

/* Set in a definition's token if it stands for that method's async variant. */
#define RECORD_ASYNC_VARIANT 0x80000000U
