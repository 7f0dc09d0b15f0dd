using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Meter;

public struct Reading { public long Low, High; }

public static class Exports
{
    static string unit = "";

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Spread(Reading reading, double scale) => (long)((reading.High - reading.Low) * scale) + unit.Length;

    [UnmanagedCallersOnly(EntryPoint = "meter_spread")]
    public static long Export(long low, long high)
    {
        unit = "k" + high;
        return Spread(new Reading { Low = low, High = high }, 1.5);
    }
}
