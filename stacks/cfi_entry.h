/* cfi_entry.h: finds the call frame information of an address (DWARF 5, section 6.4.1). */
#pragma once

#include "stacks/address_space.h"

/* The columns of the return address. On arm64 it is lr, except where lr must be kept as well. */
enum { X64_PC_COLUMN = 16, ARM64_PC_COLUMN = 32 };
/* The factor of offsets in the name table's rules, whose code alignment is 1. */
enum { TABLE_DATA_ALIGNMENT = -4 };

/* An FDE together with its CIE. */
struct cfi_entry {
    uint64_t start, end; /* in the file */
    struct bytes initial_instructions, instructions;
    uint32_t code_alignment;
    int32_t data_alignment;
    uint32_t return_column;
    /* The NativeAOT compiler wrote the entry, so it is right only between prologue and epilogue. */
    bool is_managed;
    /* The entry is marked as a signal's frame, as code that moves to another stack is too. */
    bool may_switch_stacks;
};

/* Finds the entry for `vaddr` in `.eh_frame`, through the index in `.eh_frame_hdr`. */
bool cfi_entry_find(const struct module *module, uint64_t vaddr, struct cfi_entry *out);
/* Makes an entry of the name table's rules for a function. */
struct cfi_entry cfi_entry_of_rules(enum arch arch, const struct frame_rules *rules);
/* The next FDE of a `.debug_frame` section that can be understood. False at its end. */
bool cfi_entry_next(struct cursor *section, struct cfi_entry *out);
