/* disassembler.h: LLVM's disassembler, loaded when it is asked for, so that nothing else in the
 * tool needs LLVM. Any version from 14 on will do. */
#pragma once

#include "verifier/deep/instruction.h"

struct disassembler;

/* `library_path` names LLVM's shared library, or is NULL for the newest that the loader finds. */
bool disassembler_open(enum arch arch, const char *library_path, struct disassembler **out,
                       struct error *err);
/* Takes NULL too. */
void disassembler_close(struct disassembler *disassembler);

/* The instruction at the start of `code`, valid until the next call; NULL if there is none. */
const struct instruction *disassembler_decode(struct disassembler *disassembler, struct bytes code);
