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
    ADDRESS_MAYBE_RETURN, /* it counts as a return address if a call ends there */
    ADDRESS_ANYWHERE,     /* it stands for its whole method: one frame, without a line */
};

enum frame_origin { FRAME_FROM_TABLE, FRAME_FROM_SYMBOL, FRAME_UNNAMED };

struct code_frame {
    enum frame_origin origin;
    /* Outside the table it is a CODE_FUNCTION, and has no `index`. An inlined frame is a
     * CODE_METHOD with its own `assembly` and `is_plumbing`; the rest is the physical frame's. */
    struct named_code code;
    const char *assembly;      /* "" for native code */
    bool is_own;               /* the assembly is the user's */
    bool is_inlined;           /* into the next frame of the list */
    struct source_line source; /* in this frame's own method; zeroed without a line */

    /* For frame_name. */
    const struct name_table *table;
    const char *symbol;
    uint32_t inlinee;
};

/* The JIT inlines 20 deep by default. Of a longer list than this, the newest frames are left out.
 */
enum { CODE_FRAME_LIMIT = 64 };

/* The frames at one address, newest first: the methods inlined there, then the physical frame. The
 * inlined ones are read by frames_get, so a list takes little room however long it is. */
struct code_frames {
    size_t count;
    struct code_frame physical; /* of the function whose machine code holds the address */

    uint32_t newest_copy;
    struct source_line newest_source;
};

/* False, with an empty list, if nothing is known of the address. */
bool frames_at(const struct code_names *names, uint64_t vaddr, enum address_kind kind,
               struct code_frames *out);
/* The newest frame has the depth zero. Any depth beyond the list gives the physical frame. */
struct code_frame frames_get(const struct code_frames *frames, size_t depth);
/* Whether two lists have the same inlined methods, and the same line in each frame. */
bool frames_have_same_source(const struct code_frames *a, const struct code_frames *b);
/* For an address that may stand for either list, of one method: leaves in `frames` only what is
 * true of both. */
void frames_keep_common(struct code_frames *frames, struct code_frames other);

/* Writes the frame's name with a terminating zero, and returns its length, which is zero if it has
 * none. Decoding a name costs more than finding the frame, so it is a step of its own. An ELF
 * symbol loses its version, but stays mangled: image/demangle.h needs the C++ library. */
size_t frame_name(const struct code_frame *frame, char out[NAME_SIZE_LIMIT]);
