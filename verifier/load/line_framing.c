/* line_framing.c: the lengths inside a line table agree with what they measure.
 *
 * libdwarf ignores the stated length of an opcode that it knows, whereas gdb and LLVM go by it. So
 * this steps through the bytes, without working out any row (DWARF 5, sections 6.2.4 and 6.2.5). */
#include "verifier/load/loader.h"

static bool skip_extended(struct cursor *program)
{
    struct cursor operation = cursor_sub(program, cursor_uleb(program));
    switch (cursor_u8(&operation)) {
    case DW_LNE_end_sequence:
        break;
    case DW_LNE_set_address:
        cursor_u64(&operation);
        break;
    case DW_LNE_set_discriminator:
        cursor_uleb(&operation);
        break;
    default:
        cursor_take(&operation, cursor_left(&operation));
    }
    return !operation.failed && !cursor_left(&operation);
}

const char *line_framing_problem(struct bytes section, uint64_t table_off)
{
    static const uint8_t standard_counts[] = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
    struct cursor c = cursor_at(section, table_off);
    size_t offset_size;
    struct cursor program = read_contribution(&c, &offset_size);
    unsigned version = cursor_u16(&program);
    if (version >= 5 && cursor_u16(&program) != sizeof(uint64_t))
        return "its addresses do not have 8 bytes";

    struct cursor header = cursor_sub(&program, cursor_uint(&program, offset_size));
    cursor_take(&header, version >= 4 ? 5 : 4); /* what special opcodes are worked out from */
    size_t opcode_base = cursor_u8(&header);
    const uint8_t *operand_counts = cursor_take(&header, opcode_base - 1);
    if (!operand_counts)
        return "its header does not fit";
    size_t known =
        opcode_base - 1 < sizeof standard_counts ? opcode_base - 1 : sizeof standard_counts;
    if (memcmp(operand_counts, standard_counts, known) != 0)
        return "its header gives a standard opcode other operands";

    while (cursor_left(&program)) {
        unsigned opcode = cursor_u8(&program);
        if (opcode == 0 && !skip_extended(&program))
            return "an extended opcode has the wrong length";
        if (opcode == DW_LNS_fixed_advance_pc && opcode < opcode_base)
            cursor_u16(&program);
        else if (opcode && opcode < opcode_base)
            for (unsigned i = 0; i < operand_counts[opcode - 1]; i++)
                cursor_uleb(&program);
    }
    return program.failed ? "its last opcode is cut short" : NULL;
}
