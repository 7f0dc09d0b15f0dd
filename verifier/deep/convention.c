#include "verifier/deep/convention.h"

enum { WORD = 8, PAIR = 2 * WORD, VECTOR_ARGUMENTS = 8 };
/* arm64 passes a struct of up to four floats, or four vectors, in vector registers. */
enum { FOUR_FLOATS = 4 * WORD, FOUR_VECTORS = 4 * PAIR };

/* How a value would travel if there were registers enough. */
struct demand {
    uint32_t count; /* of registers; 0 for a value that always goes on the stack */
    bool is_vector[4], by_reference;
    uint64_t bytes_per_register, stack_size;
};

static uint64_t words_in(uint64_t size)
{
    return (size + WORD - 1) / WORD;
}

/* Fixed buffers, inline arrays and explicit layouts have fields that do not tell the whole story.
 */
static bool is_plainly_laid_out(const struct scalars *scalars, uint64_t size)
{
    uint64_t used = 0;
    for (const struct scalar *s = scalars->items; s < scalars->items + scalars->count; s++) {
        if (s->size > WORD || s->offset % s->size || s->offset >= size)
            return false;
        uint64_t bits = ((1U << s->size) - 1ULL) << s->offset;
        if (used & bits)
            return false;
        used |= bits;
    }
    for (uint64_t word = 0; word < words_in(size); word++)
        if (!(used >> word * WORD & 1))
            return false;
    return true;
}

static void classify_x64(const struct scalars *scalars, uint64_t size, struct demand *out)
{
    out->count = size <= PAIR ? (uint32_t)words_in(size) : 0;
    out->is_vector[0] = out->is_vector[1] = true;
    for (size_t i = 0; i < scalars->count && out->count; i++)
        out->is_vector[scalars->items[i].offset / WORD] &= scalars->items[i].is_float;
}

static bool classify_arm64(const struct scalars *scalars, uint64_t size, struct demand *out)
{
    uint64_t each = scalars->items[0].size;
    bool is_homogeneous = scalars->count <= COUNT_OF(out->is_vector);
    for (size_t i = 0; i < scalars->count; i++)
        is_homogeneous &= scalars->items[i].is_float && scalars->items[i].size == each;
    out->by_reference = !is_homogeneous && size > PAIR;
    out->count = out->by_reference ? 1 : (uint32_t)words_in(size);
    if (!is_homogeneous)
        return true;
    out->count = (uint32_t)scalars->count;
    out->bytes_per_register = each;
    memset(out->is_vector, true, sizeof out->is_vector);
    return scalars->count * each == size;
}

static bool classify(enum arch arch, const struct debug_info *info, const struct info_entry *type,
                     struct demand *out)
{
    uint64_t size = type_size(info, type);
    *out = (struct demand){.bytes_per_register = WORD, .stack_size = words_in(size) * WORD};
    if (!size || size > INT32_MAX)
        return false;

    struct scalars scalars;
    bool is_known = type_scalars(info, type, &scalars);
    if (!is_known && (arch == ARCH_X64 || size <= FOUR_VECTORS))
        return false;
    if (size > (arch == ARCH_X64 ? PAIR : FOUR_FLOATS)) {
        out->by_reference = arch == ARCH_ARM64;
        out->count = out->by_reference;
        return true;
    }
    if (!is_plainly_laid_out(&scalars, size))
        return false;
    if (arch == ARCH_ARM64)
        return classify_arm64(&scalars, size, out);
    classify_x64(&scalars, size, out);
    return true;
}

void convention_skip(struct deep_convention *c)
{
    c->general_used++;
}

bool convention_assign(struct deep_convention *c, const struct debug_info *info,
                       const struct info_entry *type, struct assignment *out)
{
    const struct register_set *set = registers_of(c->arch);
    struct demand demand;
    if (!classify(c->arch, info, type, &demand))
        return false;
    *out = (struct assignment){.bytes_per_register = demand.bytes_per_register,
                               .by_reference = demand.by_reference};

    uint32_t vectors = 0;
    for (uint32_t i = 0; i < demand.count; i++)
        vectors += demand.is_vector[i];
    if (demand.count && c->vector_used + vectors <= VECTOR_ARGUMENTS &&
        c->general_used + demand.count - vectors <= set->argument_count) {
        for (uint32_t i = 0; i < demand.count; i++)
            out->registers[i] = demand.is_vector[i] ? set->first_vector + c->vector_used++
                                                    : set->arguments[c->general_used++];
        out->register_count = demand.count;
        return true;
    }

    /* On arm64 no later argument may use the registers that this one did not fit in. */
    if (c->arch == ARCH_ARM64 && vectors)
        c->vector_used = VECTOR_ARGUMENTS;
    else if (c->arch == ARCH_ARM64)
        c->general_used = set->argument_count;
    out->stack_off = c->stack_used;
    c->stack_used += demand.by_reference ? WORD : (int64_t)demand.stack_size;
    return true;
}

bool convention_return(struct deep_convention *c, const struct debug_info *info,
                       const struct info_entry *type)
{
    if (c->arch == ARCH_ARM64 || !type_is_aggregate(type)) /* arm64 has x8 for the purpose */
        return true;
    struct demand demand = {0};
    if (type_size(info, type) <= PAIR && !classify(c->arch, info, type, &demand))
        return false;
    if (!demand.count)
        convention_skip(c);
    return true;
}
