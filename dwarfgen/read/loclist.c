#include "dwarfgen/read/loclist.h"

#include <dwarf.h>

uint64_t address_by_index(struct bytes addresses, uint64_t index)
{
    struct cursor c = cursor_at(addresses, index < addresses.size ? index * 8 : UINT64_MAX);
    return cursor_u64(&c);
}

/* DWARF 4, section 2.6.2. */
static bool next_v4(struct loclist *list, struct span *span, struct bytes *expression)
{
    struct cursor *c = &list->entries;
    for (;;) {
        uint64_t start = cursor_u64(c), end = cursor_u64(c);
        if (start == 0 && end == 0)
            return false;
        if (start != UINT64_MAX) {
            *span = (struct span){list->base + start, list->base + end};
            *expression = cursor_bytes(c, cursor_u16(c));
            return !c->failed;
        }
        list->base = end;
    }
}

/* DWARF 5, section 2.6.2. */
static bool next_v5(struct loclist *list, struct span *span, struct bytes *expression)
{
    struct cursor *c = &list->entries;
    for (;;) {
        uint8_t kind = cursor_u8(c);
        switch (kind) {
        case DW_LLE_end_of_list:
            return false;
        case DW_LLE_base_address:
            list->base = cursor_u64(c);
            continue;
        case DW_LLE_base_addressx:
            list->base = address_by_index(list->addresses, cursor_uleb(c));
            continue;
        case DW_LLE_offset_pair:
            span->start = list->base + cursor_uleb(c);
            span->end = list->base + cursor_uleb(c);
            break;
        case DW_LLE_start_end:
        case DW_LLE_start_length:
            span->start = cursor_u64(c);
            span->end = kind == DW_LLE_start_end ? cursor_u64(c) : span->start + cursor_uleb(c);
            break;
        case DW_LLE_startx_endx:
        case DW_LLE_startx_length:
            span->start = address_by_index(list->addresses, cursor_uleb(c));
            span->end = cursor_uleb(c);
            span->end = kind == DW_LLE_startx_endx ? address_by_index(list->addresses, span->end)
                                                   : span->start + span->end;
            break;
        default:
            c->failed = true;
            return false;
        }
        *expression = cursor_bytes(c, cursor_uleb(c));
        return !c->failed;
    }
}

bool loclist_next(struct loclist *list, struct span *span, struct bytes *expression)
{
    return list->version < 5 ? next_v4(list, span, expression) : next_v5(list, span, expression);
}
