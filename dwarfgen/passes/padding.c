#include "dwarfgen/passes/padding.h"

#include "base/search.h"

/* The compiler aligns no method further. */
enum { ALIGNMENT_LIMIT = 32 };

enum { X64_NOP = 0x90 };
#define ARM64_NOP UINT32_C(0xd503201f)

static bool is_filler(const struct image *image, struct span span)
{
    struct cursor c = cursor_at(elf_file_at(image->binary, span.start), 0);
    for (uint64_t vaddr = span.start; vaddr < span.end; vaddr += padding_unit(image->arch)) {
        uint32_t unit = image->arch == ARCH_X64 ? cursor_u8(&c) : cursor_u32(&c);
        if (image->arch == ARCH_X64 ? unit != X64_NOP : unit != 0 && unit != ARM64_NOP)
            return false;
    }
    return !c.failed;
}

/* Where the symbols before `vaddr` end, if the last of them is the method's own; else `vaddr`. On
 * arm64 a method's symbol also covers the constants that follow its code. */
static uint64_t end_of_symbols(const struct labels *labels, const struct method *method,
                               uint64_t vaddr)
{
    const struct code_label *code = labels->code.items;
    uint64_t start = method->code.start, end = method->code.end;
    size_t next = first_index(i, labels->code.count, code[i].vaddr >= vaddr);
    if (!next || code[next - 1].vaddr != start)
        return vaddr;
    for (; next && code[next - 1].vaddr == start; next--)
        if (start + code[next - 1].symbol->entry.st_size > end)
            end = start + code[next - 1].symbol->entry.st_size;
    return end;
}

static bool has_frame(const struct frames *frames, struct span span)
{
    size_t next = first_index(i, frames->count, frames->items[i].start >= span.end);
    return next && frames->items[next - 1].end > span.start;
}

struct span padding_before(const struct model *model, size_t index)
{
    const struct method *before = index ? model->methods.items[index - 1] : NULL;
    /* Only an unwind record tells for sure where code ends. */
    if (!before || !frames_find(&model->frames, before->code.start))
        return (struct span){0};
    uint64_t end = model->methods.items[index]->code.start;
    struct span gap = {end_of_symbols(&model->labels, before, end), end};
    uint64_t unit = padding_unit(model->image->arch), size = gap.end - gap.start,
             alignment = end & -end;
    bool is_padding = size > 2 * unit && size % unit == 0 && size < alignment &&
                      size < ALIGNMENT_LIMIT && !has_frame(&model->frames, gap) &&
                      elf_file_is_code(model->image->debug, before->code.start, end) &&
                      is_filler(model->image, gap);
    return is_padding ? (struct span){gap.start + unit, gap.end - unit} : (struct span){0};
}
