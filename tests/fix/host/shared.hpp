// What both files of the host program define, so that the linker drops one copy.
#pragma once

#define HOST_SCALE 3

struct Tally {
    long sum;
    __attribute__((noinline)) void add(long amount)
    {
        sum += amount * HOST_SCALE;
    }
};

long measure(long low, double weight);
