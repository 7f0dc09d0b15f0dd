// Parks a named thread in each of the places that Places.cs has, prints "ready", and then obeys
// one command a line until its input ends: "ping", "busy", or a way to die from Deaths.cs.
using System.Collections.Concurrent;
using System.Runtime.CompilerServices;

namespace Parked;

static class Program
{
    const int StackSize = 256 << 10; // keeps core files small

    static readonly ManualResetEvent Never = new(false);
    static readonly ConcurrentDictionary<Thread, string> Traces = new();
    static long rounds;

    static void Main()
    {
        Thread.CurrentThread.Name = "main";
        Places.ParkAll();
        foreach (var (thread, trace) in Traces)
        {
            Console.WriteLine($"thread {thread.ManagedThreadId} {thread.Name}");
            Console.WriteLine(trace.TrimEnd());
        }
        Console.WriteLine("ready");
        while (Console.ReadLine() is { } command) // MAIN
            Console.WriteLine(Obey(command));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Obey(string command)
    {
        if (command == "ping")
        {
            GC.Collect(); // which needs every thread to answer
            return "pong";
        }
        if (command == "busy")
        {
            for (int i = 0; i < 2; i++)
                Begin("busy", Churn);
            ThreadPool.QueueUserWorkItem(_ => Churn());
            while (Interlocked.Read(ref rounds) < 30)
                Thread.Sleep(1);
            return "busy";
        }
        Deaths.Die(command); // OBEY
        return "alive";
    }

    public static Thread Begin(string name, ThreadStart body)
    {
        var thread = new Thread(body, StackSize) { Name = name, IsBackground = true };
        thread.Start();
        return thread;
    }

    // Returns once the thread has called Announce and is blocked.
    public static Thread Start(string name, ThreadStart body)
    {
        var thread = Begin(name, body);
        while (!Traces.ContainsKey(thread) || (thread.ThreadState & ThreadState.WaitSleepJoin) == 0)
            Thread.Sleep(1);
        return thread;
    }

    // Notes the runtime's own view of the caller's stack.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Announce() =>
        Traces[Thread.CurrentThread] = new System.Diagnostics.StackTrace(1).ToString();

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static bool Park()
    {
        Announce();
        return !Never.WaitOne(); // PARK
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Churn()
    {
        for (int round = 0; ; round++)
        {
            try
            {
                Allocate(round % 20);
            }
            catch (InvalidOperationException) when (round >= 0)
            {
                GC.Collect(0);
            }
            Interlocked.Increment(ref rounds);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Allocate(int depth)
    {
        var words = new List<string>();
        for (int i = 0; i < 200; i++)
            words.Add(i.ToString());
        return depth > 0 ? Allocate(depth - 1) + words.Count : throw new InvalidOperationException();
    }
}
