#include "verifier/parts.h"

static struct part part_from(const struct info_operation *operations, size_t count)
{
    if (!count)
        return (struct part){.kind = PART_ABSENT};
    struct part part = {
        .kind = PART_COMPUTED, .reg = operations->reg, .offset = operations->operand};
    part.is_indirect = count == 2 && operations[1].code == DW_OP_deref;
    if (count == 1 && operations->code == DW_OP_regx)
        part.kind = PART_REGISTER;
    else if ((count == 1 || part.is_indirect) && operations->code == DW_OP_bregx)
        part.kind = PART_MEMORY;
    else if ((count == 1 || part.is_indirect) && operations->code == DW_OP_fbreg)
        part.kind = PART_FRAME;
    return part;
}

struct parts parts_of(const struct debug_info *info, const struct info_place *place)
{
    struct parts parts = {0};
    if (!place->operations.count)
        return parts;
    const struct info_operation *first = &info->operations.items[place->operations.first];
    bool has_bits = false;
    run_each (operation, &info->operations, place->operations) {
        has_bits |= operation->code == DW_OP_bit_piece;
        if (operation->code != DW_OP_piece)
            continue;
        struct part part = part_from(first, (size_t)(operation - first));
        part.start = parts.total_size;
        part.size = (uint64_t)operation->operand;
        if (parts.count < PART_LIMIT)
            parts.items[parts.count++] = part;
        parts.total_size += part.size;
        parts.is_pieced = true;
        first = operation + 1;
    }
    if (!parts.is_pieced)
        parts.items[parts.count++] = part_from(first, place->operations.count);
    if (has_bits)
        parts.total_size = 0;
    return parts;
}

const struct info_place *place_at(const struct debug_info *info, const struct info_entry *variable,
                                  uint64_t vaddr)
{
    run_each (place, &info->places, variable->places)
        if (place->extent.start <= vaddr && vaddr < place->extent.end)
            return place;
    return NULL;
}
