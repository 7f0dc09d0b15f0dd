// `stepped steps` runs Course.Run and Course.BeStopped, through which tests single-step.
// `stepped logs` prints exceptions as a service would log them.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Stepped;

interface IShape { int Sides(int scale); }
sealed class Square : IShape { public int Sides(int scale) => 4 * scale; }
struct Triangle : IShape { public int Sides(int scale) => 3 * scale; }

sealed class Node
{
    public Node? Next;
    public int Value;
}

[InlineArray(20000)]
struct Big { int first; }

static unsafe class Course
{
    static volatile bool collectorMayRun;
    static volatile int collections;
    static readonly IShape[] shapes = [new Square(), new Triangle()];
    [ThreadStatic] static int perThread;

    [DllImport("__Internal")] static extern nint RhpGetThread();
    [DllImport("__Internal")] static extern void qsort(int* items, nuint count, nuint size, delegate* unmanaged<int*, int*, int> compare);

    static void Main(string[] args)
    {
        if (args[0] == "logs")
        {
            Logs.Print();
            return;
        }
        Throws(); // the first time takes long, and shows nothing more
        Console.WriteLine(Run(RhpGetThread()));
        new Thread(Collect) { IsBackground = true }.Start();
        Console.WriteLine(BeStopped(RhpGetThread()));
    }

    [MethodImpl(NoInlining)]
    static int Run(nint runtimeThread)
    {
        int sum = Calls(7) + Throws();
        GC.Collect(0);
        return sum;
    }

    [MethodImpl(NoInlining)]
    static int BeStopped(nint runtimeThread)
    {
        int sum = 1;
        for (collectorMayRun = true; collections < 6;)
            sum += Mix(sum);
        return sum;
    }

    static void Collect()
    {
        for (; ; Thread.Sleep(1))
        {
            if (!collectorMayRun) continue;
            GC.Collect(0);
            collections++;
        }
    }

    // Long, and without a place where the runtime could stop it, so its return gets hijacked.
    [MethodImpl(NoInlining)]
    static int Mix(int x) => Rounds(Rounds(Rounds(x)));

    [MethodImpl(AggressiveInlining)]
    static int Rounds(int x) => Round(Round(Round(Round(x))));

    [MethodImpl(AggressiveInlining)]
    static int Round(int x) => ((x * 31 + (x >> 3)) ^ (x << 7)) * 17 - (x >> 5);

    [MethodImpl(NoInlining)]
    static int Calls(int n)
    {
        int sum = Fibonacci(n) + TailCall(n) + LargeFrame(n) + Allocate(n) + ++perThread;
        foreach (IShape shape in shapes)
            sum += Through(shape, n) + Switch(sum & 7);
        Func<int, int> twice = x => x * 2 + n;
        int* items = stackalloc int[] { 3, 1, 2 };
        qsort(items, 3, sizeof(int), &Compare);
        var map = new Dictionary<string, int> { ["one"] = 1, [n.ToString()] = n };
        return sum + twice(*items) + map["one"] + Count(shapes);
    }

    [UnmanagedCallersOnly] static int Compare(int* a, int* b) => *a - *b;
    [MethodImpl(NoInlining)] static int Fibonacci(int n) => n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2);
    [MethodImpl(NoInlining)] static int TailCall(int n) => Switch(Fibonacci(n & 3) + n);
    [MethodImpl(NoInlining)] static int Through(IShape shape, int n) => shape.Sides(Fibonacci(2) + n);
    [MethodImpl(NoInlining)] static int Count<T>(T[] items) => new List<T>(items).Count;
    [MethodImpl(NoInlining)] static int Sum(Span<int> items) => items[0] + items[^1];

    [MethodImpl(NoInlining), SkipLocalsInit]
    static int LargeFrame(int n)
    {
        Unsafe.SkipInit(out Big big);
        big[0] = big[19999] = n;
        return Sum(big);
    }

    [MethodImpl(NoInlining)]
    static int Allocate(int n)
    {
        Span<int> items = stackalloc int[n];
        return Sum(items) + Sum(new int[3000]);
    }

    [MethodImpl(NoInlining)]
    static int Switch(int n)
    {
        int a = Fibonacci(1);
        switch (n)
        {
            case 0: return a + Fibonacci(2);
            case 1: return a * 5;
            case 2: return a - Fibonacci(3);
            case 3: return a << 3;
            case 4: return a ^ 9;
            case 5: return a + 11;
            default: return a;
        }
    }

    [MethodImpl(NoInlining)] static int Read(Node node) => node.Value;
    [MethodImpl(NoInlining)] static int Link(Node node, Node next) { node.Next = next; return next.Value; }
    [MethodImpl(NoInlining)] static int Divide(int a, int b) => a / b;
    [MethodImpl(NoInlining)] static bool Wanted(Exception e) => e is InvalidOperationException;

    [MethodImpl(NoInlining)]
    static int Throws()
    {
        int sum = 0;
        try
        {
            try { throw new InvalidOperationException(); }
            catch (Exception e) when (Wanted(e)) { sum += Fibonacci(2); throw; }
            finally { sum += Fibonacci(3); }
        }
        catch (InvalidOperationException) { sum++; }
        try { sum += Read(null!); } catch (NullReferenceException) { sum++; }
        try { sum += Link(null!, new Node { Value = 1 }); } catch (NullReferenceException) { sum++; }
        try { sum += Divide(sum, 0); } catch (DivideByZeroException) { sum++; }
        return sum;
    }
}
