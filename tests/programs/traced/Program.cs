// Runs one command from each line of its input, and answers each with one line.
using System.Diagnostics;
using System.Diagnostics.Metrics;
using System.Diagnostics.Tracing;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Traced;

static class Program
{
    static void Main()
    {
        Threads.Start("a sleeper with a long name", Threads.Sleep);
        Console.WriteLine("ready");
        Serve();
        Console.Out.Flush(); // which also keeps this frame in every stack
    }

    public static void Serve()
    {
        while (Console.ReadLine()?.Split(' ') is [var command, .. var rest])
            Console.WriteLine(Run(command, rest.Length > 0 ? int.Parse(rest[0]) : 0));
    }

    [MethodImpl(NoInlining)]
    static object Run(string command, int count) => command switch
    {
        "spin" => Work.Split(count),
        "deep" => Threads.Park("deep", () => Threads.Descend(count)),
        "library" => Threads.Park("library", Threads.WaitInLibrary),
        "masked" => Threads.Park("masked", Threads.WaitWithoutSignals),
        "foreign" => Threads.StartForeign(),
        "move" => Threads.Move(),
        "rename" => Thread.CurrentThread.Name = "renamed é",
        "churn" => Threads.Churn(count),
        "malloc" => Native.Allocated(),
        "throw" => Faults.Throw(count),
        "contend" => Faults.Contend(count),
        "collect" => Heap.Collect(count),
        "mix" => Heap.Mix(count),
        "cycle" => Heap.Cycle(count),
        "keep" => Heap.Keep(count),
        "await" => Awaits.Run(count),
        "emit" => Telemetry.Emit(count),
        "load" => Load.Start(),
        "rest" => Load.Stop(),
        "work" => Load.Fixed(count),
        "leave" => Threads.EndFirstThread(),
        "spin-depth" => StackUse.Measure(() => Work.Split(count)),
        "mix-depth" => StackUse.Measure(() => Heap.Mix(count)),
        "throw-depth" => StackUse.Measure(() => Faults.Throw(count)),
        "collect-depth" => StackUse.Measure(() => Heap.Collect(count)),
        "contend-depth" => Faults.MeasureContender(count),
        "cramped" => StackUse.AllocateOnTheSmallestStack(count),
        _ => throw new ArgumentException(command),
    };
}

static class Work
{
    static volatile int sink;

    // Spends three quarters of `milliseconds` of CPU time in Heavy, and the rest in Light.
    public static string Split(int milliseconds)
    {
        for (int i = 0; i < milliseconds / 100; i++)
        {
            Heavy();
            Light();
            Thread.Sleep(20);
        }
        return "spun";
    }

    [MethodImpl(NoInlining)] static void Heavy() => sink += Burn(75);
    [MethodImpl(NoInlining)] static void Light() => sink += Burn(25);

    [MethodImpl(NoInlining)]
    public static int Burn(int milliseconds)
    {
        int value = 1;
        for (long end = Native.ThreadTime() + milliseconds * 1_000_000L; Native.ThreadTime() < end;)
            for (int i = 0; i < 100_000; i++)
                value = value * 31 + i;
        return value;
    }
}

class Parcel { public Guid A, B, C, D; }

// Works and allocates both before its first suspension and after it.
static class Awaits
{
    static Parcel? last;

    [MethodImpl(NoInlining)]
    public static int Run(int milliseconds) => Order(milliseconds).Result;

    [MethodImpl(NoInlining)]
    static async Task<int> Order(int milliseconds) => await Pack(milliseconds) + Work.Burn(milliseconds);

    [MethodImpl(NoInlining)]
    static async Task<int> Pack(int milliseconds)
    {
        int sum = 0;
        for (int round = 0; round < 2; round++)
        {
            sum += Work.Burn(milliseconds);
            for (int i = 0; i < 50_000; i++)
                last = new Parcel();
            await Task.Yield();
        }
        return sum;
    }
}

static unsafe class Threads
{
    static readonly SemaphoreSlim Parked = new(0), Nudge = new(0);
    static volatile int sink;
    static bool isMoving;

    public static int Churn(int count)
    {
        for (int i = 0; i < count; i++)
            Start("brief", () => Faults.Throw(1)).Join();
        return count;
    }

    public static Thread Start(string name, ThreadStart body)
    {
        var thread = new Thread(body) { Name = name, IsBackground = true };
        thread.Start();
        return thread;
    }

    public static string Park(string name, ThreadStart body)
    {
        Start(name, body);
        Parked.Wait();
        return "parked";
    }

    [MethodImpl(NoInlining)]
    public static void Sleep()
    {
        Thread.Sleep(Timeout.Infinite);
        sink++;
    }

    [MethodImpl(NoInlining)]
    public static void Descend(int depth)
    {
        if (depth > 0)
            Descend(depth - 1);
        else if (Parked.Release() >= 0)
            Sleep();
        sink++;
    }

