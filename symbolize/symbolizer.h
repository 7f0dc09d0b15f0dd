/* symbolizer.h: from an address or a log's frame to places in the source.
 *
 * A symbolizer must not be moved once open, and is safe to close while zeroed. */
#pragma once

#include "symbolize/links.h"
#include "symbolize/log_frame.h"
#include "symbolize/method_index.h"
#include "symbolize/program.h"

struct place_in_code {
    uint64_t vaddr;
    bool is_instruction;       /* so `vaddr` is known to be no return address */
    struct code_frames frames; /* never empty */
    struct site site;          /* only for the frame of a log */
};

/* The places that an address or a log's frame may mean: none, one, or several. */
struct places {
    struct place_in_code *items;
    size_t count;
};

struct symbolizer {
    struct logged_program program;
    const char *program_name; /* of the file that was given */
    struct method_index index;
    bool is_indexed;
    const char **names;              /* by the index of their code; NULL until asked for */
    const char **inlinee_names;      /* likewise */
    VEC(struct place_in_code) found; /* the last answer */
    site_vec sites;                  /* its sites */
    /* A log repeats its frames, and a generic method may have hundreds of bodies to try. */
    struct strmap answers[ARRIVAL_COUNT]; /* by the frame's text */
    struct arena answer_arena;
    size_t answer_size;
};

bool symbolizer_open(struct symbolizer *s, const char *program, struct error *err);
void symbolizer_close(struct symbolizer *s);

/* A name is decoded once, since the same methods come up again and again. */
const char *symbolizer_name(struct symbolizer *s, const struct code_frame *frame);
/* Whether a log would call this program so, unless it ran under another name. */
bool symbolizer_is_named(const struct symbolizer *s, const char *module);

/* Finds the place of an address, which is valid until the next question. Unless `is_exact`, an
 * address right after a call is a return address, and has the call's line. */
struct places symbolizer_find_address(struct symbolizer *s, uint64_t vaddr, bool is_exact);

struct frame_answer {
    /* Those with the same line count as one, which has the inlined frames that they share. */
    struct places places;
    struct site_list sites; /* of every one of them, so of each instance of a generic method */
    bool is_impossible;     /* this build cannot have written the frame */
};

/* Makes an answer last as long as the arena. */
void frame_answer_copy(struct frame_answer *answer, struct arena *arena);

/* Finds the places of a log's frame. A frame that names a module is taken to be this program's. */
bool symbolizer_find_frame(struct symbolizer *s, const struct log_frame *frame,
                           enum arrival arrival, struct frame_answer *out, struct error *err);
/* Finds those of a frame that has no offset, from the calls by which it can have led to `target`.
 * If they are on too many lines, the answer has only sites. */
bool symbolizer_find_caller(struct symbolizer *s, const struct log_frame *frame,
                            const struct link_target *target, struct frame_answer *out,
                            struct error *err);
