/* registers.h: the registers of x64 and arm64, by their DWARF numbers (System V x86-64 ABI, section
 * 3.6.2; DWARF for the Arm 64-bit Architecture, section 4.1). */
#pragma once

#include "image/image.h"

enum { GENERAL_REGISTER_LIMIT = 32 };

enum register_kind { REGISTER_OTHER, REGISTER_GENERAL, REGISTER_VECTOR };

struct register_set {
    uint32_t general_count, first_vector, vector_size;
    uint32_t stack_pointer, frame_pointer, return_address;
    uint32_t callee_saved;   /* a bit for each general register */
    int32_t entry_stack_off; /* the stack pointer at a function's entry, from the frame's address */
    uint32_t argument_count, arguments[8]; /* general ones; the vector ones are the first eight */
};

const struct register_set *registers_of(enum arch arch);
enum register_kind register_kind(enum arch arch, uint32_t reg);
/* The register's place among the argument registers of its kind, or -1. */
int register_argument_index(enum arch arch, uint32_t reg);

struct register_name {
    char text[24];
};

struct register_name register_name(enum arch arch, uint32_t reg);
