// Dies in the rarer way that its argument names, or with "log FORM" prints stack traces.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

class Trouble<T>(string message) : Exception(message);

class Refusal(int order, Exception? inner = null) : Exception("as given", inner)
{
    public override string Message => $"order {order} was refused";
}

class Node
{
    public Node? Next;
    public int Weight = 1;
}

static class Doomed
{
    static readonly object Gate = new();

    [MethodImpl(NoInlining)]
    static Node? Nothing() => null;

    [MethodImpl(NoInlining)]
    static void Barrier(Node node)
    {
        Nothing();
        node.Next = new Node(); // BARRIER
        Nothing();
    }

    [MethodImpl(NoInlining)]
    static void Dispatch(IComparable value)
    {
        Nothing();
        value.CompareTo(null); // DISPATCH
        Nothing();
    }

    [MethodImpl(NoInlining)]
    static int AfterCall(Node node)
    {
        Nothing();
        return node.Weight; // AFTERCALL
    }

    [MethodImpl(NoInlining)]
    static void Thrown(string name)
    {
        if (name.Length > 0)
            throw new NullReferenceException(); // THROWN
        Nothing();
    }

    [MethodImpl(NoInlining)]
    static int Recurse(int depth) => Recurse(depth + 1) + 1;

    static async void Fire()
    {
        await Task.Yield();
        throw new Trouble<int>(new string('x', 100_000));
    }

    static void Crowd()
    {
        Monitor.Enter(Gate);
        var threads = Enumerable.Range(0, 300).Select(_ => new Thread(() => Monitor.Enter(Gate), 128 << 10)).ToList();
        threads.ForEach(thread => thread.Start());
        while (!threads.All(thread => thread.ThreadState == ThreadState.WaitSleepJoin))
            Thread.Sleep(1);
        Environment.FailFast("a\0b", new Trouble<string>("c\0d\ud800"));
    }

    [DllImport("scale")]
    static extern int scale_weigh(nint pan);

    [DllImport("scale")]
    static extern void scale_end_thread();

    [MethodImpl(NoInlining)]
    static int Weigh() => scale_weigh(0x10) + 1; // CALLC

    [MethodImpl(NoInlining)]
    static unsafe void WriteWildly(long address)
    {
        *(int*)address = 1; // WILD
    }

    static void FailWhileHandling()
    {
        try { throw new Refusal(8); }
        catch (Refusal) { Environment.FailFast(new string('x', 2000)); }
    }

    static void EndFirstThread()
    {
        new Thread(() => Console.ReadLine()) { Name = "survivor" }.Start();
        scale_end_thread();
    }

    static void Main(string[] args)
    {
        if (args is ["log", var form])
        {
            Logs.Print(form);
            return;
        }
        Action[] endings =
        [
            () => Barrier(null!),
            () => Dispatch(null!),
            () => AfterCall(null!),
            () => Thrown(args[0]),
            () => Recurse(0),
            Fire,
            Crowd,
            () => Weigh(),
            () => WriteWildly(0x1234_5678_9000),
            () => throw new Refusal(7, new ArgumentException("too light", "grams")),
            FailWhileHandling,
            EndFirstThread,
            () =>
            {
                for (var kept = new List<byte[]>(); ; )
                    kept.Add(new byte[100_000]);
            },
        ];
        string[] names = ["BARRIER", "DISPATCH", "AFTERCALL", "THROWN", "recurse", "fire", "crowd",
            "linked", "wild", "overridden", "handling", "orphan", "memory"];
        endings[Array.IndexOf(names, args[0])]();
        Thread.Sleep(Timeout.Infinite);
    }
}
