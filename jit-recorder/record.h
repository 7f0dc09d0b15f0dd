/* record.h: reads what the recorder wrote down while the compiler ran. docs/record.md has the
 * format.
 *
 * The file's bytes are borrowed and must outlive the `struct record`. Opening checks every number
 * that refers into a table, and reading a body checks that body's, so a caller may index with them.
 * Offsets in IL are not checked against it, and those in code go up to its size, inclusive.
 * The order of the tables and bodies is that of the compiler's threads, and means nothing. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/vec.h"

/* The record of NAME.o lies beside it, under NAME and this suffix. */
#define RECORD_SUFFIX ".aotsym-record"

/* For an IL offset or a table index that is not known. */
#define RECORD_UNKNOWN UINT32_MAX

struct record_types {
    const uint32_t
        *items; /* indexes in record.types, each lower than that of the type they are in */
    size_t count;
};

enum record_type_kind {
    RECORD_TYPE_NAMED, /* its parts are its type arguments */
    RECORD_TYPE_VECTOR,
    RECORD_TYPE_ARRAY,
    RECORD_TYPE_POINTER,
    RECORD_TYPE_OTHER, /* a function pointer, or whatever else the JIT cannot take apart */
};

struct record_type {
    enum record_type_kind kind;
    uint32_t rank;        /* of an array */
    const char *assembly; /* of a named type: the simple name, or "" */
    const char *name;     /* of a named type: "Namespace.Outer+Inner`1" */
    struct record_types parts;
};

/* A method without its type arguments. */
struct record_definition {
    const char *assembly; /* the simple name, or "" */
    uint32_t token;       /* in MethodDef; zero if the compiler made the method */
    const char *name;
    bool is_async_variant; /* the form of that method that takes a continuation, since .NET 11 */
};

struct record_method {
    uint32_t definition, owner; /* indexes in record.definitions and record.types */
    struct record_types arguments;
};

/* Each stretch of IL runs up to its end. */
struct record_clause {
    uint32_t try_start, try_end, handler_start, handler_end;
    uint32_t filter_start; /* `handler_start` if there is no filter */
    bool is_finally;
};

/* A method's IL as the JIT got it, which since .NET 9 may differ from the assembly's. Every IL
 * offset and token in a record is one of this IL. */
struct record_il {
    struct bytes code;
    const struct record_clause *clauses;
    size_t clause_count;
};

enum record_use_kind {
    RECORD_USE_CALL,      /* the value is an index in record.definitions */
    RECORD_USE_INTRINSIC, /* likewise, for a call that the JIT may replace with other code */
    RECORD_USE_FIELD,     /* the value is the offset of an instance field */
};

/* What the compiler answered when the JIT asked about a token. The JIT does not ask about code that
 * it already knows to be dead. */
struct record_use {
    enum record_use_kind kind;
    uint32_t token, value;
    uint32_t count; /* how often it asked and got this answer */
};

/* The compiled method itself, which comes first, or one copy of a method inlined into it. Copies
 * are in the order in which the JIT inlined them, so each comes after its parent. */
struct record_node {
    uint32_t method;
    uint32_t il;          /* index in record.ils, or unknown */
    uint32_t parent;      /* zero in the first node */
    uint32_t call_offset; /* in the parent's IL; unknown where the JIT does not report it */
    uint32_t call_token;  /* that call's operand, even if it was devirtualized; zero if unknown */
    bool has_uses;        /* else nothing is known of them */
    const struct record_use *uses; /* by token */
    size_t use_count;
};

enum record_mapping_kind {
    RECORD_STATEMENT, /* one of the JIT's statements begins, which came from this IL */
    RECORD_UNMAPPED,  /* code that came from no IL begins */
    RECORD_PROLOGUE,
    RECORD_EPILOGUE,
};

struct record_mapping {
    enum record_mapping_kind kind;
    uint32_t code_offset;     /* from the method's start; its funclets count on from its body */
    uint32_t node, il_offset; /* of a statement */
};

/* The JIT's own numbers for a variable that has one range, whose bounds the compiler drops. */
struct record_range {
    int32_t variable; /* arguments, `this` first, then locals; negative for hidden ones */
    uint32_t code_start, code_end;
};

struct record_body {
    uint32_t code_size;
    const struct record_node *nodes; /* at least one */
    size_t node_count;
    const struct record_mapping *mappings; /* by code offset, and else in the JIT's order */
    size_t mapping_count;
    const struct record_range *ranges;
    size_t range_count;
};

/* A compiled method. */
struct record_entry {
    uint32_t method, code_size;
    struct bytes encoded;
};

/* Safe to close while zeroed. */
struct record {
    VEC(struct record_type) types;
    VEC(struct record_definition) definitions;
    VEC(struct record_method) methods;
    VEC(struct record_il) ils;
    VEC(struct record_entry) entries;
    uint64_t object_size, object_hash;
    struct arena arena;
};

/* The index in `definitions` for one in `methods`. */
static inline uint32_t record_definition_of(const struct record *record, uint32_t method)
{
    return record->methods.items[method].definition;
}

/* Fails on a damaged or unfinished file, and on a version that it does not know. Errors do not name
 * the file. */
bool record_open(struct record *record, struct bytes file, struct error *err);
void record_close(struct record *record);
/* True if the compilation that the record tells of wrote this object file. */
bool record_matches_object(const struct record *record, struct bytes object);
/* The body's arrays go to `arena`. False if it is damaged. Any thread may call this at any time. */
bool record_read_body(const struct record *record, const struct record_entry *entry,
                      struct arena *arena, struct record_body *out);
