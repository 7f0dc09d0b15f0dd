using System.Runtime.CompilerServices;

namespace Linked;

// Git ignores this file, as it would one with a password.
public static class Keys
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Of(int size) => size + 3;
}
