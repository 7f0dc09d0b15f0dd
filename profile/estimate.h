/* estimate.h: how much was allocated, judged from randomized samples.
 *
 * The runtime samples each allocated byte with the chance 1 / `distance`, and reports an object at
 * its first sampled byte. The estimates hold for any subset of the samples, such as one type or one
 * stack, and add up. See RandomizedAllocationSampling.md in dotnet/runtime. */
#pragma once

#include "profile/shared/profile.h"

enum { ALLOCATION_SAMPLE_DISTANCE = 102400 };

/* What one sample stands for, without bias: its object, divided by the chance of seeing it.
 * `offset` is that of the sampled byte. */
struct profile_amount estimate_allocation(uint64_t size, uint64_t offset);

/* The number of bytes that pass unsampled before `samples` are taken has a negative binomial
 * distribution. This gives its quantile: the largest number whose cumulative probability is at most
 * `level`. */
uint64_t estimate_quantile(uint64_t samples, double level);

struct interval {
    uint64_t low, high;
};

/* An interval that holds the true number of bytes with a probability of at least 95%. */
struct interval estimate_interval(const struct profile_amount *amount);
