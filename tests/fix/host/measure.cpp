#include "shared.hpp"

extern "C" long meter_spread(long low, long high);

static inline __attribute__((always_inline)) long widened(long base, const long *margin)
{
    long spread = meter_spread(base, base + *margin);
    return spread + base;
}

long measure(long low, double weight)
{
    long margin = 30;
    double doubled = static_cast<double>(low) * 2;
    Tally tally = {0};
    for (int round = 0; round < low / 5; round++)
        tally.add(widened(low + round, &margin));
    return tally.sum + static_cast<long>(weight * doubled);
}
