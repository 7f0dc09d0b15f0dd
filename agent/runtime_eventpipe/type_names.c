/* Type names for the runtime's allocation ticks and heap dumps, which have only addresses. */
#include "agent/hook_point.h"
#include "agent/hooks/allocations.h"
#include "profile/shared/sink.h"

NEEDS("type names in allocation ticks",
      WRAPPED(CLR_LINK_FIRE_ALLOCATION_TICK CLR_OLD_GUIDS("S5_")) "|" WRAPPED(
          CLR_LINK_FIRE_ALLOCATION_TICK CLR_NEW_GUIDS("S5_")));

#define TICK_PARAMETERS                                                                            \
    uint32_t amount, uint32_t heap, uint16_t instance, uint64_t long_amount, uint64_t type,        \
        const uint16_t *no_name, uint32_t heap_index, uint64_t address, uint64_t size,             \
        const void *activity, const void *related

/* A call of the runtime's function, and its result. */
struct tick {
    uint32_t (*fire)(TICK_PARAMETERS);
    uint32_t amount, heap;
    uint16_t instance;
    uint64_t long_amount, type;
    const uint16_t *no_name;
    uint32_t heap_index;
    uint64_t address, size;
    const void *activity, *related;
    uint32_t result;
};

static void fire_named_tick(void *context)
{
    struct tick *t = context;
    uint16_t name[NAME_SIZE_LIMIT];
    t->result = t->fire(t->amount, t->heap, t->instance, t->long_amount, t->type,
                        type_name_in_utf16(t->type, name) ? name : t->no_name, t->heap_index,
                        t->address, t->size, t->activity, t->related);
}

#define NAME_TICKS(symbol, wrapper)                                                                \
    WRAPPER(symbol, uint32_t, wrapper, TICK_PARAMETERS)                                            \
    {                                                                                              \
        struct tick tick = {real_##wrapper, amount,     heap,    instance, long_amount, type,      \
                            no_name,        heap_index, address, size,     activity,    related};  \
        aotsym_run_on_side_stack(fire_named_tick, &tick);                                          \
        return tick.result;                                                                        \
    }

NAME_TICKS(CLR_LINK_FIRE_ALLOCATION_TICK CLR_OLD_GUIDS("S5_"), fire_old_tick)
NAME_TICKS(CLR_LINK_FIRE_ALLOCATION_TICK CLR_NEW_GUIDS("S5_"), fire_tick)

enum { LARGEST_PAYLOAD = 48 << 10 };
/* With this flag a reader ignores the name, and looks for it in a Windows PDB. */
#define MODULE_IS_BASE_ADDRESS 0x10U

static void add_named_type(struct cursor *values, struct sink *out)
{
    char name[NAME_SIZE_LIMIT];
    uint64_t type = cursor_u64(values);
    sink_u64(out, type);
    sink_u64(out, cursor_u64(values)); /* its module */
    sink_u32(out, cursor_u32(values)); /* the id of its name */
    sink_u32(out, cursor_u32(values) & ~MODULE_IS_BASE_ADDRESS);
    sink_u8(out, cursor_u8(values)); /* its element type */
    while (cursor_u16(values))
        continue;
    sink_utf16_part(out, name, aotsym_type_name(type, name));
    uint32_t parameter_count = cursor_u32(values);
    struct bytes parameters = cursor_bytes(values, 8 * (uint64_t)parameter_count);
    sink_u32(out, parameter_count);
    sink_add(out, parameters.data, parameters.size);
}

WRAPPER(CLR_LINK_FIRE_TYPES, uint32_t, fire_types, uint32_t count, uint16_t instance, int32_t size,
        const uint8_t *data, const void *activity, const void *related);

/* Its arguments and result. */
struct type_list {
    uint32_t count;
    uint16_t instance;
    int32_t size;
    const uint8_t *data;
    const void *activity, *related;
    uint32_t result;
};

static void fire_named_types(void *context)
{
    struct type_list *t = context;
    struct cursor values = cursor_at((struct bytes){t->data, (size_t)t->size}, 0);
    struct sink named = {0};
    for (uint32_t done = 0, added = 0; done < t->count && !values.failed && !named.failed;) {
        add_named_type(&values, &named);
        done++, added++;
        if (values.failed || named.failed) {
            t->result =
                real_fire_types(t->count, t->instance, t->size, t->data, t->activity, t->related);
        } else if (done == t->count || named.size > LARGEST_PAYLOAD) {
            t->result = real_fire_types(added, t->instance, (int32_t)named.size, named.data,
                                        t->activity, t->related);
            sink_clear(&named);
            added = 0;
        }
    }
    sink_deinit(&named);
}

uint32_t wrap_fire_types(uint32_t count, uint16_t instance, int32_t size, const uint8_t *data,
                         const void *activity, const void *related)
{
    struct type_list types = {count, instance, size, data, activity, related};
    aotsym_run_on_side_stack(fire_named_types, &types);
    return types.result;
}
