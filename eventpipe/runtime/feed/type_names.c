/* Type names for the runtime's allocation ticks and heap dumps, which have only addresses. */
#include "eventpipe/runtime/hooks/allocations.h"
#include "eventpipe/runtime/packet.h"
#include "eventpipe/runtime/seam.h"

#define FIRE_TICK "_Z26FireEtwGCAllocationTick_V4jjtmPKvPKDsjS0_m"
#define FIRE_TYPES "_Z15FireEtwBulkTypejtiPKv" NEW_GUIDS("S3_")

NEEDS("type names in allocation ticks",
      WRAPPED(FIRE_TICK OLD_GUIDS("S5_")) "|" WRAPPED(FIRE_TICK NEW_GUIDS("S5_")));

#define NAME_TICKS(symbol, wrapper)                                                                \
    WRAPPER(symbol, uint32_t, wrapper, uint32_t amount, uint32_t heap, uint16_t instance,          \
            uint64_t long_amount, uint64_t type, const uint16_t *no_name, uint32_t heap_index,     \
            uint64_t address, uint64_t size, const void *activity, const void *related)            \
    {                                                                                              \
        uint16_t name[NAME_SIZE_LIMIT];                                                            \
        return real_##wrapper(amount, heap, instance, long_amount, type,                           \
                              type_name_in_utf16(type, name) ? name : no_name, heap_index,         \
                              address, size, activity, related);                                   \
    }

NAME_TICKS(FIRE_TICK OLD_GUIDS("S5_"), fire_old_tick)
NAME_TICKS(FIRE_TICK NEW_GUIDS("S5_"), fire_tick)

enum { LARGEST_PAYLOAD = 48 << 10 };
/* With this flag a reader ignores the name, and looks for it in a Windows PDB. */
#define MODULE_IS_BASE_ADDRESS 0x10U

static void add_named_type(struct cursor *values, struct packet *out)
{
    char name[NAME_SIZE_LIMIT];
    uint64_t type = cursor_u64(values);
    packet_u64(out, type);
    packet_u64(out, cursor_u64(values)); /* its module */
    packet_u32(out, cursor_u32(values)); /* the id of its name */
    packet_u32(out, cursor_u32(values) & ~MODULE_IS_BASE_ADDRESS);
    packet_u8(out, cursor_u8(values)); /* its element type */
    while (cursor_u16(values))
        continue;
    packet_text_part(out, name, aotsym_type_name(type, name));
    uint32_t parameter_count = cursor_u32(values);
    struct bytes parameters = cursor_bytes(values, 8 * (uint64_t)parameter_count);
    packet_u32(out, parameter_count);
    packet_add(out, parameters.data, parameters.size);
}

WRAPPER(FIRE_TYPES, uint32_t, fire_types, uint32_t count, uint16_t instance, int32_t size,
        const uint8_t *data, const void *activity, const void *related)
{
    struct cursor values = cursor_at((struct bytes){data, (size_t)size}, 0);
    struct packet named = {0};
    uint32_t result = 0;
    for (uint32_t done = 0, added = 0; done < count && !values.failed && !named.failed;) {
        add_named_type(&values, &named);
        done++, added++;
        if (values.failed || named.failed) {
            result = real_fire_types(count, instance, size, data, activity, related);
        } else if (done == count || named.size > LARGEST_PAYLOAD) {
            result = real_fire_types(added, instance, (int32_t)named.size, named.data, activity,
                                     related);
            packet_clear(&named);
            added = 0;
        }
    }
    packet_deinit(&named);
    return result;
}