    [MethodImpl(NoInlining)]
    public static void WaitInLibrary()
    {
        var wait = (delegate* unmanaged<void>)Export("helper_wait");
        Parked.Release();
        wait();
    }

    public static void WaitWithoutSignals()
    {
        ((delegate* unmanaged<void>)Export("helper_block_signals"))();
        Parked.Release();
        Sleep();
    }

    public static string StartForeign()
    {
        ((delegate* unmanaged<void>)Export("helper_start_thread"))();
        return "started";
    }

    // The process lives on in its other threads, one of which now takes the commands.
    public static long EndFirstThread()
    {
        Start("heir", () => { Console.WriteLine("left"); Program.Serve(); Environment.Exit(0); });
        const int ExitOnX64 = 60;
        return syscall(ExitOnX64, 0);
    }

    [DllImport("libc")]
    static extern long syscall(long number, long argument);

    static nint Export(string name) =>
        NativeLibrary.GetExport(NativeLibrary.Load(Environment.GetEnvironmentVariable("HELPER")!), name);

    // Each call moves a thread to the other of two waits that differ only in one caller.
    public static string Move()
    {
        if (isMoving)
            Nudge.Release();
        else
            Start("mover", () => { while (true) { Left(); Right(); } });
        isMoving = true;
        Parked.Wait();
        return "moved";
    }

    [MethodImpl(NoInlining)] static void Left() => sink += Pause() + 1;
    [MethodImpl(NoInlining)] static void Right() => sink += Pause() + 2;

    [MethodImpl(NoInlining)]
    static int Pause()
    {
        Parked.Release();
        Nudge.Wait();
        return sink;
    }
}

class OrderException(string message) : Exception(message);

static class Faults
{
    static readonly object Gate = new();
    static int[]? nothing;
    static int zero;

    public static int Throw(int count)
    {
        int caught = 0;
        for (int i = 0; i < count; i++)
        {
            try { Refuse(); } catch (OrderException) { caught++; }
            try { caught += Dereference(); } catch (NullReferenceException) { caught++; }
            try { caught += Divide(); } catch (DivideByZeroException) { caught++; }
        }
        (nothing, zero) = (null, 0);
        return caught;
    }

    [MethodImpl(NoInlining)] static void Refuse() => throw new OrderException("no stock ü");
    [MethodImpl(NoInlining)] static int Dereference() => nothing!.Length;
    [MethodImpl(NoInlining)] static int Divide() => 1000 / zero;

    // Makes a thread wait for a lock for at least `milliseconds`.
    public static string Contend(int milliseconds)
    {
        Thread waiter;
        lock (Gate)
        {
            waiter = Threads.Start("waiter", Enter);
            KeepWaiting(() => waiter, milliseconds);
        }
        waiter.Join();
        return "contended";
    }

    public static long MeasureContender(int milliseconds)
    {
        using var held = new ManualResetEventSlim();
        StackUse.Measured = null;
        Threads.Start("holder", () => { lock (Gate) { held.Set(); KeepWaiting(() => StackUse.Measured, milliseconds); } });
        held.Wait();
        return StackUse.Measure(Enter);
    }

    static void KeepWaiting(Func<Thread?> waiter, int milliseconds)
    {
        while (waiter()?.ThreadState.HasFlag(System.Threading.ThreadState.WaitSleepJoin) != true)
            Thread.Sleep(1);
        Thread.Sleep(milliseconds);
    }

    [MethodImpl(NoInlining)]
    static void Enter()
    {
        lock (Gate)
            zero = 0;
    }
}

static unsafe class StackUse
{
    const ulong Paint = 0xa5a5_5a5a_a5a5_5a5a;
    const int PaintedWords = 8192, SparedWords = 32;
    public static volatile Thread? Measured;

    // The bytes of stack that a new thread touches while it runs `action`.
    public static long Measure(Action action)
    {
        long bytes = 0;
        Measured = Threads.Start("measured", () => bytes = PaintAndRun(action));
        Measured.Join();
        return bytes;
    }

    [MethodImpl(NoInlining)]
    static long PaintAndRun(Action action)
    {
        ulong here = 0;
        ulong* top = &here, word = top - PaintedWords;
        for (ulong* painted = word; painted < top - SparedWords; painted++)
            Volatile.Write(ref *painted, Paint);
        action();
        while (Volatile.Read(ref *word) == Paint)
            word++;
        return 8 * (top - word);
    }

    public static string AllocateOnTheSmallestStack(int megabytes)
    {
        string answer = "";
        var thread = new Thread(() => answer = Heap.Mix(megabytes), 16384) { Name = "cramped" };
        thread.Start();
        thread.Join();
        return answer;
    }
}

class Small { public long A; }
class Wide { public Guid A, B, C, D, E, F, G, H, I, J, K, L, M, N, O; }
class Kept<T> { public T? Value; }

static class Heap
{
    static object? last;
    static readonly List<object> kept = [];

    public static int Collect(int count)
    {
        for (int i = 0; i < count; i++)
            GC.Collect();
        return GC.CollectionCount(0);
    }

