using System.Runtime.CompilerServices;

namespace Linked;

// Git ignores this file, but the project asks for it to be embedded.
public static class Limits
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Of(int size) => size + 4;
}
