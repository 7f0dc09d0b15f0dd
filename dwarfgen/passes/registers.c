/* registers.c: locations that name the wrong addresses, registers or parts of registers. */
#include <dwarf.h>

#include "dwarfgen/passes/pass.h"

#define each_variable(variable, method, model)                                                     \
    vec_each (method, &(model)->methods)                                                           \
        list_each (variable, (*method)->variables)

static int by_start(const void *a, const void *b)
{
    const struct located_span *first = a, *second = b;
    int order = ORDER(first->span.start, second->span.start);
    return order ? order : ORDER(first->span.end, second->span.end);
}

/* Leaves the ranges inside the method, in order and apart. Of two that start together the shorter
 * comes first: that is how the compiler lists a parameter in and after an empty prologue. */
static void tidy_ranges(struct variable *variable, struct span code)
{
    size_t count = 0;
    vec_sort(&variable->ranges, by_start);
    vec_each (range, &variable->ranges) {
        range->span = span_overlap(range->span, code);
        if (span_is_empty(range->span))
            continue;
        code.start = range->span.end;
        variable->ranges.items[count++] = *range;
    }
    variable->ranges.count = count;
}

/* Addresses in a list count from the unit's DW_AT_low_pc. .NET 8 sets that, but writes absolute
 * ones all the same. */
size_t rebase_location_lists(struct program *p)
{
    uint64_t base = p->model->unit_base;
    size_t count = 0;
    each_variable (variable, method, p->model) {
        if (variable->is_unbounded || !variable->ranges.count)
            continue;
        if (base && span_holds((*method)->code, variable->ranges.items->span.start - base)) {
            vec_each (range, &variable->ranges)
                range->span = (struct span){range->span.start - base, range->span.end - base};
            count++;
        }
        tidy_ranges(variable, (*method)->code);
    }
    return count;
}

/* The compiler turns the JIT's register numbers into DWARF's by subtracting a count of general
 * registers that is out of date.
 *   x64:   xmm0 is 17 as it should be, or 33 since the JIT knows of 16 more general registers.
 *          Either way the rest follow without the gap that DWARF has after xmm15.
 *   arm64: v0 is 32, and every other one too low. */
enum { X64_SHIFTED_XMM0 = 33, ARM64_STRAY_V0 = 32 };

static int meant_vector(enum arch arch, unsigned lowest, unsigned reg)
{
    if (arch == ARCH_ARM64 && lowest == ARM64_STRAY_V0)
        return reg == ARM64_STRAY_V0 ? 0 : reg - ARM64_V0 < 31 ? (int)(reg - ARM64_V0 + 1) : -1;
    unsigned first = lowest >= X64_SHIFTED_XMM0 ? X64_SHIFTED_XMM0 : X64_XMM0;
    return arch == ARCH_X64 && reg - first < 32 ? (int)(reg - first) : vector_index(arch, reg);
}

static bool is_vector_place(enum arch arch, const struct place *place)
{
    return place->kind == PLACE_REGISTER && !is_general_register(arch, place->reg);
}

size_t renumber_float_registers(struct program *p)
{
    enum arch arch = p->model->image->arch;
    unsigned lowest = UINT8_MAX; /* the first floating-point argument is always in register 0 */
    each_variable (variable, method, p->model)
        vec_each (range, &variable->ranges)
            if (is_vector_place(arch, range->location.places) &&
                range->location.places->reg < lowest && variable->type->encoding == DW_ATE_float)
                lowest = range->location.places->reg;

    size_t count = 0;
    each_variable (variable, method, p->model) {
        vec_each (range, &variable->ranges) {
            for (struct place *place = range->location.places;
                 place < range->location.places + range->location.count; place++) {
                if (!is_vector_place(arch, place))
                    continue;
                int index = meant_vector(arch, lowest, place->reg);
                unsigned reg = index < 0 ? NO_REGISTER : vector_register(arch, (unsigned)index);
                count += reg != place->reg;
                place->reg = (uint8_t)reg; /* size_pieces drops NO_REGISTER */
            }
        }
    }
    return count;
}

/* Where a general register stands among those for arguments, or -1. */
static int argument_position(enum arch arch, const struct place *place)
{
    static const uint8_t x64_order[] = {X64_RDI, X64_RSI, X64_RDX, X64_RCX, X64_R8, X64_R9};
    if (place->kind != PLACE_REGISTER)
        return -1;
    if (arch == ARCH_ARM64)
        return place->reg < 8 ? place->reg : -1;
    const uint8_t *found = memchr(x64_order, place->reg, sizeof x64_order);
    return found ? (int)(found - x64_order) : -1;
}

