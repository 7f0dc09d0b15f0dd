// Stands in for real/Probe.cs under CoreCLR.
using System.Diagnostics;

static class Probe
{
    public static void Park()
    {
        string[] frames = [.. new StackTrace(true).GetFrames().Select(frame => $"frame {Harness.Frames.Describe(frame)}")];
        Console.WriteLine($"\nstack 0 parked 0\n{string.Join('\n', frames)}");
    }
}
