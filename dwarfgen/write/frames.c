/* frames.c: the managed part of `.debug_frame` (DWARF 4, section 6.4.1).
 *
 * Debuggers prefer it to `.eh_frame`, which stays as it is because the runtime unwinds with it. */
#include <dwarf.h>

#include "dwarfgen/code/unwind.h"
#include "dwarfgen/write/unit.h"

static void end_entry(struct buffer *b, size_t start)
{
    while ((b->size - start) % 8)
        buffer_u8(b, DW_CFA_nop);
    record_end(b, start);
}

static size_t write_cie(enum arch arch, struct buffer *b)
{
    size_t start = record_begin(b);
    buffer_u32(b, DW_CIE_ID_32);
    buffer_u8(b, 1);
    buffer_string(b, "");
    buffer_uleb(b, 1);
    buffer_sleb(b, UNWIND_DATA_ALIGNMENT);
    buffer_u8(b, arch == ARCH_X64 ? X64_RETURN_ADDRESS : ARM64_LR);
    unwind_describe_entry(arch, b);
    end_entry(b, start);
    return start;
}

static void write_fde(size_t cie, struct unwind_entry entry, struct buffer *b)
{
    size_t start = record_begin(b);
    buffer_u32(b, cie);
    buffer_u64(b, entry.code.start);
    buffer_u64(b, entry.code.end - entry.code.start);
    buffer_add(b, entry.instructions.data, entry.instructions.size);
    end_entry(b, start);
}

void write_unwind_tables(const struct model *model, struct buffer *out)
{
    size_t cie = write_cie(model->image->arch, out);
    vec_each (entry, &model->runtime_unwind)
        write_fde(cie, *entry, out);
    vec_each (item, &model->methods) {
        const struct method *method = *item;
        for (size_t i = 0; method->unwind && i < method->frames.count; i++)
            if (method->unwind[i].data)
                write_fde(
                    cie,
                    (struct unwind_entry){frame_span(&method->frames.items[i]), method->unwind[i]},
                    out);
    }
}
