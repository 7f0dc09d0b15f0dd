/* layout.h: types as a repaired symbol file's own DWARF describes them: the managed ones, and the
 * structures and globals of the native runtime.
 *
 * Units are read when first needed. Results live until the layouts are closed, and asking twice
 * gives the same pointer. Every lookup takes NULL, and gives NULL for what is unknown or damaged.
 * Addresses are those of the file; value.h reads these types in a target. */
#pragma once

#include "image/elf_file.h"

struct layouts;

enum layout_kind {
    LAYOUT_NUMBER,    /* also an enum, a bool or a character */
    LAYOUT_POINTER,   /* a native or unmanaged one */
    LAYOUT_REFERENCE, /* to a managed object, or a byref */
    LAYOUT_STRUCT,    /* a struct or union, or an object from its MethodTable pointer on */
    LAYOUT_ARRAY,     /* elements in place. A managed array is a struct with `Length` and `Data` */
};

enum static_kind {
    STATIC_UNKNOWN, /* unused, or a thread static of optimised code */
    STATIC_PLAIN,   /* at `vaddr` */
    STATIC_GC,      /* at `offset` in the object that the cell at `vaddr` points to */
    STATIC_THREAD,  /* at `offset` in the thread's object number `vaddr` */
};

struct member {
    const char *name; /* "" for an anonymous struct or union */
    uint64_t offset;
    uint64_t type_off; /* for layouts_of_member */
    enum static_kind static_kind;
    uint64_t vaddr;
};

struct members {
    const struct member *items;
    size_t count;
};

/* Typedefs and qualifiers are seen through. */
struct layout {
    enum layout_kind kind;
    const char *name; /* "System.Collections.Generic.List<int>", "WKS::heap_segment", or "" */
    uint64_t size;
    bool is_signed;
    uint64_t count;            /* of an array's elements; zero if it varies */
    const struct layout *base; /* the first base class, or NULL */
    struct members fields;     /* its own, without the base's */
    struct members statics;    /* of a managed type */
    uint64_t target_off;       /* for layouts_target */
};

/* Inflates the sections that it needs. The file must outlive the layouts. */
bool layouts_open(struct elf_file *file, struct layouts **out, struct error *err);
void layouts_close(struct layouts *layouts);

/* A managed type, by its full C# name as the name table has it: "System.Uri", "string", "int[]". */
const struct layout *layouts_managed(struct layouts *layouts, const char *name);
/* What follows the dotted name `prefix` of something in the core library, or NULL if `name` starts
 * otherwise. Symbols that were repaired without the build's inputs keep the compiler's spelling,
 * which this and layouts_managed accept too. */
const char *core_name_after(const char *name, const char *prefix);
/* True if `name` is exactly that dotted name, in either spelling. */
bool core_name_is(const char *name, const char *dotted);
/* A C++ struct, class, union or typedef, with its namespaces: "Thread", "WKS::heap_segment". */
const struct layout *layouts_native(struct layouts *layouts, const char *name);
/* The type and address of a C++ global or static member: "WKS::gc_heap::alloc_allocated". */
const struct layout *layouts_global(struct layouts *layouts, const char *name, uint64_t *vaddr);
/* The value of a C++ enumerator, by its plain name and that of its enum, as for layouts_native. */
bool layouts_enumerator(struct layouts *layouts, const char *type, const char *name, uint64_t *out);

const struct layout *layouts_of_member(struct layouts *layouts, const struct member *member);
/* What a pointer or reference leads to, or an array's element. */
const struct layout *layouts_target(struct layouts *layouts, const struct layout *layout);
/* A field of the type, of a base or of an anonymous member. `offset` counts from the type's start.
 */
const struct member *layouts_field(struct layouts *layouts, const struct layout *layout,
                                   const char *name, uint64_t *offset);

/* Calls `visit` for each managed type that has statics. This reads every unit. */
typedef void layout_visitor(void *context, const struct layout *layout);
void layouts_each_with_statics(struct layouts *layouts, layout_visitor *visit, void *context);
