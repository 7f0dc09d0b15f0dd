#include "tests/unit/unit.h"

#include <math.h>

#include "profile/estimate.h"

/* From RandomizedAllocationSampling.md in dotnet/runtime. */
static void quantiles_are_those_that_the_runtime_publishes(void **state)
{
    (void)state;
    static const uint64_t rows[][3] = {
        {1, 2591, 377738},        {8, 353666, 1476870},        {10, 491039, 1749469},
        {100, 8331581, 12342053}, {1000, 96149867, 108842093}, {10000, 1004017229, 1044156743},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        assert_int_equal(estimate_quantile(rows[i][0], 0.025), rows[i][1]);
        assert_int_equal(estimate_quantile(rows[i][0], 0.975), rows[i][2]);
    }
}

static void a_terabyte_has_the_normal_distributions_quantiles(void **state)
{
    (void)state;
    double samples = 1e7, expected = (samples + 1.959964 * sqrt(samples)) * 102399;
    assert_true(fabs((double)estimate_quantile((uint64_t)samples, 0.975) / expected - 1) < 1e-6);
}

/* Samples about `total` bytes of objects as the runtime does, and gives the true bytes. */
static uint64_t simulate(uint64_t *seed, uint64_t size, uint64_t total, struct profile_amount *out)
{
    uint64_t truth = total / size * size;
    for (uint64_t at = 0;;) {
        double uniform = (double)(random_next(seed) >> 11) / 0x1p53;
        at += (uint64_t)(-log1p(-uniform) * ALLOCATION_SAMPLE_DISTANCE);
        if (at >= truth)
            return truth;
        struct profile_amount sample = estimate_allocation(size, at % size);
        amount_add(out, &sample);
        at += size - at % size;
    }
}

static void estimates_are_unbiased_and_intervals_hold_as_often_as_they_claim(void **state)
{
    (void)state;
    enum { RUNS = 400 };
    static const uint64_t sizes[] = {24, 4000, 90000, 1000000};
    uint64_t seed = 0x9e3779b97f4a7c15U, held = 0;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        double ratio = 0;
        for (int run = 0; run < RUNS; run++) {
            struct profile_amount amount = {0};
            uint64_t truth = simulate(&seed, sizes[i], 30000000, &amount);
            struct interval interval = estimate_interval(&amount);
            held += interval.low <= truth && truth <= interval.high;
            ratio += amount.value / (double)truth / RUNS;
        }
        assert_true(fabs(ratio - 1) < 0.01);
    }
    assert_in_range(held, 4 * RUNS * 94 / 100, 4 * RUNS * 98 / 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_are_those_that_the_runtime_publishes),
        cmocka_unit_test(a_terabyte_has_the_normal_distributions_quantiles),
        cmocka_unit_test(estimates_are_unbiased_and_intervals_hold_as_often_as_they_claim),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
