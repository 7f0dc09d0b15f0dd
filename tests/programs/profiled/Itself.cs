#if PROFILES_ITSELF
using System.Diagnostics;
using System.Runtime.CompilerServices;
using AotSym;

namespace Profiled;

// Takes profiles through the in-process API, saves them in a folder, and prints "NAME VALUE" facts.
static class Itself
{
    static string folder = "";
    static byte[]? written, sent;
    static readonly TimeSpan Long = TimeSpan.FromMinutes(10);

    public static async Task Run(string into)
    {
        folder = into;
        using Profile whole = Profiler.Start(new() { TimeLimit = Long });
        using Profile cpu = Profiler.Start(new() { Clock = ProfilerClock.Cpu, Rate = 200, TimeLimit = Long });
        using Profile brief = Profiler.Start(new() { TimeLimit = TimeSpan.FromMilliseconds(200) });
        await Task.WhenAll(Task.Run(() => Request("first", First)), Task.Run(() => Request("second", Second)));
        await brief.Stopped;
        Program.Nap();
        Save("whole", whole);
        var cramped = new Thread(() => (written, sent) = (cpu.ToPprof(), cpu.ToSentryEnvelope()), 16384);
        cramped.Start();
        cramped.Join();
        Console.WriteLine($"written_on_a_small_stack {written != null && sent != null}");
        Save("cpu", cpu);
        Save("brief", brief);

        // Many at once, some of them never stopped.
        var crowd = Enumerable.Range(0, 1100).Select(_ => Profiler.Start(new() { TimeLimit = Long })).ToList();
        Console.WriteLine($"refused {crowd.Count(profile => profile.Stopped.IsCompleted)}");
        Console.WriteLine($"refused_is_empty {crowd[^1].ToPprof() == null && crowd[^1].ToSentryEnvelope() == null}");
        crowd.ForEach(profile => profile.Dispose());
        Parallel.For(0, 400, i =>
        {
            Profile profile = Profiler.Start(new() { TimeLimit = TimeSpan.FromMilliseconds(1 + i % 20), Rate = 1000 });
            if (i % 2 == 0)
                profile.ToPprof();
            if (i % 100 == 0)
                GC.Collect();
        });
        GC.Collect();
        GC.WaitForPendingFinalizers();
        whole.Dispose();
        Console.WriteLine($"disposed_is_empty {whole.ToPprof() == null}");
    }

    static async Task Request(string name, Action work)
    {
        using Activity activity = new Activity(name).Start();
        using Profile profile = Profiler.Start(new() { Activity = activity, TimeLimit = Long });
        for (int hop = 0; hop < 4; hop++)
        {
            await Task.Delay(40);
            work();
        }
        using (Activity child = new Activity("child").Start())
        {
            await Task.Factory.StartNew(InChild, TaskCreationOptions.LongRunning);
            Console.WriteLine($"{name}_child {child.SpanId}");
        }
        Console.WriteLine($"{name}_trace {activity.TraceId}\n{name}_span {activity.SpanId}");
        Save(name, profile);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void First() => Program.Sum += Busy();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Second() => Program.Sum += 2 * Busy();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void InChild() => Program.Sum += 3 * Busy();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static ulong Busy()
    {
        for (int i = 0; i < 15; i++)
            Program.Hot();
        return 1;
    }

    static void Save(string name, Profile profile)
    {
        var options = new SentryEnvelopeOptions { Release = "1.0", InAppExclude = { "Profiled.Program.Spin" } };
        Write($"{name}.pb.gz", profile.ToPprof());
        Write($"{name}.envelope", profile.ToSentryEnvelope(options));
        options.Transaction = $"GET /{name}";
        Write($"{name}.transaction", profile.ToSentryEnvelope(options));
        Console.WriteLine($"{name}_id {profile.Id}\n{name}_samples {profile.SampleCount}");
    }

    static void Write(string file, byte[]? bytes) => File.WriteAllBytes(Path.Combine(folder, file), bytes ?? []);
}
#endif
