/* frames.h: the stretches of code that `.eh_frame` describes, and which of them are funclets.
 *
 * The compiler makes each exception handler and filter a funclet: a function of its own, placed
 * after its method's body and inside its method's symbol. Only the unwind data tells them apart.
 * Byte ranges are borrowed from the image. */
#pragma once

#include "image/image.h"

enum frame_kind { FRAME_NATIVE, FRAME_BODY, FRAME_HANDLER, FRAME_FILTER };

struct frame {
    uint64_t start, end;
    uint64_t method_start; /* of the body that a funclet belongs to; else `start` */
    enum frame_kind kind;
    /* Call frame instructions (DWARF 5, 6.4.2) of the FDE, with their factors. */
    struct bytes instructions;
    uint32_t code_alignment;
    int32_t data_alignment;
};

struct frames {
    struct frame *items; /* by address */
    size_t count, capacity;
};

bool frames_read(const struct image *image, struct frames *out, struct error *err);
void frames_deinit(struct frames *frames);

/* The frame that holds `vaddr`, or NULL. */
const struct frame *frames_find(const struct frames *frames, uint64_t vaddr);
/* The last frame of the method that starts with `body`; that itself if it has no funclets. */
const struct frame *frames_last_funclet(const struct frames *frames, const struct frame *body);
