#include "dwarfgen/write/frames.h"

#include <dwarf.h>

#include "dwarfgen/code/unwind.h"
#include "dwarfgen/write/sections.h"

static void end_entry(struct buffer *b, size_t start)
{
    while ((b->size - start) % 8)
        buffer_u8(b, DW_CFA_nop);
    record_end(b, start);
}

/* The stub that throws a hardware exception is marked as a signal frame, so that debuggers take its
 * caller's address for that of the fault, not for a return address. */
static size_t write_cie(enum arch arch, enum frame_role role, struct buffer *b)
{
    struct cfi_entry usual = cfi_entry_of_rules(arch, &(struct frame_rules){.caller = role});
    size_t start = record_begin(b);
    buffer_u32(b, DW_CIE_ID_32);
    buffer_u8(b, 1);
    buffer_string(b, "");
    buffer_uleb(b, usual.code_alignment);
    buffer_sleb(b, usual.data_alignment);
    buffer_u8(b, usual.return_column);
    unwind_describe_entry(arch, b);
    end_entry(b, start);
    return start;
}

static void write_fde(size_t cie, struct span code, struct bytes instructions, struct buffer *b)
{
    size_t start = record_begin(b);
    buffer_u32(b, cie);
    buffer_u64(b, code.start);
    buffer_u64(b, code.end - code.start);
    buffer_add(b, instructions.data, instructions.size);
    end_entry(b, start);
}

void write_unwind_tables(const struct model *model, struct buffer *out)
{
    enum arch arch = model->image->arch;
    size_t cie = write_cie(arch, ROLE_CALL, out);
    vec_each (rules, &model->runtime_unwind)
        write_fde(rules->caller == ROLE_CALL ? cie : write_cie(arch, rules->caller, out),
                  (struct span){rules->start, rules->end}, rules->instructions, out);
    vec_each (item, &model->methods) {
        const struct method *method = *item;
        for (size_t i = 0; method->unwind && i < method->frames.count; i++)
            if (method->unwind[i].data)
                write_fde(cie, frame_span(&method->frames.items[i]), method->unwind[i], out);
    }
}
