#include "profile/estimate.h"

#include <math.h>

#include "base/search.h"

static const long double chance = 1.0L / ALLOCATION_SAMPLE_DISTANCE;

struct profile_amount estimate_allocation(uint64_t size, uint64_t offset)
{
    double objects = size ? 1 / -expm1((double)size * log1p((double)-chance)) : 0;
    return (struct profile_amount){1, objects * (double)size, objects,
                                   offset < size ? size - offset : 0};
}

/* The probability that `trials` bytes hold fewer than `samples` samples. A double's lgamma would
 * be off by some bytes at a gigabyte. */
static long double binomial_below(uint64_t samples, uint64_t trials)
{
    long double n = (long double)trials, k = (long double)(samples - 1);
    long double term = expl(lgammal(n + 1) - lgammal(k + 1) - lgammal(n - k + 1) +
                            k * logl(chance) + (n - k) * log1pl(-chance));
    long double sum = term;
    for (uint64_t i = samples - 1; i > 0 && term > sum * 1e-20L; i--) {
        term *= (long double)i / (n - (long double)i + 1) * (1 - chance) / chance;
        sum += term;
    }
    return sum;
}

uint64_t estimate_quantile(uint64_t samples, double level)
{
    if (!samples)
        return 0;
    /* Within this many standard deviations of the mean, no term is too small to hold. */
    double spread = 12 * sqrt((double)samples), distance = ALLOCATION_SAMPLE_DISTANCE;
    uint64_t low = (uint64_t)(fmax((double)samples - spread, 0) * distance);
    uint64_t high = (uint64_t)(((double)samples + spread) * distance);
    uint64_t above =
        low + first_index(i, high - low, 1 - binomial_below(samples, low + i + samples) > level);
    return above ? above - 1 : 0;
}

struct interval estimate_interval(const struct profile_amount *amount)
{
    /* A trace neither starts nor ends on a sample, which widens each side by one. */
    uint64_t fewer = amount->samples ? amount->samples - 1 : 0, known = amount->bytes_after_sample;
    return (struct interval){known + estimate_quantile(fewer, 0.025),
                             known + estimate_quantile(amount->samples + 1, 0.975)};
}
