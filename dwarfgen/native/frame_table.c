#include "dwarfgen/native/frame_table.h"

/* The record at the cursor, after its length (DWARF 5, section 6.4.1). */
static struct cursor take_record(struct cursor *c)
{
    return cursor_sub(c, cursor_u32(c));
}

static size_t copy_record(struct buffer *output, struct cursor record)
{
    size_t start = record_begin(output), size = cursor_left(&record);
    buffer_add(output, cursor_take(&record, size), size);
    record_end(output, start);
    return start;
}

bool frame_table_carry(const struct input *input, struct buffer *output,
                       struct native_counts *counts, struct error *err)
{
    struct bytes section = elf_file_data(input->image->debug, ".debug_frame");
    struct intmap cies = {0}; /* old offsets, to the new one plus one */
    struct intmap described = {0};
    struct cursor c = cursor_at(section, 0);
    while (cursor_left(&c)) {
        struct cursor record = take_record(&c), fields = record;
        uint32_t cie_off = cursor_u32(&fields);
        if (cie_off == DW_CIE_ID_32)
            continue;
        uint64_t start = cursor_u64(&fields), size = cursor_u64(&fields);
        if (!elf_file_is_code(input->image->debug, start, start + size) ||
            intmap_slot(&described, start)->number++) {
            counts->dead_frames++;
            continue;
        }
        union map_value *cie = intmap_slot(&cies, cie_off);
        if (!cie->number) {
            struct cursor at_cie = cursor_at(section, cie_off);
            cie->number = copy_record(output, take_record(&at_cie)) + 1;
            c.failed |= at_cie.failed;
        }
        buffer_patch_u32(output, copy_record(output, record) + 4, cie->number - 1);
    }
    intmap_deinit(&cies);
    intmap_deinit(&described);
    return !c.failed || input_damaged(input, ".debug_frame", c.pos, "an entry is cut off", err);
}
