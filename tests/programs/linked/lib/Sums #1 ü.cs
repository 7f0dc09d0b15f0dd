using System.Runtime.CompilerServices;

namespace Tally;

public static class Sums
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Twice(int value)
    {
        return value * 2 + 11;
    }
}
