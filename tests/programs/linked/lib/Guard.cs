using System.Runtime.CompilerServices;

namespace Tally;

// The app has another file of this name, and both become /_/Guard.cs.
public static class Guard
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Small(int value)
    {
        return value < 100 ? value : throw new OverflowException();
    }
}
