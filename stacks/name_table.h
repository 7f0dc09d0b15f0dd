/* name_table.h: what lies at an address: a method, its assembly and line, or a type.
 *
 * The table is read in place from borrowed bytes; docs/name-table.md has the format. Nothing here
 * allocates, and everything is async-signal-safe. A damaged table gives wrong answers or none, but
 * is never read out of bounds. Addresses are those of the file: subtract the load bias first. */
#pragma once

#include "base/cursor.h"

#define NAMES_SECTION ".aotsym.names"
#define LINES_SECTION ".aotsym.lines" /* may be absent */
/* Only a program with the tracing agent has this one. See agent/hook_point.h. */
#define HOOK_POINTS_SECTION ".aotsym.seams"

/* In the name of a body that different methods share, this follows the first one's name. */
#define SHARED_CODE_MARK " <shared"

/* No name is longer, with its terminating zero. The writer shortens one that is. */
enum { NAME_SIZE_LIMIT = 2048 };

enum { NAME_TABLE_PART_LIMIT = 28 };

struct name_table {
    struct bytes parts[NAME_TABLE_PART_LIMIT];
};

enum code_kind {
    CODE_METHOD,   /* a managed method's body */
    CODE_HANDLER,  /* a catch, finally or fault block of one */
    CODE_FILTER,   /* an exception filter of one */
    CODE_FUNCTION, /* C, C++ or assembly */
};

/* A body, a funclet or a function. A funclet has its method's name and assembly. */
struct named_code {
    uint32_t index; /* by address, below name_table_code_count */
    uint64_t start, end;
    uint64_t method_start; /* of the body that a funclet belongs to; else `start` */
    enum code_kind kind;
    bool is_plumbing; /* exception dispatch, a thunk, a stub or the native runtime */
    uint32_t assembly;
};

/* Returns NULL, or what is wrong. `lines` may be empty. A zeroed table is valid, and empty. */
const char *name_table_open(struct name_table *table, struct bytes names, struct bytes lines);

bool name_table_find_code(const struct name_table *table, uint64_t vaddr, struct named_code *out);
uint32_t name_table_code_count(const struct name_table *table);
bool name_table_code(const struct name_table *table, uint32_t index, struct named_code *out);
/* Writes the code's name as UTF-8 with a terminating zero, and returns its length. */
size_t name_table_code_name(const struct name_table *table, uint32_t index,
                            char out[NAME_SIZE_LIMIT]);

/* Assemblies are numbered from 1. Zero, for native code or an unknown one, is named "". */
uint32_t name_table_assembly_count(const struct name_table *table);
const char *name_table_assembly(const struct name_table *table, uint32_t assembly);
/* Whether the assembly is the user's own: built with the program, not taken from a package or the
 * SDK. */
bool name_table_assembly_is_own(const struct name_table *table, uint32_t assembly);

struct source_line {
    const char *file; /* borrowed from the table */
    uint32_t line;
};

/* Finds the line of `vaddr` in the method whose code that is, or returns false if it has none. In
 * inlined code it is the line of the outermost call. For a return address, ask about the byte
 * before it. */
bool name_table_find_line(const struct name_table *table, uint64_t vaddr, struct source_line *out);
/* The same, for an address that may be a return address. Where the frames change right after a
 * call, this gives the call's line. It returns the address that it went by. */
uint64_t name_table_find_call_line(const struct name_table *table, uint64_t vaddr,
                                   struct source_line *out);
/* For an address that has a copy: finds its line in the innermost method. */
bool name_table_find_inlined_line(const struct name_table *table, uint64_t vaddr,
                                  struct source_line *out);

/* An inlined method, with the chain of inlined methods that called it. Copies are numbered from 1,
 * and one serves every place that has this chain. frames.h turns them into frames.
 *
 * Without the lines section, a chain ends with its innermost method of the user's own assemblies.
 */
struct named_copy {
    uint32_t inlinee; /* below name_table_inlinee_count */
    uint32_t caller;  /* a copy with a lower number, or zero for the method whose code it is */
};

/* The innermost copy at `vaddr`, or zero if the code there is its method's own. */
uint32_t name_table_find_copy(const struct name_table *table, uint64_t vaddr);
bool name_table_copy(const struct name_table *table, uint32_t number, struct named_copy *out);
/* The line on which a copy's `caller` calls it. That of an outermost copy depends on the place, and
 * comes from name_table_find_line. */
bool name_table_copy_line(const struct name_table *table, uint32_t number, struct source_line *out);

/* A method that is inlined somewhere. */
struct named_inlinee {
    uint32_t assembly;
    bool is_plumbing;
};

uint32_t name_table_inlinee_count(const struct name_table *table);
struct named_inlinee name_table_inlinee(const struct name_table *table, uint32_t index);
/* As name_table_code_name. */
size_t name_table_inlinee_name(const struct name_table *table, uint32_t inlinee,
                               char out[NAME_SIZE_LIMIT]);

/* The name of the type whose MethodTable is at `vaddr`, as name_table_code_name writes it; zero if
 * there is none. type_name.h also names the types that are built at run time. */
size_t name_table_type_name(const struct name_table *table, uint64_t vaddr,
                            char out[NAME_SIZE_LIMIT]);

/* What the unwinder and the reader of logs need to know of the runtime, from the program's own
 * DWARF and symbols. */
enum runtime_fact {
    FACT_HIJACK_STUB,      /* the address that replaces a hijacked return address */
    FACT_HIJACKED_RETURN,  /* where a `Thread` keeps the true one */
    FACT_EXCEPTION_OBJECT, /* where an `ExInfo` keeps the exception */
    FACT_EXCEPTION_KIND,   /* and its flags */
    FACT_MAJOR_VERSION,    /* of .NET */
    FACT_COUNT
};

/* ExKind.InstructionFaultFlag in the runtime's ExceptionHandling.cs. */
enum { INSTRUCTION_FAULT_FLAG = 0x10 };

/* Zero if it is not known. */
uint32_t name_table_fact(const struct name_table *table, enum runtime_fact fact);

/* How a frame came to be where its rules say. */
enum frame_role {
    ROLE_CALL,   /* it called: its address is a return address */
    ROLE_FAULT,  /* it faulted there */
    ROLE_RESUME, /* a catch block ended, and it goes on there */
    ROLE_HIJACK, /* a return to it was hijacked, so its address is in the `Thread` */
};

/* Call frame instructions for code whose `.eh_frame` is wrong, or which has neither that nor a
 * frame pointer. They count from `start`, and follow the processor's usual CIE; see cfi_entry.h. */
struct frame_rules {
    uint64_t start, end;
    enum frame_role caller;
    struct bytes instructions;
};

bool name_table_find_rules(const struct name_table *table, uint64_t vaddr, struct frame_rules *out);
