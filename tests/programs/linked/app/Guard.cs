using System.Runtime.CompilerServices;

namespace Linked;

public static class Guard
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Positive(int value)
    {
        return value > 0 ? value : throw new ArgumentOutOfRangeException(nameof(value));
    }
}
