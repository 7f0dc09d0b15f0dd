/* deep.h: the rules that compare the symbols with the machine code. */
#pragma once

#include "verifier/deep/disassembler.h"
#include "verifier/load/unwind.h"

/* Decodes every function, and runs the checks below that need instructions. */
void check_code(struct audit *audit, struct disassembler *disassembler,
                const struct unwind_table *debug_frame);
void check_arguments(struct audit *audit);

struct step {
    uint64_t vaddr;
    struct instruction instruction;
};

/* The instructions of one function or funclet. */
struct listing {
    struct step *items;
    size_t count, capacity;
};

void check_unwinding(struct audit *audit, const struct frame *frame, const struct listing *listing,
                     const struct unwind_rows *rows);
void check_calls(struct audit *audit, const struct info_entry *method, const struct frame *frame,
                 const struct listing *listing);
void check_scratch_registers(struct audit *audit, const struct info_entry *method,
                             const struct listing *listing);