/* A struct arrives with its low half in the earlier register, so its parameters tell whether this
 * compiler lists the high half first. */
size_t reorder_pieces(struct program *p)
{
    enum arch arch = p->model->image->arch;
    ptrdiff_t votes = 0;
    each_variable (variable, method, p->model) {
        const struct located_span *first = variable->ranges.items;
        if (!variable->is_parameter || !variable->ranges.count || first->location.count != 2)
            continue;
        int low = argument_position(arch, &first->location.places[0]);
        int high = argument_position(arch, &first->location.places[1]);
        if (low >= 0 && high >= 0 && first->span.start == (*method)->code.start)
            votes += ORDER(low, high);
    }
    if (votes <= 0)
        return 0;

    size_t count = 0;
    each_variable (variable, method, p->model) {
        vec_each (range, &variable->ranges) {
            struct place *places = range->location.places, first = places[0];
            if (range->location.count != 2)
                continue;
            places[0] = places[1];
            places[1] = first;
            count++;
        }
    }
    return count;
}

/* The size of the floats that make up a type, or zero if it has anything else. */
static uint32_t float_size(const struct type *type, unsigned depth)
{
    if (type->kind == TYPE_BASE)
        return type->encoding == DW_ATE_float ? type->size : 0;
    if (!type_is_struct(type) || depth == MOST_PIECES * 2 || type->fields.count > MOST_PIECES)
        return 0;
    uint32_t size = 0;
    vec_each (field, &type->fields) {
        uint32_t inner = float_size(field->type, depth + 1);
        if (!inner || (size && inner != size))
            return 0;
        size = inner;
    }
    return size;
}

static struct location in_registers(unsigned first, uint32_t piece_size, uint32_t size)
{
    struct location location = {0};
    for (uint32_t done = 0; done < size; done += piece_size)
        location.places[location.count++] =
            (struct place){PLACE_REGISTER, (uint8_t)first++, (uint8_t)piece_size, 0, 0};
    return location;
}

/* On arm64 the compiler names only the first register of a struct argument. AAPCS64 (6.8.2) gives
 * the rest: up to four floats in a register each, up to 16 other bytes in two, more by address. */
static void complete_arm64_argument(const struct type *type, bool at_entry,
                                    struct location *location)
{
    struct place *place = location->places;
    uint32_t element = float_size(type, 0);
    bool is_floats = element && type->size / element <= MOST_PIECES;
    if (!type_is_struct(type) || location->count != 1)
        return;

    if (place->kind == PLACE_REGISTER && !is_general_register(ARCH_ARM64, place->reg)) {
        if (is_floats && at_entry && type->size > element && type->size % element == 0)
            *location = in_registers(place->reg, element, type->size);
    } else if (type->size > 16 && !is_floats) {
        if (place->kind == PLACE_REGISTER)
            place->kind = PLACE_MEMORY;
        else if (place->reg == BASE_CFA && at_entry)
            place->kind = PLACE_INDIRECT;
    } else if (type->size > 8 && !is_floats && at_entry && place->kind == PLACE_REGISTER) {
        *location = in_registers(place->reg, 8, type->size);
    }
}

/* Makes the pieces add up to `size`. False if the places cannot hold the value. */
static bool fit(enum arch arch, uint32_t size, struct location *location)
{
    uint32_t left = size;
    for (struct place *place = location->places; place < location->places + location->count;
         place++) {
        bool in_register = place->kind == PLACE_REGISTER;
        uint32_t room = !in_register ? left : is_general_register(arch, place->reg) ? 8 : 16;
        if (!left || (in_register && register_from_dwarf(arch, place->reg) == NO_REGISTER))
            return false;
        if (location->count == 1) {
            place->size = 0;
            return room >= size;
        }
        place->size = (uint8_t)(place->size < left ? place->size : left);
        left -= place->size;
    }
    return left == 0;
}

size_t size_pieces(struct method_work *w)
{
    size_t count = 0;
    list_each (variable, w->method->variables) {
        size_t kept = 0;
        vec_each (range, &variable->ranges) {
            struct location before = range->location;
            if (w->arch == ARCH_ARM64 && variable->is_parameter)
                complete_arm64_argument(variable->type, range->span.start == w->method->code.start,
                                        &range->location);
            bool fits =
                !variable->type->size || fit(w->arch, variable->type->size, &range->location);
            count += !fits || !location_equal(&before, &range->location);
            if (fits)
                variable->ranges.items[kept++] = *range;
        }
        variable->ranges.count = kept;
    }
    return count;
}
