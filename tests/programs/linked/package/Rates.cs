using System.Runtime.CompilerServices;

namespace Vendor;

public static class Rates
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Convert(int value)
    {
        return value * 7 + 3;
    }
}
