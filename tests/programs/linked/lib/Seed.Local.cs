using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Tally;

// Git ignores this file, as it would one with a password.
public static partial class Seed
{
    [LibraryImport("libc", EntryPoint = "atoi", StringMarshalling = StringMarshalling.Utf8)]
    private static partial int Parse(string text);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Of(int size) => size + Parse("6");
}
