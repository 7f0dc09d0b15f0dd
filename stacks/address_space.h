/* address_space.h: a stopped or interrupted program, as the unwinder sees it.
 *
 * The caller owns all of it and supplies the reading, so the program may be this one, another
 * process, a core file or a debugger's target. */
#pragma once

#include <elf.h>

#include "base/arch.h"
#include "stacks/name_table.h"

enum { MODULE_SEGMENT_LIMIT = 8 };

/* An executable or shared library, whose code and unwind data are read from borrowed bytes. */
struct module {
    uint64_t bias;       /* an address in the process, less the same in the file */
    uint64_t start, end; /* in the process */
    struct {
        uint64_t vaddr;
        struct bytes bytes;
    } segments[MODULE_SEGMENT_LIMIT];
    size_t segment_count;
    uint64_t eh_frame_hdr;          /* its address in the file, or zero */
    const struct name_table *names; /* for the caller to set; NULL unless it is NativeAOT code */
};

/* Describes a module of this process, from what dl_iterate_phdr reports. */
void module_from_memory(struct module *module, uint64_t bias, const Elf64_Phdr *headers,
                        size_t count);
/* Describes a whole ELF file, or the vDSO's pages. False if `file` is neither. */
bool module_from_file(struct module *module, uint64_t bias, struct bytes file);

struct address_space {
    enum arch arch;
    const struct module *modules; /* by `start` */
    size_t module_count;
    /* Copies all `size` bytes, or returns false. It must refuse what is not mapped: the unwinder
     * follows pointers from memory that may be garbage. A walk needs only the stack and the
     * runtime's record of the thread. It also tries code that lies in no module, and type_name
     * reads the MethodTables that were built at run time. */
    bool (*read)(void *context, uint64_t address, void *out, size_t size);
    void *context;
};

/* The module that holds `address`, or NULL. */
const struct module *address_space_module(const struct address_space *space, uint64_t address);
/* The module's bytes from the address `vaddr` of its file to the end of that segment. */
struct bytes module_at(const struct module *module, uint64_t vaddr);

static inline bool address_space_word(const struct address_space *space, uint64_t address,
                                      uint64_t *out)
{
    return space->read(space->context, address, out, sizeof *out);
}
