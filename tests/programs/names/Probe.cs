using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Names;

public static unsafe class Probe
{
    [UnmanagedCallersOnly]
    static void Anchor() { }

    /// Prints the caller's place relative to Anchor, the name that it should get, and the name that
    /// the runtime gives it.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Here(string expected)
    {
        long place = new StackFrame(1).GetNativeIP() - (nint)(delegate* unmanaged<void>)&Anchor;
        var frames = Environment.StackTrace.Split('\n');
        var caller = frames.SkipWhile(frame => !frame.Contains("Probe.Here")).ElementAt(1);
        Console.WriteLine($"{place}\t{expected}\t{caller.Trim()}");
        return expected.Length;
    }
}
