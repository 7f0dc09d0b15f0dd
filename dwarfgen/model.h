/* model.h: the managed program as its debug information describes it.
 *
 * `read/` fills the model with what the compiler wrote, faults included; each pass mends one thing
 * in it; `write/` turns it into DWARF and symbols. Everything lives in the model's arena, or is
 * borrowed from the image or the catalog. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "dwarfgen/code/helper_rules.h"
#include "dwarfgen/location.h"
#include "dwarfgen/read/labels.h"
#include "dwarfgen/read/runtime.h"
#include "image/frames.h"
#include "metadata/catalog.h"

/* A fixed number of items in an arena. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
    }

/* Makes an ARRAY a copy of a VEC or another ARRAY. */
#define array_assign(array, arena, from)                                                           \
    ((array)->items = arena_copy(arena, (from)->items, (from)->count, sizeof *(from)->items),      \
     (array)->count = (from)->count)

#define list_each(item, first) for (__typeof__(*(first)) *item = (first); item; item = item->next)

/* No walk over types goes deeper, so that a cycle in a damaged file ends. */
enum { TYPE_DEPTH_LIMIT = 200 };

enum type_kind {
    TYPE_VOID,
    TYPE_BASE,
    TYPE_POINTER,
    TYPE_REFERENCE,
    TYPE_ENUM,
    TYPE_CLASS,    /* structs, interfaces and array objects too */
    TYPE_ELEMENTS, /* values in a row, inside a class */
    TYPE_FUNCTION,
    TYPE_NAMESPACE,
};

enum length_kind {
    LENGTH_FIXED,
    LENGTH_OF_ARRAY,  /* in the first field of the class that holds the elements */
    LENGTH_OF_STRING, /* in the four bytes before them */
};

struct field {
    const char *name;
    struct type *type;
    uint32_t offset;
};

struct enumerator {
    const char *name;
    uint64_t value; /* not sign-extended */
};

enum storage_kind {
    STORAGE_UNKNOWN,
    STORAGE_FIXED,  /* at `vaddr`, after `indirections` pointers, plus `offset` */
    STORAGE_THREAD, /* at `offset` in the running thread's object number `index` */
};

struct storage {
    enum storage_kind kind;
    uint32_t indirections, offset, index;
    uint64_t vaddr;
};

struct static_field {
    const char *name;
    struct type *type;
    struct storage storage;
};

struct type {
    enum type_kind kind;
    uint32_t index; /* in model.types */
    const char *name, *mangled_name;
    const char *assembly; /* NULL if unknown */
    struct type *parent;  /* the namespace or class around it */
    /* What a pointer points to, the element type, an enum's underlying type, or the base class. */
    struct type *target;
    struct type *pointer, *reference; /* to this type, once asked for */
    uint32_t size;
    uint8_t encoding;    /* of a base type: DW_ATE_ */
    bool is_defined;     /* of a class: more than its name is known */
    bool is_object;      /* the class from which all others inherit */
    bool has_references; /* a value of it holds some, which the collector may move */

    const struct class_members *members; /* what the assembly says of a class, or NULL */
    ARRAY(struct field) fields;
    ARRAY(struct static_field) statics;
    size_t static_capacity; /* zero until one is added */
    ARRAY(struct enumerator) enumerators;
    enum length_kind length_kind;
    uint32_t length; /* of elements; of a struct, how often it repeats its one field, or 0 */
};

/* Part of a method in which some variables are in sight. */
struct scope {
    struct scope *next, *children;
    struct variable *variables;
    ARRAY(struct span) spans; /* by address, and within the parent's */
    bool is_for_lines;        /* so it is written although it has no variables; see early_rows.c */
};

struct variable {
    struct variable *next;
    const char *name;
    struct type *type;
    uint32_t line; /* of its declaration, in the method's file */
    bool is_parameter, is_artificial;
    bool is_hoisted; /* a local that lives in a state machine */

    /* Set while `ranges` is one claim for the whole method. The compiler drops the bounds of a
     * variable that has a single range. */
    bool is_unbounded;
    ARRAY(struct located_span) ranges; /* by address; none means "optimized out" */

    /* A variable that lives in a closure or state machine is at `offset` in the value of
     * `holder`, or in what that value refers to. Only a parameter has ranges as well, before
     * `held_from`. */
    const struct variable *holder;
    uint64_t held_from;
    uint32_t offset;

    const struct source_local *source; /* the PDB's record of it, during its method's passes */
};

/* A method that was inlined somewhere. All its copies share this. */
struct inlinee {
    const struct managed_method *identity;
    uint32_t index;      /* in model.inlinees */
    uint32_t file, line; /* of its declaration; line zero if unknown */

    /* Known after the last pass. */
    bool is_own;                   /* it is no library's */
    ARRAY(const char *) variables; /* their names, parameters first; none has a location */
    size_t parameter_count;
};

/* One place where a method was inlined. Its code is that of the rows that name it or a copy within
 * it, and there is some. Copies are numbered from 1, each after the one that it is in. */
struct inlined_copy {
    const struct inlinee *inlinee;
    uint32_t caller;               /* the copy that it is in, or zero for the method's own code */
    uint32_t call_file, call_line; /* in that caller; line zero if unknown */
};

