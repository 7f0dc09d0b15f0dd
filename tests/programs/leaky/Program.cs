// Keeps known objects alive, then obeys one command a line and answers each with one line.
using System.Runtime;

namespace Leaky;

static class Program
{
    static void Main()
    {
        // A background collection could still be running when a test takes its core.
        GCSettings.LatencyMode = GCLatencyMode.Batch;
        Holders.Plant();
        Hangs.Start();
        Answer("ready");
        while (Console.ReadLine()?.Split(' ') is [var command, .. var rest])
        {
            int count = rest is [var number] ? int.Parse(number) : 0;
            switch (command)
            {
                case "subscribe": Holders.Subscribe(count); break;
                case "litter": Holders.Litter(count); break;
                case "tangle": Tangles.Start(); break;
                case "fill": Bulk.Fill(count); break;
                case "churn": Churn(count); break;
                case "collect": GC.Collect(); break;
                case "measure": Answer(Measure()); continue;
                case "crash": Environment.FailFast("asked to"); break;
            }
            Answer("done");
        }
    }

    static void Answer(string text) => Console.WriteLine(text);

    // The GC's own figures: whether it is the server one, then the bytes in use in each generation.
    static string Measure()
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
        GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
        string answer = GCSettings.IsServerGC ? "1" : "0";
        foreach (var generation in GC.GetGCMemoryInfo().GenerationInfo)
            answer += " " + (generation.SizeAfterBytes - generation.FragmentationAfterBytes);
        return answer;
    }

    // Threads that allocate, and so collect, for ever, and in the background too.
    static void Churn(int threads)
    {
        GCSettings.LatencyMode = GCLatencyMode.Interactive;
        for (int i = 0; i < threads; i++)
            new Thread(() =>
            {
                var recent = new object[5000];
                for (long n = 0; ; n++)
                {
                    recent[n % recent.Length] = n % 20000 == 0 ? new byte[100_000] : new Scrap();
                    if (n % 50000 == 0)
                        GC.Collect(n % 200000 == 0 ? 2 : 0, GCCollectionMode.Forced, blocking: n % 400000 != 0);
                }
            }) { IsBackground = true }.Start();
    }
}

// A heap of any size, at 54 bytes an object: half trees, half the leaves that hang on them.
static class Bulk
{
    sealed class Branch
    {
        public Branch? Left, Right;
        public object? Leaf;
        public long Weight;
    }

    static readonly List<Branch?> Trees = new();

    public static void Fill(int objects)
    {
        for (int left = objects / 2; left > 0; left -= 1000)
            Trees.Add(Grow(Math.Min(left, 1000)));
    }

    static Branch? Grow(int count) => count == 0 ? null : new Branch
    {
        Left = Grow(count / 2),
        Right = Grow((count - 1) / 2),
        Leaf = count % 2 == 0 ? new string('x', 20) : new int[8],
        Weight = count,
    };
}
