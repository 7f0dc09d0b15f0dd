// A native program that calls a NativeAOT library. It has inlined calls, call sites, location lists
// and dead code, for a repair to keep or drop.
#include <cstdio>

#include "shared.hpp"

int never_read = 5;

long never_called(long x)
{
    struct Local {
        long value;
    } local = {x};
    return local.value * never_read;
}

int main(int argc, char **)
{
    Tally tally = {0};
    tally.add(measure(argc * 10L, 0.25 * argc));
    std::printf("%ld\n", tally.sum);
}