/* The code from `vaddr` up to the next row, or the end of the frame, has this line. */
struct line_row {
    uint64_t vaddr;
    uint32_t file; /* index in model.files */
    uint32_t line; /* zero for none; in the innermost method that is inlined here */
    bool ends_prologue;
    bool is_inferred;     /* from the code: it starts somewhere within its statement */
    bool is_continuation; /* no breakpoint belongs here; written with `is_stmt` false */
    bool follows_call;    /* so its address is also a return address; known after the last pass */
    uint32_t copy;        /* the number of that method's copy, or zero for the method's own code */
};

/* An instruction that passes control to another function. A call of the method's own `finally`
 * block is none, nor is a jump back to its start. */
struct call_site {
    uint64_t vaddr;
    uint64_t target; /* zero if it goes through a register or memory */
    uint8_t size;    /* so a call returns to `vaddr + size` */
    bool is_jump;    /* a tail call: the method's frame is gone when the callee runs */
};

struct eh_clause {
    struct span protected_code;
    uint64_t handler;
};

struct method {
    const char *symbol; /* the compiler's mangled name */
    const char *name;
    const struct managed_method *identity; /* its C# names, or NULL */
    struct type *owner;                    /* or NULL */
    const struct record_entry *recorded;   /* or NULL */

    enum code_users users; /* who else runs its code, or may */

    bool is_declared; /* the compiler described it, so its result and parameters are known */
    bool is_member;   /* it is listed in its class */
    bool has_this;
    bool is_state_machine; /* the MoveNext of an async method or an iterator */
    bool is_resumable;     /* runtime async: it is called again after each suspension */
    struct type *result;
    ARRAY(struct type *) parameters;  /* `this` first */
    ARRAY(struct type *) local_types; /* for absent locals of the user's: by IL slot, or NULL */

    struct span code;                 /* with its funclets; empty for a bare declaration */
    ARRAY(const struct frame) frames; /* the body, then the funclets; at least one if it has code */
    struct bytes *unwind; /* for each frame, better call frame instructions or none; or NULL */
    int32_t fp_offset;    /* of the frame pointer from the body's CFA, where funclets need it */
    struct variable *variables; /* all of them, until the last pass moves some into scopes */
    struct scope *scopes;
    ARRAY(struct line_row) rows;
    ARRAY(struct inlined_copy) copies; /* number N is at index N - 1 */
    ARRAY(struct call_site) calls;     /* by address */
    bool has_all_calls;                /* false if its code could not be decoded */
    ARRAY(uint64_t) named_methods;     /* the starts of those whose address its code computes */
    bool may_have_pointer;             /* code or data may hold its address */
    bool is_exported;                  /* under a name by which native code can call it */
    ARRAY(struct eh_clause) clauses;
    uint32_t file, line; /* of its declaration; line zero if unknown */
};

struct model {
    const struct image *image;
    struct arena arena;
    struct frames frames;
    VEC(struct type *) types;
    VEC(struct method *) methods;      /* those with code, by address */
    VEC(uint64_t) method_starts;       /* theirs, to search in */
    VEC(struct method *) declarations; /* those without */
    VEC(struct method *) placeholders; /* by address; see image/placeholder.h */
    VEC(struct inlinee *) inlinees;    /* those that have a copy, by name */
    VEC(const char *) files;
    VEC(const struct source *) sources; /* for each file, what its PDB says of it; or NULL */

    struct type *unknown_type; /* for statics of which only the name and the place are known */
    struct type *absent_type;  /* for variables that never have a value; see passes.c */
    bool is_optimized;
    bool has_record; /* of the JIT, from which lines and inlined methods come */
    struct labels labels;
    struct runtime_facts runtime;
    frame_rules_list runtime_unwind; /* better rules for some of its routines */

    /* What the reader had to get past. */
    uint64_t unit_base; /* which it added to the addresses in location lists */
    size_t misdirected_references, mislabelled_lists, untyped_variables, bad_locations;
};

void model_deinit(struct model *model);

struct type *model_add_type(struct model *model, enum type_kind kind, const char *name);
/* `target` may be NULL, for void. */
struct type *model_pointer_to(struct model *model, struct type *target);
struct type *model_reference_to(struct model *model, struct type *target);
struct type *model_elements(struct model *model, struct type *element, enum length_kind kind,
                            uint32_t length);
/* Appends one static. The others may move. */
void model_add_static(struct model *model, struct type *owner, struct static_field field);
/* The class of this mangled name, or NULL. A linear search. */
struct type *model_find_class(const struct model *model, const char *mangled_name);

/* Sets to NULL each type's mangled name, and the symbol of each method that has a C# name. The
 * model then borrows nothing from the image's debug sections. */
void model_drop_mangled_names(struct model *model);

/* To be called after any change to `methods`. */
void model_sort_methods(struct model *model);
/* The method whose code holds `vaddr`, or NULL. */
struct method *model_method_at(const struct model *model, uint64_t vaddr);

/* Adds the name under which debuggers know the method, without a terminator. */
void method_add_linkage_name(const struct method *method, struct buffer *out);

/* Structs have no base class; of the classes only Object has none. */
static inline bool type_is_struct(const struct type *type)
{
    return type->kind == TYPE_CLASS && !type->target && !type->is_object;
}

const struct field *type_field(const struct type *type, const char *name);

static inline bool type_is_indirect(const struct type *type)
{
    return type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE;
}

static inline struct span frame_span(const struct frame *frame)
{
    return (struct span){frame->start, frame->end};
}