    // Both answer with the bytes of Small, Wide, int[], double[] and short[].
    public static string Mix(int megabytes) => Allocate(megabytes, new Random(1));
    public static string Cycle(int megabytes) => Allocate(megabytes, null);

    static string Allocate(int megabytes, Random? random)
    {
        var bytes = new long[5];
        for (long i = 0, total = 0; total < megabytes * 1_000_000L; i++)
        {
            long draw = random?.Next(10_000) ?? i * 3_001 % 10_000;
            int kind = draw switch { < 8_900 => 0, < 9_800 => 1, < 9_989 => 2, < 9_999 => 3, _ => 4 };
            int size = Make(kind);
            bytes[kind] += size;
            total += size;
        }
        return string.Join(' ', bytes);
    }

    [MethodImpl(NoInlining)]
    static int Make(int kind)
    {
        switch (kind)
        {
            case 0: last = new Small(); return 24;
            case 1: last = new Wide(); return 256;
            case 2: last = new int[250]; return 1_024;
            case 3: last = GC.AllocateUninitializedArray<double>(2_500); return 20_024;
            default: last = new short[100_000]; return 200_024;
        }
    }

    public static int Keep(int count)
    {
        for (int i = 0; i < count; i++)
            kept.Add(new Kept<string>());
        return kept.Count;
    }
}

[EventSource(Name = "Traced-Orders")]
sealed class Telemetry : EventSource
{
    static readonly Telemetry Log = new();
    static readonly Counter<int> Orders = new Meter("Traced").CreateCounter<int>("orders");
    static readonly ActivitySource Source = new("Traced");

    [Event(1)]
    public void Placed(int number) => WriteEvent(1, number);

    [NonEvent, MethodImpl(NoInlining)]
    public static int Emit(int count)
    {
        for (int i = 0; i < count; i++)
        {
            using var activity = Source.StartActivity("Place");
            Log.Placed(i);
            Orders.Add(1);
        }
        return count;
    }
}

// Allocates, throws, collects, contends, and starts threads and processes. Any wrong result ends
// the program.
static class Load
{
    static volatile bool isOn;
    static Thread[] threads = [];
    static readonly object Gate = new();
    static long rounds;

    public static string Start()
    {
        isOn = true;
        threads = [Repeat("builder", Build), Repeat("thrower", Fail), Repeat("churner", Churn)];
        return "loaded";
    }

    public static long Stop()
    {
        isOn = false;
        foreach (var thread in threads)
            thread.Join();
        return rounds;
    }

    // The same work each time, on two threads. Answers with the process's CPU time for it, in ns.
    public static long Fixed(int count)
    {
        long start = Native.ProcessTime();
        var other = Threads.Start("builder", () => { for (int i = 0; i < count; i++) Build(); });
        for (int i = 0; i < count; i++)
            Build();
        other.Join();
        return Native.ProcessTime() - start;
    }

    static Thread Repeat(string name, Action step) => Threads.Start(name, () =>
    {
        while (isOn)
        {
            step();
            Interlocked.Increment(ref rounds);
        }
    });

    static void Build()
    {
        var names = new Dictionary<string, List<int>>();
        for (int i = 0; i < 2_000; i++)
            (CollectionsMarshal.GetValueRefOrAddDefault(names, $"k{i % 500}", out _) ??= []).Add(i);
        Check(names.OrderBy(pair => pair.Key, StringComparer.Ordinal).Sum(pair => pair.Value.Sum()) == 1_999_000);
    }

    static void Fail()
    {
        lock (Gate)
            Check(Faults.Throw(20) == 60);
        Build();
    }

    static void Churn()
    {
        for (int i = 0; i < 10; i++)
        {
            Threads.Start("brief", Fail).Join();
            Task.Run(Build).Wait();
            GC.Collect(i % 3, GCCollectionMode.Forced, blocking: i != 2);
        }
        using var child = Process.Start("/bin/sh", ["-c", "exit 7"]);
        child.WaitForExit();
        Check(child.ExitCode == 7);
    }

    static void Check(bool isRight)
    {
        if (!isRight)
            Environment.FailFast("wrong result");
    }
}

static unsafe class Native
{
    public static long ProcessTime() => Time(2);
    public static long ThreadTime() => Time(3);

    // Bytes in use from malloc, once finalizers have returned theirs.
    public static long Allocated()
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
        return mallinfo2().InUse;
    }

    static long Time(int clock)
    {
        var time = stackalloc long[2];
        _ = clock_gettime(clock, time);
        return time[0] * 1_000_000_000 + time[1];
    }

    [DllImport("libc")]
    static extern int clock_gettime(int clock, long* time);

    [DllImport("libc")]
    static extern MallocInfo mallinfo2();

    [StructLayout(LayoutKind.Explicit, Size = 80)]
    struct MallocInfo
    {
        [FieldOffset(56)] public long InUse;
    }
}
