#include "image/runtime_release.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "clr/link_names.h"
#include "image/code/insn.h"

enum { VERSION_FUNCTION_INSN_LIMIT = 16 };

/* The address that the function at `vaddr` returns, if all that it does is to return a constant
 * one; else zero. On arm64 that takes two instructions, `adrp` and `add`. */
static uint64_t returned_address(const struct image *image, uint64_t vaddr)
{
    uint64_t addresses[FIRST_VECTOR] = {0};
    struct insn insn;
    for (int i = 0; i < VERSION_FUNCTION_INSN_LIMIT; i++, vaddr += insn.size) {
        struct bytes code = elf_file_at(image->binary, vaddr);
        if (!(image->arch == ARCH_X64 ? decode_x64 : decode_arm64)(code, vaddr, &insn))
            return 0;
        if (insn.flow != FLOW_NEXT)
            return insn.flow == FLOW_RETURN ? addresses[0] : 0;
        if (insn.dest >= FIRST_VECTOR)
            continue;
        if (insn.operation == OP_SET_ADDRESS)
            addresses[insn.dest] = (uint64_t)insn.value;
        else if (insn.operation == OP_ADD && insn.source < FIRST_VECTOR)
            addresses[insn.dest] = addresses[insn.source] + (uint64_t)insn.value;
    }
    return 0;
}

struct runtime_release runtime_release_of(const struct image *image)
{
    struct runtime_release release = {0};
    const struct symbol *function = symbols_find(&image->symbols, CLR_LINK_VERSION);
    uint64_t vaddr = function ? returned_address(image, function->entry.st_value) : 0;
    struct bytes text = vaddr ? elf_file_at(image->binary, vaddr) : (struct bytes){0};
    if (!text.size || !isdigit(text.data[0]))
        return release;
    size_t limit = text.size < sizeof release.version ? text.size : sizeof release.version;
    snprintf(release.version, sizeof release.version, "%.*s", (int)limit, (const char *)text.data);
    release.major = (uint32_t)strtoul(release.version, NULL, 10);
    return release;
}
