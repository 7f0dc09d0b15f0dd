/* method_table.h: how the runtime lays out an object, and the MethodTable that describes its type.
 *
 * The layout and flags are those of MethodTable.cs and MethodTable.Constants.cs in the runtime, and
 * agree in .NET 8 to 10 on x64 and arm64. The flag that says whether a type has references has
 * moved, so it is a row of facts.def. Nothing here reads memory: the caller copies the header. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The start of a MethodTable. The virtual slots follow it, then the interfaces, then the optional
 * fields, a word each. */
struct clr_method_table {
    uint32_t flags;
    uint32_t base_size;    /* of an object without its elements, with the header word before it */
    uint64_t related_type; /* the base class, or the element type of an array or a pointer */
    uint16_t slot_count, interface_count;
    uint32_t hash;
};

/* The start of an array or a string. A string's text follows at once, an array's elements at the
 * next word. */
struct clr_sized_object {
    uint64_t method_table;
    uint32_t length;
    uint16_t units[];
};

enum {
    CLR_VECTOR_BASE_SIZE = 24, /* of a T[]; each dimension of another array adds eight bytes */
    CLR_VECTOR_DATA_OFFSET = 16,
    CLR_SMALLEST_BASE_SIZE = 22, /* a string's */
    /* Which optional fields a MethodTable has varies, so readers search this many words. */
    CLR_OPTIONAL_FIELD_LIMIT = 12,
};

/* The runtime's EETypeElementType. The lower values are numbers and structs. */
enum clr_element_type {
    CLR_ELEMENT_CLASS = 0x14,
    CLR_ELEMENT_ARRAY = 0x17,
    CLR_ELEMENT_VECTOR,
    CLR_ELEMENT_BYREF,
    CLR_ELEMENT_POINTER,
};

/* The MethodTable's address, from an object's first word, whose low bits the collector borrows. */
static inline uint64_t clr_method_table_address(uint64_t first_word)
{
    return first_word & ~(uint64_t)7;
}

/* True for arrays and strings. */
static inline bool clr_has_elements(uint32_t flags)
{
    return flags & 0x80000000U;
}

/* The size of each element of an array or a string. Other types have none, and give zero. */
static inline uint32_t clr_component_size(uint32_t flags)
{
    return clr_has_elements(flags) ? flags & UINT16_MAX : 0;
}

static inline enum clr_element_type clr_element_type_of(uint32_t flags)
{
    return (enum clr_element_type)(flags >> 26 & 0x1f);
}

static inline bool clr_is_reference_type(uint32_t flags)
{
    enum clr_element_type type = clr_element_type_of(flags);
    return type >= CLR_ELEMENT_CLASS && type <= CLR_ELEMENT_VECTOR;
}

/* True if the type loader made the type while the program ran, so that no symbol names it. */
static inline bool clr_is_built_at_run_time(uint32_t flags)
{
    return flags & 0x00080000;
}

/* True for a type with type arguments, such as List<int>. */
static inline bool clr_is_generic(uint32_t flags)
{
    return flags & 0x02000000;
}

/* True for an open type, such as List<>. */
static inline bool clr_is_generic_definition(uint32_t flags)
{
    return (flags & 0x00030000) == 0x00030000;
}

/* The address of virtual slot number `index` of the MethodTable at `address`. */
static inline uint64_t clr_slot_address(uint64_t address, uint64_t index)
{
    return address + sizeof(struct clr_method_table) + 8 * index;
}

/* The address of the first optional field of the MethodTable at `address`. Those of a generic type
 * that was built at run time include, in this order, its definition, its arguments and the template
 * that it was copied from. */
static inline uint64_t clr_optional_fields(uint64_t address, const struct clr_method_table *table)
{
    return clr_slot_address(address, (uint64_t)table->slot_count + table->interface_count);
}

/* The bytes that an object takes, with the header word before it and the padding after it. */
static inline uint64_t clr_object_size(uint32_t base_size, uint32_t component_size, uint64_t length)
{
    return (base_size + length * component_size + 7) & ~(uint64_t)7;
}
