using System.Runtime.CompilerServices;

namespace Open;

// The project asks for this text to be embedded.
public static class Discount
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Of(int size) => size + 2;
}
