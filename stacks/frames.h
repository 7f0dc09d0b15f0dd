/* frames.h: the one way from an address to the frames that a stack shows for it.
 *
 * The debuggers' stacks, traces, the agent and `symbolize` all ask here, so a frame has the same
 * name and line in each. Nothing allocates, and a frame borrows from what it was found in.
 * Addresses are those of the module's file. */
#pragma once

#include "stacks/address_space.h"
#include "stacks/function_index.h"

/* What is known of one module's code, in the order in which it is tried. Each may be NULL. */
struct code_names {
    const struct name_table *table;
    const struct function_index *functions;
    const struct module *unwind_data; /* which gives a function's bounds, but no name */
};

/* Where the line of an address is looked up. */
enum address_kind {
    ADDRESS_EXACT,        /* it lies within the instruction, as a `site` of walk.h does */
    ADDRESS_RETURN,       /* it follows a call, whose line is wanted */
    ADDRESS_MAYBE_RETURN, /* it counts as a return address if the line table says a call ends there
                           */
};

enum frame_origin { FRAME_FROM_TABLE, FRAME_FROM_SYMBOL, FRAME_UNNAMED };

struct code_frame {
    enum frame_origin origin;
    struct named_code code;    /* outside the table it is a CODE_FUNCTION, and has no `index` */
    const char *assembly;      /* "" for native code */
    bool is_own;               /* the assembly is the user's */
    bool is_inlined;           /* into the next frame of the list */
    struct source_line source; /* zeroed without a line */

    /* For frame_name. */
    const struct name_table *table;
    const char *symbol;
};

/* The name table does not record inlined methods, so no address has more than one frame. */
enum { CODE_FRAME_LIMIT = 1 };

/* The frames at one address, newest first: the methods inlined there, then the physical frame. */
struct code_frames {
    size_t count;
    struct code_frame items[CODE_FRAME_LIMIT];
};

/* False, with an empty list, if nothing is known of the address. */
bool frames_at(const struct code_names *names, uint64_t vaddr, enum address_kind kind,
               struct code_frames *out);

/* The frame of the function whose machine code holds the address. The list must not be empty. */
static inline const struct code_frame *frames_physical(const struct code_frames *frames)
{
    return &frames->items[frames->count - 1];
}

/* Writes the frame's name with a terminating zero, and returns its length, which is zero if it has
 * none. Decoding a name costs more than finding the frame, so it is a step of its own. An ELF
 * symbol loses its version, but stays mangled: image/demangle.h needs the C++ library. */
size_t frame_name(const struct code_frame *frame, char out[NAME_SIZE_LIMIT]);
