/* symbolizer.h: from an address or a log's frame to places in the source.
 *
 * Must not be moved once open, and is safe to close while zeroed. */
#pragma once

#include "symbolize/log_frame.h"
#include "symbolize/method_index.h"

struct place_in_code {
    uint64_t vaddr;
    struct named_code code;
    struct source_line source; /* line zero for none */
};

struct symbolizer {
    struct symbol_file symbols;
    const char *program_name; /* as a log has it, up to its first dot */
    struct method_index index;
    bool is_indexed;
    const char **names;               /* by the index of their code; NULL until asked for */
    VEC(struct place_in_code) places; /* the last answer: none, one, or all that fit */
};

bool symbolizer_open(struct symbolizer *s, const char *program, struct error *err);
void symbolizer_close(struct symbolizer *s);

/* Decoded once, since the same methods come up again and again. */
const char *symbolizer_name(struct symbolizer *s, const struct named_code *code);

/* Unless `is_exact`, an address right after a call is a return address, and has the call's line. */
void symbolizer_find_address(struct symbolizer *s, uint64_t vaddr, bool is_exact);
/* Places with the same line count as one. */
bool symbolizer_find_frame(struct symbolizer *s, const struct log_frame *frame, struct error *err);
