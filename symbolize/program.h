/* program.h: the files of the program that a log is read against.
 *
 * The symbols give names and lines. The binary, where it is at hand, has the code that tells
 * whether an address can be a frame at all. A logged_program must not be moved, and is safe to
 * close while zeroed.
 */
#pragma once

#include <sys/stat.h>

#include "base/map.h"
#include "image/symbol_file.h"
#include "symbolize/site.h"

struct logged_program {
    struct symbol_file symbols;
    struct elf_file binary; /* zeroed if it was not found */
    uint64_t first_vaddr;   /* of the ELF header: zero unless the program has a fixed address */

    struct module module;
    struct intmap sites;     /* by address */
    struct stat statuses[2]; /* of the two files, when they were opened */
};

/* `path` is the binary or the symbol file. The other is looked for beside it. */
bool logged_program_open(struct logged_program *program, const char *path, struct error *err);
void logged_program_close(struct logged_program *program);

/* Fails if one of the files has been written over, as by cp. They are mapped, so nothing more may
 * then be asked. */
bool logged_program_check(const struct logged_program *program, struct error *err);

/* False if the program's runtime logs its frames without offsets, as .NET 11 does. */
bool logged_program_writes_offsets(const struct logged_program *program);

/* What the machine code says of `vaddr`. `code` holds that address, or ends at it. */
struct site logged_program_site(struct logged_program *program, const struct named_code *code,
                                uint64_t vaddr);
